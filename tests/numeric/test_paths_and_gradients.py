"""Gradients, draws and the k best paths, on inputs with answers by hand."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import exp, inf, log

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hmmproof import HMM

HALF, IDENTITY, NOISY = [0.5, 0.5], np.eye(2), [[0.9, 0.1], [0.1, 0.9]]


@pytest.mark.parametrize(
    ("given", "emission"),
    [
        ({"log_likelihoods": np.log(NOISY)}, [[1, 0], [1, 0]]),
        ({"likelihoods": NOISY}, [[1 / 0.9, 0], [10, 0]]),
        ({"observations": [0, 1]}, [[1 / 0.9, 10], [0, 0]]),
    ],
)
def test_the_gradient_is_right_at_zeros(given, emission):
    hmm = HMM([1, 0], IDENTITY, NOISY)
    for gradient in hmm.gradient(**given), hmm.certified(**given).gradient:
        assert_allclose(gradient.transition, [[1, 9], [0, 0]], rtol=1e-15)
        assert_allclose(gradient.initial, [1, 1], rtol=1e-15)
        assert_allclose(gradient.emission, emission, rtol=1e-15)
        assert gradient.end is None


def test_a_zero_likelihood_has_a_derivative():
    gradient = HMM(HALF, IDENTITY).gradient(likelihoods=[[2, 0], [1, 3]])
    assert_array_equal(gradient.emission, [[0.5, 1.5], [1, 0]])


@pytest.mark.filterwarnings("error")
def test_a_derivative_past_the_largest_double_is_infinite():
    hmm = HMM([1, 0], IDENTITY, [[1, 1e-200], [0, 1]])
    assert hmm.gradient([1, 1]).initial[1] == hmm.certified([1, 1]).gradient.initial[1] == inf
    assert hmm.exact([1, 1]).gradient.initial[1] == 1 / Fraction(1e-200) ** 2


def test_a_rare_path_is_drawn_at_its_rate_and_no_impossible_one():
    draws = HMM(HALF, IDENTITY).sample_paths(
        log_likelihoods=[[0, -50], [-40, 0]], count=10**6, seed=0
    )
    assert_array_equal(draws[:, 0], draws[:, 1])
    assert draws[:, 0].sum() == pytest.approx(10**6 / (1 + exp(10)), abs=30)  # of 45


def test_the_only_path_is_drawn_however_unlikely_the_observations():
    hmm = HMM([1, 0], 1 - IDENTITY)
    assert_array_equal(
        hmm.sample_paths(log_likelihoods=[[0, 0], [0, -800]], count=50), [[0, 1]] * 50
    )


def test_draws_are_seeded_and_sequences_are_drawn_independently():
    hmm = HMM(HALF, IDENTITY, [HALF, HALF])
    draws = hmm.sample_paths([0, 1, 0], 4000, 1, lengths=[2, 1])
    assert_array_equal(
        draws, hmm.sample_paths([0, 1, 0], 4000, np.random.default_rng(1), lengths=[2, 1])
    )
    assert (draws != hmm.sample_paths([0, 1, 0], 4000, 2, lengths=[2, 1])).any()
    counts = Counter(map(tuple, draws))
    assert set(counts) == {(0, 0, 0), (0, 0, 1), (1, 1, 0), (1, 1, 1)}
    assert_allclose(list(counts.values()), 1000, atol=130)
    assert hmm.sample_paths([0, 1], 0).shape == (0, 2)


@pytest.mark.parametrize("grade", [None, "exact", "certified"])
def test_all_paths_come_in_order_and_ties_go_as_in_viterbi(grade):
    initial, moves = [0.25, 0.25, 0.5], np.array([[2, 1, 1], [0, 2, 2], [1, 1, 2]]) / 4
    hmm, symbols = HMM(initial, moves, [HALF, [0.25, 0.75], HALF]), [0, 1, 1, 0]

    def probability(path):  # exact in doubles
        return (
            initial[path[0]]
            * moves[path[:-1], path[1:]].prod()
            * hmm.emission[path, symbols].prod()
        )

    paths = sorted(
        filter(probability, product(range(3), repeat=4)), key=lambda p: (-probability(p), p[::-1])
    )
    for k in 1, 7, 10**30:
        found = getattr(hmm, grade)(symbols).best_paths(k) if grade else hmm.best_paths(symbols, k)
        assert [tuple(best.path) for best in found] == paths[:k]
        assert_allclose(
            [best.log_probability for best in found],
            [log(probability(p)) for p in paths[:k]],
            rtol=1e-15,
        )
    assert tuple(hmm.viterbi(symbols).path) == paths[0]


def test_a_sequence_of_a_batch_may_run_out_of_paths():
    first, _, third = HMM(HALF, NOISY, NOISY).best_paths([0, 1, 1], 3, lengths=[1, 2])
    assert_allclose(np.exp(first.log_probability), [0.45, 0.3645])
    assert (third.path[0], third.log_probability[0]) == (-1, -inf)
    assert third.log_probability[1] == pytest.approx(log(0.0045))


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda hmm: hmm.best_paths([0], 0), "k must be a whole number, at least 1, not 0"),
        (lambda hmm: hmm.best_paths([0], 1.5), "k must be a whole number"),
        (lambda hmm: hmm.best_paths([0] * 99, 10**9), "k x states x steps is 198,000,000,000"),
        (lambda hmm: hmm.sample_paths([0], -1), "count must be a whole number"),
        (lambda hmm: hmm.sample_paths([0] * 99, 10**9), "count x steps is 99,000,000,000"),
    ],
)
def test_a_bad_number_of_paths_is_refused(ask, message):
    with pytest.raises(ValueError, match=message):
        ask(HMM(HALF, NOISY, NOISY))
