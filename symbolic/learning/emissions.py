"""Emissions with a density: the formula for it, the steps that use it, and its M-step."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .. import terms as tm
from ..densities import SPREADS, TWO, Emission, Parameter, Role
from ..gaps import Gap, Unclear
from ..interpretation.entries import as_entry
from ..interpretation.versions import with_versions
from ..reading.relations import EQUATIONS, Sides
from ..report import Verdict
from ..terms import COORDINATE, FIRST, LAST, TIME, Entry, Is, Law, Prob, Term, Unknown, Var
from ..verdicts.finding import Finding
from .estimators import NOW, pooled, weights
from .step import Step, named, over, parts, rewritten, summed, unknowns

Formula = Callable[[tm.Index, tm.Index], Term | None]  # of a state and an observation


def _emitted(step: Step, term: object) -> Entry | None:
    """The entry of the emissions that a term is, under the parameters that are free."""
    emission = step.learning.emission
    entry = as_entry(term, step.model) if isinstance(term, Entry | Prob | tm.Apply) else None
    fits = entry and emission and entry.factor.child == emission.data and entry.version < 2
    return entry if entry and fits and len(entry.indices) == 2 else None


def is_a_statement(step: Step) -> bool:
    """Whether it sets the chance of an observation in a state equal to a formula for it."""
    if step.relation.number or step.relation.sign not in EQUATIONS:
        return False
    left, right = step.sides
    return bool(
        _emitted(step, left) and unknowns(right, Role.DATA) and not tm.uses(right, Prob, Entry)
    )


def of_a_statement(step: Step, emission: Emission) -> Finding:
    entry, formula = _emitted(step, step.sides[0]), step.sides[1]
    finding = Finding(Verdict.DEFINITION, "chooses the form of a distribution")
    usual = entry and emission.density(*entry.indices)
    if isinstance(formula, tm.Density) or not usual:
        return finding
    family = emission.family.name.title()
    if borne := step.borne_out([(usual, formula)]):
        return step.defines(borne, f"is the {family} density")
    # Another density may be meant, if it has other letters or another outline.
    alike = {u.name for u in unknowns(usual)} == {
        p.name for p in parts(formula) if isinstance(p, tm.Opaque)
    }
    outline = all(tm.uses(usual, kind) == tm.uses(formula, kind) for kind in (tm.Exp, tm.Pi))
    if not alike or not outline or any(step.may_hold(o, formula) for o in _conventions(usual)):
        raise Unclear(f"it is not the usual {family} density", gap=Gap.OTHER_READING)
    return step.fails(step.claim(usual, formula), f"this is not the {family} density")


def _conventions(term: tm.Node) -> Iterator[tm.Node]:
    """With σ for the variance."""
    root = tm.Const(1 / TWO.value)
    if unknowns(term, Role.DEVIATION):
        yield rewritten(
            term, lambda p: tm.Pow(p, root) if getattr(p, "role", "") == Role.DEVIATION else None
        )


def _formulas(step: Step, emission: Emission) -> Iterator[Formula]:
    """The density as the scope last wrote it out, and as its family has it."""
    yield emission.density
    for before in step.earlier():
        with suppress(Unclear):
            if is_a_statement(before) and (entry := _emitted(before, before.sides[0])):
                state, seen = entry.indices
                point = Var(seen.sort, "(observation)")
                body = tm.replaced(before.sides[1], {seen: point})
                if isinstance(state, Var) and not tm.free_times(body):
                    yield named("density", (state, point), body)
                return


def with_the_density(step: Step, emission: Emission) -> Iterator[Sides]:
    """The sides with the emissions written out, and then with the densities as emissions."""
    for formula in _formulas(step, emission):

        def written_out(part: Any, formula: Formula = formula) -> Term | None:
            entry = None if isinstance(part, tm.Apply) else _emitted(step, part)
            return formula(*entry.indices) if entry else None

        yield rewritten(step.sides, written_out)
    if emission.data in step.model.named and tm.uses(step.sides, tm.Density):
        yield rewritten(step.sides, lambda part: _as_an_emission(step, emission, part))


def _as_an_emission(step: Step, emission: Emission, part: Any) -> Term | None:
    if not isinstance(part, tm.Density):
        return None
    states = [u.arguments[:1] for u in unknowns(part, emission.location.role)]
    points = [u.arguments[:1] for u in unknowns(part, Role.DATA)]
    factor = step.model.named[emission.data].factor
    match states[:1], points[:1]:
        case [(Var() | tm.At() as state,)], [(Var() | tm.At() as point,)]:
            fits = [parent.variable for parent in factor.parents] == [state.sort]
            if fits and point.sort == emission.data and part == emission.density(state, point):
                return Entry(factor, (state, point))
    return None


def doubt(step: Step, sides: Sides) -> str | None:
    """Why a step that fails for free parameters may be true all the same."""
    head = step.relation.passage.reading(0).value
    starts = head and tm.uses(step.resolved(head.term), tm.Derivative, tm.Log, tm.Density)
    letters = [{u.name for u in unknowns(side)} for side in sides]
    lone = any(isinstance(getattr(side, "base", side), Unknown) for side in sides)
    if lone or not all(letters) or (not starts and letters[0] != letters[1]):
        return "it may be an equation for the parameters, and no identity"
    if not starts and not all(tm.uses(side, tm.Times) for side in sides):
        return "it may be an equation for the parameters, and no identity"
    # The engines take the chances of the observations from a table, and not from the density.
    chances = [[p for p in parts(side) if isinstance(p, Prob) and _sees(p, step)] for side in sides]
    asked = any(
        tm.extent(e).sort not in step.model.hidden
        for each in chances
        for p in each
        for e in p.events
    )
    explicit = [tm.uses(side, tm.Density, tm.Exp) for side in sides]
    weighed = [bool(each) or tm.uses(side, Law) for each, side in zip(chances, sides, strict=True)]
    if asked or weighed[0] != weighed[1] or (any(chances) and any(explicit) and not starts):
        return "it joins a density with probabilities that are made of it"
    if any(
        isinstance(p, tm.Fold) and getattr(p.domain, "sort", "") in step.learning.continuous
        for p in parts(sides)
    ):
        return "it integrates a density, which no engine does"
    summed_over = (getattr(p.domain, "sort", "") for p in parts(sides) if isinstance(p, tm.Fold))
    if step.learning.emission and step.learning.emission.data in summed_over:
        return "it sums over all the values of an observation, which no engine does"
    if any(step.may_hold(*other) for other in _conventions(sides)):
        return "it holds if the standard deviation's letter stands for the variance"
    return None


def _sees(probability: Prob, step: Step) -> bool:
    emission = step.learning.emission
    sorts = {tm.extent(event).sort for event in probability.events + probability.given}
    return bool(emission and emission.data in sorts)


def updated(step: Step, emission: Emission) -> tuple[Parameter, tuple[Any, ...], bool] | None:
    """The parameter that stands alone at the head of a step, its indices, and if it is squared."""
    head, formula = step.written
    squared = isinstance(head, tm.Pow) and head.exponent == TWO
    head = head.base if isinstance(head, tm.Pow) and squared else head
    if (
        step.relation.number
        or step.relation.sign not in EQUATIONS
        or not isinstance(head, tm.Use | Unknown)
    ):
        return None
    letter = head.name.letter if isinstance(head, tm.Use) else head.name
    own = [p for p in (emission.location, emission.spread) if p and p.letter == letter]
    estimates = unknowns(step.resolved(formula), Role.DATA) and tm.uses(
        step.resolved(formula), tm.Times
    )
    return (own[0], head.arguments, squared) if own and estimates else None


def _maximisers(
    step: Step, emission: Emission, parameter: Parameter, indices: tuple[Any, ...], formula: Term
) -> Iterator[Term]:
    """For each kind of weight that the formula may have, the likeliest last."""
    coordinates = [i for i in indices if getattr(i, "sort", "") == COORDINATE]
    states = [i for i in indices if i not in coordinates]
    sort = step.relation.passage.notation.letters.state
    state = states[0] if states else Var(sort, "(state)")
    data = unknowns(formula, Role.DATA)[0].arguments[:1]
    where = NOW if data and isinstance(data[0], tm.Time) else tm.At(emission.data, NOW)
    if len(states) > 1 or getattr(state, "sort", "") != sort:
        return
    free = (p for p in parts(formula) if type(p) is tm.Opaque and len(p.arguments) == 2)
    own = [replace(p, arguments=(NOW, state)) for p in free if isinstance(p.arguments[0], tm.Time)]
    known = [weight for weight, _ in weights(step.model, (Is(NOW, state),), formula)]
    for weight in [*dict.fromkeys(own), *known]:

        def mean(body: Term, tied: bool, weight: Term = weight) -> Term:
            domains: list[tm.Domain] = [*[state] * tied, tm.Times(NOW.var, FIRST, LAST)]
            top, bottom = (
                pooled(summed(domains, each), formula) for each in (tm.times(weight, body), weight)
            )
            return over(top, bottom)

        if parameter.role not in SPREADS:
            yield mean(emission.observed(where, *coordinates), not states)
            continue
        axis = [Var(COORDINATE, "(coordinate)")] * emission.vector
        best = named(
            "mean", [state, *axis], mean(emission.observed(where, *axis), emission.location.shared)
        )
        for centre in _centres(step, emission, best):
            ends = [[c] for c in coordinates] or [[], []]
            gaps = (tm.minus(emission.observed(where, *end), centre(state, *end)) for end in ends)
            yield mean(tm.times(*gaps), not states)


def _centres(
    step: Step, emission: Emission, best: Callable[..., Term]
) -> Iterator[Callable[..., Term]]:
    """A spread is about the best mean, or about the mean that the formula takes as given."""
    uses = [p for p in tm.walk(step.written[1]) if isinstance(p, tm.Use | Unknown)]
    for use in uses:
        if isinstance(use, Unknown) and use.role == Role.MEAN:
            yield emission.location.at
            return
        if isinstance(use, tm.Use) and use.name.letter == emission.location.letter:
            yield lambda *indices, use=use: with_versions(
                step.resolved(
                    replace(use, arguments=indices[-len(use.arguments) :] if use.arguments else ())
                ),
                {},
            )
            return
    yield best


def of_an_update(
    step: Step, emission: Emission, parameter: Parameter, indices: tuple[Any, ...], squared: bool
) -> Finding:
    formula = with_versions(step.resolved(step.written[1]), {})
    if squared and parameter.role is not Role.DEVIATION:
        raise Unclear("this is no update of a kind that is known", gap=Gap.ESTIMATOR)
    if parameter.role is Role.DEVIATION and not squared:
        formula = (
            tm.Pow(formula, TWO) if tm.uses(formula, tm.Pow) and _is_a_root(formula) else formula
        )
    what = f"the {parameter.role} that maximises the expected log-likelihood"
    maximisers = list(_maximisers(step, emission, parameter, indices, formula))
    options = [(best, formula) for best in maximisers]
    options += [
        at_the_best_mean(step, emission, sides, formula)
        for sides in options
        if parameter.role in SPREADS and unknowns(formula, Role.MEAN)
    ]
    if borne := step.borne_out(options):
        return step.defines(borne, f"is {what}")
    # A prior or a correction for bias adds a term that has none of the data.
    sums = (term for part in tm.walk(formula) if isinstance(part, tm.Add) for term in part.terms)
    deliberate = any(
        not tm.uses(term, tm.Opaque) or not (unknowns(term) or tm.uses(term, tm.Times))
        for term in sums
    )
    known = step.model.stated and (tm.uses(formula, Prob, Law, tm.Same))
    kinds = {type(p) for p in parts(formula) if isinstance(p, Prob | Law | tm.Same)}
    if (
        deliberate
        or not known
        or len(kinds) > 1
        or not maximisers
        or tm.uses(formula, tm.Density, tm.Exp, tm.Log, tm.Derivative, tm.Largest)
    ):
        raise Unclear(
            f"this is another estimator than the usual {parameter.role}", gap=Gap.ESTIMATOR
        )
    best = maximisers[0 if kinds == {tm.Same} else -1]
    head = [name for name in step.relation.names if name in tm.walk(step.written[0])]
    return step.fails(step.claim(best, formula), f"this is not {what}", head)


def _is_a_root(term: Term) -> bool:
    return isinstance(term, tm.Pow) and term.exponent == tm.Const(1 / TWO.value)


def at_the_best_mean(step: Step, emission: Emission, sides: Sides, formula: Term) -> Sides:
    """With the mean, or the rate, at the value that the M-step gives it."""

    def change(part: Any) -> Term | None:
        if not isinstance(part, Unknown) or part.role != emission.location.role:
            return None
        formal = [
            Var(getattr(a, "sort", TIME), f"(index {n})") for n, a in enumerate(part.arguments)
        ]
        found = list(_maximisers(step, emission, emission.location, tuple(formal), formula))
        own = not tm.uses(formula, Prob, Law)
        return named("mean", formal, found[0 if own else -1])(*part.arguments) if found else None

    return rewritten(sides, change)
