"""Arrays as people hold them, and models and results that travel."""

import copy
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from hmmproof import HMM, Gaussian

TABLES = [0.6, 0.4], [[0.7, 0.3], [0.0, 1.0]], [[0.1, 0.4, 0.5], [0.7, 0.2, 0.1]]
DISCRETE = HMM(*TABLES)
GAUSSIAN = HMM(*TABLES[:2], Gaussian([0, 2], [1, 3]))


@pytest.mark.parametrize("kind", [np.float32, np.float16])
@pytest.mark.parametrize("moves", [(), (4,)], ids=["fixed", "varying"])
@pytest.mark.parametrize("ending", [False, True])
def test_rows_of_low_precision_are_renormalised(kind, moves, ending):
    random = np.random.default_rng(0)

    def softmax(*shape):
        weights = np.exp(random.normal(size=shape).astype(kind))
        return weights / weights.sum(-1, keepdims=True)

    end = random.random(30).astype(kind) if ending else None
    transition = softmax(*moves, 30, 30) * (1 - end[:, None] if ending else 1)
    hmm = HMM(softmax(30), transition, list(softmax(30, 500)), end)
    sums = (
        hmm.initial.sum(),
        hmm.transition.sum(-1) + (hmm.end if ending else 0),
        hmm.emission.sum(1),
    )
    assert_allclose(np.concatenate(sums, axis=None), 1, rtol=1e-12)
    assert_allclose(hmm.transition, transition, atol=4 * np.finfo(kind).eps)
    assert_array_equal(pickle.loads(pickle.dumps(hmm)).transition, hmm.transition)


def test_only_rounding_is_forgiven():
    with pytest.raises(ValueError, match=r"initial sums to 1\.0000"):
        HMM(np.float32([0.6, 0.40001]), *TABLES[1:])
    with pytest.raises(ValueError, match=r"initial sums to 1\.00000002"):
        HMM(np.float32([0.6, 0.4]).astype(float), *TABLES[1:])
    assert HMM([0.6, 0.4 + 1e-13], *TABLES[1:]).initial[1] == 0.4 + 1e-13


@pytest.mark.parametrize("hmm", [DISCRETE, GAUSSIAN], ids=["symbols", "points"])
@pytest.mark.parametrize(
    "observations",
    [
        [2, np.nan, 1],
        [2, pd.NA, 1],
        np.float32([2, np.nan, 1]),
        np.array([[2], [np.nan], [1]]),
        [[2], [None], [1]],
        np.ma.array([[2], [99], [1]], mask=[[0], [1], [0]]),
        np.ma.array([2, np.inf, 1], mask=[0, 1, 0]),
        pd.Series([2, None, 1], dtype="Int64", index=[7, 8, 9]),
        pd.Series([2, pd.NA, 1], dtype=object),
        pd.DataFrame({"x": pd.array([2, None, 1], "Float64")}),
    ],
    ids=lambda values: type(values).__name__,
)
def test_each_way_to_miss_an_observation(hmm, observations):
    if hmm is DISCRETE:
        rows = hmm.emission.T[[2, 1]]
    else:
        rows = np.exp(-((np.c_[[2, 1]] - [0, 2]) ** 2) / [2, 6]) / np.sqrt([2 * np.pi, 6 * np.pi])
    expected = hmm.forward(likelihoods=[rows[0], [1, 1], rows[1]])
    assert_allclose(hmm.forward(observations), expected, rtol=1e-14)
    assert_allclose(hmm.certified(observations).log_alpha, expected, rtol=1e-14)


def test_a_row_of_points_is_missing_as_a_whole_or_in_each_entry():
    hmm = HMM([1], [[1]], Gaussian([[0, 0]], [1]))
    frame = pd.DataFrame({"x": pd.array([1, None], "Int64"), "y": [2.0, np.nan]})
    for points in [[1, 2], None], [[1, 2], [None, np.nan]], frame:
        assert hmm.log_likelihood(points) == pytest.approx(-2.5 - np.log(2 * np.pi), rel=1e-15)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_sparse_matrices(form):
    initial, transition, emission = TABLES
    expected = DISCRETE.smooth([0, 2, 1]).gamma
    for moves in form(transition), [form(transition)] * 2:
        hmm = HMM(initial, moves, form(emission))
        assert_allclose(hmm.smooth(np.c_[[0, 2, 1]]).gamma, expected, rtol=1e-15)
    assert_allclose(
        hmm.smooth(likelihoods=form(hmm.emission.T[[0, 2, 1]])).gamma, expected, rtol=1e-15
    )
    assert_array_equal(DISCRETE.smooth(form(np.c_[[0, 2, 1]])).gamma, expected)


def travelled(value):
    return [copy.copy(value), copy.deepcopy(value), pickle.loads(pickle.dumps(value))]


@pytest.mark.parametrize("hmm", [DISCRETE, GAUSSIAN, HMM(["1/3", "2/3"], *TABLES[1:])])
def test_a_copy_is_as_frozen_as_the_original(hmm):
    for twin in hmm, *travelled(hmm):
        own = twin.emission
        arrays = [own.means, own.covariances] if isinstance(own, Gaussian) else [own]
        for array in twin.initial, twin.transition, *arrays:
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0
            with pytest.raises(ValueError, match="WRITEABLE"):
                array.flags.writeable = True
        assert twin.certified([0, 1]).likelihood == hmm.certified([0, 1]).likelihood
        assert twin.log_likelihood([0, 1]) == hmm.log_likelihood([0, 1])


@pytest.mark.parametrize(
    ("hmm", "grade"),
    [(DISCRETE, "exact"), *((h, g) for h in (DISCRETE, GAUSSIAN) for g in ("certified", "smooth"))],
)
def test_results_print_and_pickle_after_use(hmm, grade):
    result = getattr(hmm, grade)([0, 2, 1])
    assert f"log_likelihood={result.log_likelihood!r}" in repr(result)
    for twin in travelled(result):
        assert_array_equal(twin.xi, getattr(hmm, grade)([0, 2, 1]).xi)


def test_a_fraction_of_many_digits_prints_and_pickles():
    exact = HMM([1], [[1]], [["0.1", "0.9"]]).exact([0] * 5000)
    assert str(exact.likelihood) == f"{exact.likelihood}" == "1/1" + "0" * 5000
    assert repr(exact.likelihood) == "Fraction(1, 1" + "0" * 5000 + ")"
    assert repr(exact.likelihood) in repr(exact.alpha)
    assert travelled(exact.likelihood) == [Fraction(1, 10**5000)] * 3
