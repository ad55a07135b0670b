"""Reasons, counterexamples and descriptions of models other than the plain HMM."""

from fractions import Fraction
from itertools import product
from math import prod

import pytest

from hmmproof.symbolic import terms as tm
from hmmproof.symbolic.explain.evidence import counterexample, time_ranges
from hmmproof.symbolic.explain.models import describe
from hmmproof.symbolic.explain.reasons import argument
from hmmproof.symbolic.explain.show import Printer
from hmmproof.symbolic.lettering import Lettering
from hmmproof.symbolic.model import Factor, Model, Parent, Variable, no_model, with_any_law
from hmmproof.symbolic.terms import ALWAYS, FIRST, LAST, Claim, Is, Path, Prob
from hmmproof.symbolic.verdicts.decide import decide

t, i, j = tm.Time("t"), tm.Var("z", "i"), tm.Var("z", "j")
Z, X = Variable("z", (Parent("z", 1),)), Variable("x", (Parent("z"),))
AUTOREGRESSIVE = Model.of([Z, Variable("x", (Parent("z"), Parent("x", 1)))])
SECOND_ORDER = Model.of([Variable("z", (Parent("z", 1), Parent("z", 2))), X])
FACTORIAL = Model.of(
    [Z, Variable("s", (Parent("s", 1),)), Variable("x", (Parent("z"), Parent("s")))]
)
NETWORK = Model.of(
    Variable(name, tuple(map(Parent, parents)), timed=False)
    for name, parents in {"a": "", "b": "", "c": "ab", "d": "c"}.items()
)
PAST, FUTURE = Path("x", FIRST, t), Path("x", t + 1, LAST)


def at(name, time=ALWAYS):
    return tm.one_at(name, time)


def printer(model):
    return Printer(model, Lettering())


def dropping(model, event, dropped, *given):
    return Claim(Prob((event,), (dropped, *given)), Prob((event,), given), model)


def potentials(*scopes):
    names = sorted(set("".join(scopes)))
    factors = (tm.Opaque(s, tuple(tm.At(name, ALWAYS) for name in s), True) for s in scopes)
    return Model(tuple(Variable(name, timed=False) for name in names), tm.times(*factors))


def forward(model):
    step = tm.times(
        Prob((PAST, Is(t, i))),
        Prob((Is(t + 1, j),), (Is(t, i),)),
        Prob((at("x", t + 1),), (Is(t + 1, j),)),
    )
    return Claim(Prob((Path("x", FIRST, t + 1), Is(t + 1, j))), tm.Fold(tm.Op.SUM, i, step), model)


@pytest.mark.parametrize(
    ("claim", "text", "path"),
    [
        (
            forward(AUTOREGRESSIVE),
            "x_{t+1} is independent of x_1..x_t given z_{t+1}",
            "x_{t+1} ← x_t",
        ),
        (
            dropping(SECOND_ORDER, FUTURE, PAST, at("z", t)),
            "x_{t+1}..x_T is independent of x_1..x_t given z_t",
            "x_{t+1} ← z_{t+1} ← z_{t-1} → x_{t-1}",
        ),
        (
            dropping(FACTORIAL, at("z", t + 1), at("s", t), at("x", t)),
            "z_{t+1} is independent of s_t given x_t",
            "z_{t+1} ← z_t → x_t ← s_t, since x_t is given",
        ),
        (
            dropping(NETWORK, at("a"), at("b"), at("d")),
            "a is independent of b given d",
            "a → c ← b, since c has a descendant that is given",
        ),
        (
            dropping(potentials("ab", "bc", "bd"), at("a"), at("c"), at("d")),
            "a is independent of c given d",
            "a — b — c",
        ),
    ],
)
def test_a_false_step_names_its_independence_and_the_open_path(claim, text, path):
    (assumed,) = argument(claim, printer(claim.model), holds=False).independences
    assert (assumed.text, assumed.holds, assumed.path) == (text, False, path)
    opened = [edge for edge in assumed.edges if edge.is_open]
    ends = {assumed.variables[n].label for edge in opened for n in (edge.source, edge.target)}
    assert ends == set(path.partition(",")[0].split()[::2])


def test_with_no_model_a_step_names_every_independence_that_it_needs():
    claim = forward(no_model([Z, X]))
    needed = argument(claim, printer(claim.model), holds=False).independences
    assert {each.text for each in needed} == {
        "z_{t+1} is independent of x_1..x_t given z_t",
        "x_{t+1} is independent of x_1..x_t given z_{t+1}",
    }
    assert not any(each.variables or each.path for each in needed)


