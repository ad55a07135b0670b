"""The joint of any model, held against sums that are written out here."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import sympy

from hmmproof import Joint

AUTOREGRESSIVE = r"p(z_t | z_{t-1}) p(x_t | z_t, x_{t-1})"
START, MOVE, FIRST = [0.6, 0.4], [[0.7, 0.3], [0.1, 0.9]], [[0.2, 0.3, 0.5], [0.6, 0.1, 0.3]]
EMIT = [
    [[0.1, 0.2, 0.7], [0.3, 0.3, 0.4], [0.5, 0.4, 0.1]],
    [[0.8, 0.1, 0.1], [0.2, 0.6, 0.2], [0.0, 0.5, 0.5]],
]
TABLES = {
    "p(z_1)": START,
    r"p(z_t \mid z_{t-1})": MOVE,
    "p(x_1 | z_1)": FIRST,
    "p(x_t | z_t, x_{t-1})": EMIT,
}
SIZES = {"z": 2, "x": 3}


def by_hand(z, x):
    entries = [START[z[0]], FIRST[z[0]][x[0]]]
    for t in range(1, len(z)):
        entries += [MOVE[z[t - 1]][z[t]], EMIT[z[t]][x[t - 1]][x[t]]]
    return np.prod([Fraction(str(entry)) for entry in entries])


def test_numbers_and_symbols_give_the_posterior_that_is_summed_by_hand():
    paths = {z: by_hand(z, (2, 1, 0)) for z in product((0, 1), repeat=3)}
    posterior = sum(weight for z, weight in paths.items() if z[1] == 0) / sum(paths.values())
    exact = Joint.from_model(AUTOREGRESSIVE, SIZES, 3, TABLES)
    assert exact.evaluate("p(z_2 = i | x_{1:T})", i=1, x_1=3, x_2=2, x_3=1) == posterior
    assert exact.table({"x": [2, 1, 0]}) == {(z, (2, 1, 0)): w for z, w in paths.items()}
    symbolic = Joint.from_model(AUTOREGRESSIVE, SIZES, 3)
    value = symbolic.probability({"z": {1: 0}}, given={"x": [2, 1, 0]})
    assert value.subs(symbolic.substitution(TABLES)) == posterior


def test_the_axes_of_a_table_follow_its_name():
    exact = Joint.from_model(AUTOREGRESSIVE, SIZES, 3, TABLES)
    assert exact.tables["P(x_t | x_{t-1}, z_t)"][2, 0, 1] == sympy.Rational(str(EMIT[0][2][1]))
    assert Joint.from_model(AUTOREGRESSIVE, SIZES, 3, exact.tables).table() == exact.table()


def test_a_long_sequence_is_exact():
    chain = Joint.from_model("p(s_t | s_{t-1})", 2, 200, {"p(s_1)": START, "p(s_t|s_{t-1})": MOVE})
    assert chain.evaluate("p(s_T = 1)") == Fraction(1, 4) + Fraction(7, 20) * Fraction(3, 5) ** 199


def test_variables_with_no_time_take_one_value():
    network = Joint.from_model("p(a) p(b) p(c | a, b)")
    b, c11, c12 = sympy.symbols("b_1 c_111 c_121")
    assert sympy.expand(network.probability({"c": 0}, {"a": 0}) - b * c11 - (1 - b) * c12) == 0
    assert sympy.expand(sum(network.table().values())) == 1


def test_a_capital_names_the_same_variable_everywhere():
    tables = {"P(A)": START, "P(B | A)": MOVE}
    joint = Joint.from_model("P(A) P(B | A)", {"A": 2, "B": 2}, tables=tables)
    assert joint.probability({"B": 0}) == joint.evaluate("P(B = 1)") == Fraction(6 * 7 + 4, 100)


def test_a_value_must_not_depend_on_the_law_of_an_input():
    joint = Joint.from_model("p(s_t | s_{t-1}, u_t)", 2, 2)
    assert joint.evaluate("p(s_2 = 1 | s_1 = 2, u_2 = 1)") == sympy.Symbol("s_211")
    assert sympy.expand(sum(joint.table({"u": [1, 0]}).values())) == 1
    with pytest.raises(ValueError, match="depends on the law of u"):
        joint.probability({"s": [0]})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"latex": "p(a | b) p(b | a)"}, "cycle"),
        ({"sizes": {"z": 2}}, "must give x a whole number"),
        ({"sizes": {"z": 2, "x": 3, "y": 2}}, "y is none of the variables"),
        ({"length": 0}, "length of 1 to"),
        ({"length": 12, "tables": None}, "with `tables` it goes further"),
        ({"tables": {"p(z_1)": START}}, r"lacks P\(x_1 \| z_1\)"),
        ({"tables": TABLES | {"p(x_t | z_t)": FIRST}}, "none of the tables"),
        ({"tables": TABLES | {"p(x_1 | z_1)": MOVE}}, r"shape \(2, 3\)"),
        ({"tables": TABLES | {"p(z_1)": [0.5, 0.6]}}, "sum to exactly 1"),
    ],
)
def test_a_bad_model_gets_a_clear_error(change, message):
    arguments = {"latex": AUTOREGRESSIVE, "sizes": SIZES, "length": 3, "tables": TABLES}
    with pytest.raises(ValueError, match=message):
        Joint.from_model(**arguments | change)


@pytest.mark.parametrize(
    ("events", "message"),
    [({"z": 0}, "takes a list"), ({"z": {3: 0}}, r"outside 0\.\.2"), ({"z": [2]}, r"0\.\.1")],
)
def test_a_bad_event_gets_a_clear_error(events, message):
    with pytest.raises(ValueError, match=message):
        Joint.from_model(AUTOREGRESSIVE, SIZES, 3, TABLES).probability(events)
