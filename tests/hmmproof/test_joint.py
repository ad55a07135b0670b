import doctest
from fractions import Fraction
from xml.etree import ElementTree

import pytest
import sympy

import hmmproof
from hmmproof import Joint
from hmmproof.symbolic.report import Counterexample

pi, a11, a21, b11, b21 = sympy.symbols("pi_1 a_11 a_21 b_11 b_21")
MODEL = [0.6, 0.4], [[0.7, 0.3], [0.1, 0.9]], [["4/5", "1/5"], [0.35, 0.65]]
JOINT = Joint(states=2, symbols=2, length=2)


@pytest.mark.parametrize(
    ("latex", "at", "expected"),
    [
        ("P(z_2 = 1 | z_1 = 2)", {}, a21),
        (r"$p(x_t = 2 \mid z_t = i)$", {"t": 2, "i": 1}, 1 - b11),
        ("P(z_1 = 1 | x_1 = 1)", {}, pi * b11 / (pi * b11 + (1 - pi) * b21)),
        (r"\beta_1(2)", {"x_2": 1}, a21 * b11 + (1 - a21) * b21),
        (r"\sum_i \pi_i a_{i1}", {}, pi * a11 + (1 - pi) * a21),
    ],
)
def test_latex_counts_from_one(latex, at, expected):
    assert sympy.cancel(JOINT.evaluate(latex, **at) - expected) == 0


def test_python_counts_from_zero_and_results_come_as_one_would_write_them():
    assert JOINT.transition[1, 0] == a21
    assert JOINT.probability({0: 1}, {0: 1}) == (1 - pi) * (1 - b21)
    assert JOINT.path([0, 0], [1, 1]) == pi * a11 * (1 - b11) ** 2


@pytest.mark.parametrize(
    ("latex", "at", "message"),
    [
        ("P(z_1 = i)", {}, "i needs a value"),
        ("P(z_1 = i)", {"i": 0}, "count from 1"),
        ("P(z_1 = i)", {"i": 1.5}, "whole number"),
        ("P(z_3 = 1)", {}, "out of range"),
        ("P(z_1 = 1) = 1", {}, "not one expression"),
    ],
)
def test_a_bad_question_gets_a_clear_error(latex, at, message):
    with pytest.raises(ValueError, match=message):
        JOINT.evaluate(latex, **at)


def test_numbers_go_in_by_table_or_by_name():
    path = JOINT.path([1, 0], [0, 1])
    assert path.subs(JOINT.substitution(*MODEL)) == sympy.Rational(4 * 35 * 1 * 2, 10**5)
    assert path.subs({"pi_1": 0, "b_21": 1, "b_11": 0}) == a21
    with pytest.raises(ValueError, match="do not fit"):
        JOINT.substitution([1], [[1]], [[0.5, 0.5]])


def test_numbers_go_into_a_joint_that_varies_and_ends():
    joint = Joint(2, 2, 3, ending=True, varying=True)
    moves = [[[0.5, 0.4], [0.2, 0.3]], [[0.1, 0.8], [0.4, 0.1]]]
    numbers = joint.substitution(MODEL[0], moves, MODEL[2], end=[0.1, 0.5])
    by_hand = sympy.Rational("0.6") * sympy.prod(
        map(sympy.Rational, [".8", ".4", ".35", ".4", ".8", ".1"])
    )
    assert joint.path([0, 1, 0], [0, 0, 0]).subs(numbers) == by_hand
    assert joint.table([0, 0, 0])[(0, 1, 0), (0, 0, 0)].subs(numbers) == by_hand


def test_the_table_is_a_distribution_and_can_be_narrowed():
    table = JOINT.table()
    assert (len(table), sympy.expand(sum(table.values()))) == (16, 1)
    assert table[(1, 0), (0, 1)] == (1 - pi) * b21 * a21 * (1 - b11)
    assert {symbols for _, symbols in JOINT.table([1, None])} == {(1, 0), (1, 1)}


def test_a_shown_table_counts_from_one_and_is_cut_short():
    shown = ElementTree.fromstring(Joint.of(*MODEL, 4).table()._repr_html_())
    cells = ["".join(cell.find(".//math").itertext()) for row in shown.find("div") for cell in row]
    assert cells[6:8] == ["1,1,1,1", "1,1,1,2"]
    assert (len(cells), shown.findtext("small")) == (3 * 65, "and 192 more rows")


@pytest.mark.parametrize("module", [hmmproof.joint, hmmproof.model_joint])
def test_the_examples_in_the_docstrings(module):
    results = doctest.testmod(module)
    assert results.attempted and not results.failed


def test_a_counterexample_runs_as_a_model():
    (step,) = hmmproof.check(r"\beta_t(i) = \sum_j a_{ji} b_j(x_{t+1}) \beta_{t+1}(j)").failures
    example = step.counterexample
    beta = hmmproof.to_hmm(step).exact(example.observations).beta
    assert beta[example.at["t"] - 1, example.at["i"]] == Fraction(example.left)
    with pytest.raises(ValueError, match="no counterexample"):
        hmmproof.to_hmm(hmmproof.check(r"\beta_T(i) = 1").steps[0])


def test_the_counterexample_of_another_model_is_no_hmm():
    text = "% hmmproof: model p(s_t | s_{t-1})\np(s_{t+1} | s_t) = p(s_{t+1})"
    with pytest.raises(ValueError, match="not a plain HMM"):
        hmmproof.to_hmm(hmmproof.check(text).failures[0])


MOVE, STAY = (("1/4", "3/4"), ("1/2", "1/2")), (("1", "0"), ("0", "1"))


@pytest.mark.parametrize(
    ("transition", "silent", "observations", "likelihood"),
    [(MOVE, True, [0, 0], "1/16"), ((MOVE, STAY), True, [0, 0], "1/4"), ((), False, [0], "1")],
)
def test_silent_starts_and_varying_moves_become_models(
    transition, silent, observations, likelihood
):
    example = Counterexample(("1", "0"), transition, STAY, None, (), {}, "", "", (), silent)
    assert hmmproof.to_hmm(example).exact(observations).likelihood == Fraction(likelihood)