def test_an_entry_of_a_table_finds_its_time_from_its_neighbours():
    k = tm.Var("z", "k")
    entry = tm.Entry(SECOND_ORDER.named["z"].factor, (i, j, k))
    before = (Is(t + -1, i), Is(t, j), PAST)
    claim = Claim(Prob((*before, Is(t + 1, k))), tm.times(Prob(before), entry), SECOND_ORDER)
    rules = argument(claim, printer(SECOND_ORDER), holds=True).rules
    assert rules == ("product rule", "z_{t+1} is independent of x_1..x_t given z_{t-1}..z_t")


def test_the_range_of_two_times_does_not_depend_on_which_were_sampled():
    chain, m = Model.of([Z]), tm.Time("m")
    end = tm.Time("m", 1, "n")
    claim = dropping(chain, at("z", end + 1), at("z", m), at("z", end))
    assert time_ranges(claim, decide(claim), printer(chain))[0] == "m = 1..T-3, n = 1..T-3"


def test_the_tables_of_a_counterexample_give_its_two_sides():
    claim = dropping(NETWORK, at("a"), at("b"), at("d"))
    example = counterexample(decide(claim).witness, printer(NETWORK), claim)
    assert [table.name for table in example.factors] == ["P(a)", "P(b)", "P(c | a, b)", "P(d | c)"]

    def probability(names):
        rows = (dict(zip("abcd", row, strict=True)) for row in product((0, 1), repeat=4))
        return sum(
            prod(
                Fraction(f.rows[f.given.index(tuple(map(row.get, f.parents)))][row[f.name[2]]])
                for f in example.factors
            )
            for row in rows
            if all(row[name] == example.at[name] for name in names)
        )

    assert Fraction(example.left) == probability("abd") / probability("bd")
    assert Fraction(example.right) == probability("ad") / probability("d")


def test_the_potentials_of_a_counterexample_give_its_sides():
    claim = dropping(potentials("ab", "bc"), at("a"), at("c"))
    example = counterexample(decide(claim).witness, printer(claim.model), claim)
    f = {(entry.name, *entry.arguments): Fraction(entry.value) for entry in example.functions}
    weights = [sum(f["ab", a, b] * f["bc", b, example.at["c"]] for b in (0, 1)) for a in (0, 1)]
    assert Fraction(example.left) == weights[example.at["a"]] / sum(weights)
    assert not example.factors


def test_a_counterexample_lists_no_value_that_another_claim_drew():
    def names(name):
        claim = Claim(tm.Opaque(name, (), True), Prob((at("a"),)), NETWORK)
        example = counterexample(decide(claim).witness, printer(NETWORK), claim)
        return [entry.name for entry in example.functions]

    assert (names("f"), names("g")) == (["f"], ["g"])


def test_a_model_is_described_by_its_factors_and_drawn_without_the_law_of_its_input():
    state = Variable("s", (Parent("s", 1), Parent(r"\nu")), first=0)
    model = Model.of([*with_any_law([Variable(r"\nu", is_input=True)]), state])
    report = describe(printer(model), None, 3, "declared")
    assert (report.factorisation, report.inputs) == ("p(s_t | s_{t-1}, ν_t)", ("ν",))
    assert report.notes == ("s starts at s_0",)
    labels = [variable.label for variable in report.variables]
    arrows = {(labels[e.source], labels[e.target]): e.skips for e in report.edges}
    times = ["1", "2", "t", "{t+1}", "T"]
    assert arrows == {(f"ν_{time}", f"s_{time}"): False for time in times} | {
        (f"s_{early}", f"s_{late}"): late in "tT"
        for early, late in zip(["0", *times], times, strict=False)
    }


@pytest.mark.parametrize(
    ("term", "text"),
    [
        (tm.Entry(Factor("z", (Parent("z", 1),)), (i, j)), "P(z_2=j | z_1=i)"),
        (tm.Entry(X.factor, (i, tm.At("x", t + 1))), "P(x_{t+1} | z_{t+1}=i)"),
        (tm.Use(tm.Name(r"\hat{\alpha}"), (t, i)), "α\u0302_t(i)"),
        (tm.Opaque(r"\psi", (PAST,)), "ψ(x_1..x_t)"),
        (tm.NotAbove(i, j), "[i≤j]"),
    ],
)
def test_a_term_is_shown_in_the_authors_letters(term, text):
    assert printer(SECOND_ORDER).term(term) == text
