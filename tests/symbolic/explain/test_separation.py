"""Open paths are held against a joint that is multiplied out here, on random graphs."""

from fractions import Fraction
from itertools import combinations, pairwise, product
from math import prod
from random import Random

import pytest

from hmmproof.symbolic import terms as tm
from hmmproof.symbolic.explain.separation import Graph
from hmmproof.symbolic.model import Model, Parent, Variable


def random_model(random):
    """With a length at which it has at most seven places."""
    if random.random() < 0.4:
        names = "abcdef"
        return 1, Model.of(
            Variable(name, tuple(Parent(p) for p in names[:n] if random.random() < 0.4), False)
            for n, name in enumerate(names)
        )
    shared = [Parent("z", 1), Parent("z", 2), Parent("x", 1), Parent("x", 1, True), Parent("c")]
    z, x = (
        tuple(parent for parent in options if random.random() < 0.4)
        for options in (shared, [*shared, Parent("z")])
    )
    return 3, Model.of([Variable("c", timed=False), Variable("z", z), Variable("x", x)])


def weights(places, scopes, random, *, stochastic):
    """A weight for each outcome. A stochastic factor sums to 1000 over its last place."""
    tables = [
        {key: random.randint(1, 999) for key in product((0, 1), repeat=len(scope))}
        for scope in scopes
    ]
    for table in tables if stochastic else ():
        table |= {key: 1000 - table[(*key[:-1], 0)] for key in table if key[-1]}
    outcomes = (dict(zip(places, row, strict=True)) for row in product((0, 1), repeat=len(places)))
    return [
        (at, prod(t[tuple(map(at.get, s))] for t, s in zip(tables, scopes, strict=True)))
        for at in outcomes
    ]


def independent(joint, one, other, given):
    def weight(places):
        return sum(w for outcome, w in joint if not any(outcome[place] for place in places))

    return Fraction(weight(one + other + given), weight(other + given)) == Fraction(
        weight(one + given), weight(given)
    )


def questions(graph, joint, random):
    """For some sets of places: the open path, and whether the joint has them independent."""
    for _ in range(25):
        places = random.sample(sorted(graph.parents), len(graph.parents))
        cut = random.randint(2, 3)
        sets = places[:1], places[1:cut], places[cut : cut + random.randint(0, 3)]
        yield sets, graph.open_path(*map(frozenset, sets)), independent(joint, *sets)


def test_a_path_is_open_just_where_a_directed_joint_shows_a_dependence():
    random, answers, colliders = Random(1), [], 0
    for _ in range(40):
        length, model = random_model(random)
        places = model.places(length)
        scopes = [[*model.parents(place), place] for place in places]
        joint = weights(places, scopes, random, stochastic=True)
        for (one, other, given), path, apart in questions(Graph.of(model, length), joint, random):
            assert apart == (not path)
            answers.append(apart)
            assert not path or (path[0] in one and path[-1] in other)
            assert all(a in model.parents(b) or b in model.parents(a) for a, b in pairwise(path))
            for a, b, c in zip(path, path[1:], path[2:], strict=False):
                meets = {a, c} <= set(model.parents(b))
                assert b in model.ancestors(given) if meets else b not in given
                colliders += meets
    assert min(answers.count(True), answers.count(False)) > 200
    assert colliders > 20


@pytest.mark.parametrize("seed", range(8))
def test_a_path_is_open_just_where_an_undirected_joint_shows_a_dependence(seed):
    random, places = Random(seed), [(name, 0) for name in "abcdef"]
    scopes = random.sample([*combinations(places, 2)], 4) + [random.sample(places, 3)] * (seed % 2)
    potentials = (
        tm.Opaque(f"f_{n}", tuple(tm.At(name, tm.ALWAYS) for name, _ in scope), True)
        for n, scope in enumerate(scopes)
    )
    model = Model(tuple(Variable(name, timed=False) for name, _ in places), tm.times(*potentials))
    joint = weights(places, scopes, random, stochastic=False)
    for _, path, apart in questions(Graph.of(model, 1), joint, random):
        assert apart == (not path)


def test_the_terms_of_an_exponent_are_separate_potentials():
    t = tm.Time("t")
    score = tm.Opaque("s", (tm.At("y", t + -1), tm.At("y", t)))
    weight = tm.Exp(tm.Fold(tm.Op.SUM, tm.Times("t", tm.FIRST + 1, tm.LAST), score))
    graph = Graph.of(Model((Variable("y"),), weight), 4)
    assert graph.parents["y", 2] == [("y", 1), ("y", 3)]
