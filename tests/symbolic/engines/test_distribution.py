"""Variable elimination, the summed joint and the symbolic joint, against enumeration."""

from itertools import product
from random import Random

import pytest
import sympy
from soundness.graphs.convert import WitnessNumbers, model_of
from soundness.graphs.models import FAMILIES, random_graph
from soundness.graphs.worlds import World
from soundness.oracle import END as ORACLE_END
from soundness.trials import exact, model_from

from hmmproof.symbolic.engines.distribution import END, eliminated, summed_joint
from hmmproof.symbolic.engines.joint import symbolic_joint
from hmmproof.symbolic.engines.parameters import Shape, random_parameters, row_keys
from hmmproof.symbolic.model import hmm

HMMS = {
    str(flags): hmm(**dict(zip(("silent_start", "ending", "varying"), flags, strict=True)))
    for flags in product((False, True), repeat=3)
}
GRAPHS = FAMILIES | {f"random {seed}": random_graph(Random(seed)) for seed in range(10)}


def outcomes(model, shape, count):
    random, places = Random(0), model.places(shape.length)
    for _ in range(count):
        chosen = random.sample(places, random.randint(1, len(places)))
        outcome = {place: random.randrange(shape.size(place[0])) for place in chosen}
        if model.variables[0].stops and random.random() < 0.5:
            outcome["z", max(time for _, time in outcome) + 1] = END
        yield outcome


def by_oracle(parameters, outcome):
    values = {place: ORACLE_END if value == END else value for place, value in outcome.items()}
    return model_from(parameters).probability(values)


@pytest.mark.parametrize("model", HMMS.values(), ids=HMMS)
@pytest.mark.parametrize(("states", "symbols", "length"), [(2, 3, 5), (3, 2, 4), (2, 2, 1)])
def test_both_sums_agree_with_the_oracle_on_an_hmm(model, states, symbols, length, monkeypatch):
    monkeypatch.setattr("hmmproof.symbolic.engines.distribution._LISTED_PATHS", 8)  # some nest
    shape = Shape((("z", states), ("x", symbols)), length)
    parameters = random_parameters(model, shape, "test", 101)
    for outcome in outcomes(model, shape, 15):
        assert eliminated(parameters, outcome) == summed_joint(parameters, outcome)
        assert exact(eliminated(parameters, outcome)) == by_oracle(parameters, outcome)


@pytest.mark.parametrize("listed", [512, 0], ids=["path by path", "nested"])
@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
def test_both_sums_agree_with_the_oracle_on_any_graph(graph, listed, monkeypatch):
    monkeypatch.setattr("hmmproof.symbolic.engines.distribution._LISTED_PATHS", listed)
    model = model_of(graph)
    sizes = {name: 2 + (n == 1) for n, name in enumerate(model.named)}
    shape = Shape(tuple(sizes.items()), 6 // max(2, len(graph.timed)) + 1)
    parameters = random_parameters(model, shape, "test", 101)
    world = World(graph, sizes, shape.length, WitnessNumbers(parameters))
    for outcome in outcomes(model, shape, 6):
        seen = [(name, time) for name, time in world.places if (name, time or 0) in outcome]
        index = tuple(outcome.get((name, time or 0), 0) for name, time in world.places)
        expected = world.marginal(frozenset(seen))[index].item()
        assert eliminated(parameters, outcome) == summed_joint(parameters, outcome)
        assert float(eliminated(parameters, outcome)) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("model", HMMS.values(), ids=HMMS)
def test_the_symbolic_joint_takes_the_oracles_value_at_a_model(model):
    shape = Shape((("z", 2), ("x", 2)), 2)
    parameters = random_parameters(model, shape, "test", 101)
    (joint,) = symbolic_joint(model, shape, 1)
    values = {
        symbol.element.as_expr(): sympy.Rational(str(value))
        for key in row_keys(model, shape)
        for symbol, value in zip(
            joint.parameters.source(key)[:-1], parameters.source(key), strict=False
        )
    }
    for outcome in outcomes(model, shape, 10):
        found = joint.probability(outcome).expression().xreplace(values)
        assert exact(found) == by_oracle(parameters, outcome)
