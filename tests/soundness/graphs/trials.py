"""Puts one step about a graph to the product and to the oracle."""

from math import isclose, prod

from hmmproof.symbolic.engines.numbers import ball
from hmmproof.symbolic.prover.hints import potentials
from hmmproof.symbolic.prover.kernel import prove
from hmmproof.symbolic.terms import TIME
from hmmproof.symbolic.verdicts.decide import Fails, decide

from ..verdicts import last_step, trial_of, verdict_of
from .convert import WitnessNumbers, claim_of
from .language import Numeral, changed
from .text import page
from .worlds import RandomNumbers, World, breaks, truth

MANY_OUTCOMES = 2**18


def ancestors(step, length, now):
    """The places that a step mentions and all that they depend on, from a world of one outcome."""
    graph = step.graph
    world = World(graph, dict.fromkeys(graph.named, 1), length, RandomNumbers(graph, 0))
    for side in step.left, step.right:
        world.value(
            changed(side, lambda x: Numeral(x.name, 0) if isinstance(x, Numeral) else x), now
        )
    found = world.mentioned | {place for place in world.places if graph.named[place[0]].any_law}
    while more := {at for place in found for at in graph.parents(*place)} - found:
        found |= more
    return [place for place in world.places if place in found]


def witness_fault(step, point):
    """What is wrong with a counterexample, on the oracle's own joint of the same tables."""
    (parameters,) = point.versions
    sizes, length = dict(parameters.shape.sizes), parameters.shape.length
    now = {key: value for (sort, key), value in point.values.items() if sort == TIME}
    places = step.graph.places(length)
    if prod(sizes[name] for name, _ in places) > MANY_OUTCOMES:
        places = ancestors(step, length, now)
    world = World(step.graph, sizes, length, WitnessNumbers(parameters), places)
    if not (sides := world.sides(step, now)):
        return "no counterexample"
    index = [0] * len(world.axes)
    for (sort, key), value in point.values.items():
        if sort != TIME:
            place = (sort, None if step.graph.named[sort].first is None else key)
            axis = world.axes[key if isinstance(key, str) else place]
            index[axis] = value % sides[0].shape[axis]
    left, right = (side[tuple(index)] for side in sides)
    if not breaks(step, left, right):
        return "no counterexample"
    pairs = ((left, point.left), (right, point.right))
    same = all(isclose(ours, float(ball(theirs)), abs_tol=1e-13) for ours, theirs in pairs)
    return None if same else "wrong values"


def by_engines(case):
    decision, true, fault = decide(claim_of(case.step)), truth(case.step), None
    if isinstance(decision, Fails) and not (fault := witness_fault(case.step, decision.witness)):
        true = False  # perhaps only at a size that the oracle does not try by itself
    return trial_of(case, true, verdict_of(decision), fault)


def by_prover(case):
    """The prover with no other engine to catch it. An equation that seems true goes on to them."""
    proof, true = prove(claim_of(case.step), potentials), truth(case.step)
    if true and not proof and not case.step.at_least:
        return by_engines(case)
    return trial_of(case, true, "proved" if proof else "not proved")


def by_reader(case):
    """The whole way, from the text. A step that only seems true is refuted as terms too."""
    step, true = last_step(page(case.step, case.statement)), truth(case.step)
    if true and step.verdict == "refuted":
        true = by_engines(case).true
    return trial_of(case, true, "bug" if step.bug else str(step.verdict))
