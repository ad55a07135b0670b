"""The model as data: what it refuses, and what it says of its own graph."""

import pytest

from hmmproof.symbolic.limits import MODEL_LAG, MODEL_PARENTS, MODEL_VARIABLES
from hmmproof.symbolic.model import (
    BadModel,
    Factor,
    Model,
    Parent,
    Variable,
    hmm,
    independent,
    no_model,
)  # fmt: skip

MANY = [Variable(f"v{n}") for n in range(MODEL_VARIABLES + 1)]
CAUSES = MANY[: MODEL_PARENTS + 1]


def variable(name, *parents, **fields):
    return Variable(name, tuple(Parent(*parent) for parent in parents), **fields)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ([variable("z"), variable("z", ("z", 1))], "z has two factors"),
        ([variable("z", ("x", 0)), variable("x", ("z", 0))], "a cycle: z → x → z"),
        ([variable("z", ("z", 0, True))], "a cycle: z → z"),
        ([variable("z", ("x", 1))], "x has no factor"),
        ([variable("z", ("z", -1))], "z depends on a later z"),
        ([variable("z", ("z", MODEL_LAG + 1))], f"limit of {MODEL_LAG} steps"),
        ([variable("z"), variable("c", ("z", 0), timed=False)], "c has no time"),
        (MANY, f"limit of {MODEL_VARIABLES} variables"),
        ([*CAUSES, variable("x", *((v.name,) for v in CAUSES))], f"{MODEL_PARENTS} parents"),
    ],
)
def test_a_bad_model_names_its_cause(variables, cause):
    with pytest.raises(BadModel, match=cause):
        Model.of(variables)


def test_the_order_of_the_factors_does_not_matter():
    assert Model.of([variable("x", ("z", 0)), variable("z", ("z", 1))]) == hmm()


def test_only_the_plain_graph_is_an_hmm():
    assert hmm(silent_start=True, ending=True, varying=True).is_hmm
    assert not Model.of([variable("z", ("z", 1)), variable("x", ("z", 0), ("x", 1))]).is_hmm
    assert not Model.of([variable("z", ("z", 1)), variable("x", ("z", 1))]).is_hmm
    assert not no_model(hmm().variables).is_hmm


def test_a_factor_lacks_the_parents_that_fall_before_the_sequence():
    model = Model.of([variable("z", ("z", 1), ("z", 2), first=0)])
    parents = [[time for _, time in model.parents(("z", now))] for now in range(4)]
    assert parents == [[], [0], [0, 1], [1, 2]]
    assert model.factor(("z", 1)) == Factor("z", (Parent("z", 1),))


def test_times_share_a_table_only_where_all_its_parents_are_there():
    model = Model.of([variable("z", ("z", 2))])
    assert [model.is_shared(model.factor(("z", t))) for t in (1, 2, 3)] == [False, False, True]
    assert not hmm(varying=True).is_shared(hmm().variables[0].factor)


def test_with_no_model_each_place_depends_on_all_before_it():
    model = no_model([Variable("z"), Variable("x"), Variable("c", timed=False)])
    places = [("c", 0), ("z", 1), ("x", 1), ("z", 2), ("x", 2)]
    assert model.places(2) == places
    assert [set(model.parents(at)) for at in places] == [set(places[:n]) for n in range(5)]


def test_independent_variables_have_no_ancestors():
    assert independent(hmm().variables).ancestors([("x", 3)]) == [("x", 3)]
    assert hmm().ancestors([("x", 2)]) == [("z", 1), ("z", 2), ("x", 2)]


def test_a_cycle_may_take_several_steps():
    ring = [variable("a", ("c", 1)), variable("b", ("a", 1)), variable("c", ("b", 1))]
    model = Model.of([*ring, variable("x", ("a", 0))])
    assert sorted(model.cycle("b")) == ["a", "b", "c"]
    assert model.cycle("x") == ["x"]
