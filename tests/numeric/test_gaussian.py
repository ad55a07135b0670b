"""Gaussian emissions: inputs that break popular libraries, the shapes, and the errors."""

import re
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hmmproof import HMM, Gaussian
from hmmproof.numeric import sum_product

HALF, STICKY = [0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]]
X = np.array([0.0, 1, 2, 3, 10, 11, 12, 13])


def unit(means, initial=HALF, transition=STICKY):
    return HMM(initial, transition, Gaussian(means, [1, 1]))


def by_paths(hmm, points):
    """The log-likelihood, gamma, and the new means and variances, from every path in mpmath."""
    with mpmath.workdps(700):
        x, means = ([mpmath.mpf(v) for v in row] for row in (points, hmm.emission.means))
        deviations = [mpmath.sqrt(v) for v in hmm.emission.covariances]
        b = [[mpmath.npdf(v, *own) for own in zip(means, deviations, strict=True)] for v in x]
        gamma = np.zeros((len(x), 2), object)
        for path in product(range(2), repeat=len(x)):
            factors = [hmm.initial[path[0]], *hmm.transition[path[:-1], path[1:]]]
            gamma[range(len(x)), path] += mpmath.fprod(
                factors + [b[t][i] for t, i in enumerate(path)]
            )
        shares = gamma / gamma.sum(0)
        new = x @ shares
        variances = (shares * (np.array(x)[:, None] - new) ** 2).sum(0)
        found = mpmath.log(gamma[0].sum()), gamma / gamma[0].sum(), new, variances
        return [np.array(part, float) for part in found]


@pytest.mark.parametrize(
    ("hmm", "points", "read", "printed"),
    [
        (unit(1.7e9 + np.array([1, 11])), 1.7e9 + X, lambda r: r[3], [1.25, 1.25]),
        (unit([0, 10]), np.tile(X[:4], 2), lambda r: r[3][1], 9.08e-6),
        (unit([0, 60]), np.tile(X[:4], 2), lambda r: r[2][1], 3),
        (unit([0, 40], [1, 0], [HALF, [0, 1]]), [0, 40, 0], lambda r: r[0] / 803.04, -1),
        (unit([0, 1e-8]), [0, 1e8, 0], lambda r: r[1][1, 0], 0.269),
        (
            HMM(HALF, STICKY, Gaussian([1e-6, 11e-6], [1e-12] * 2)),
            X * 1e-6,
            lambda r: r[3],
            1.25e-12,
        ),
    ],
    ids=["timestamps", "little-weight", "no-weight", "no-way-back", "outlier", "tiny-scale"],
)
def test_inputs_that_break_the_peers(hmm, points, read, printed):
    truth, posterior = by_paths(hmm, points), hmm.smooth(points)
    assert_allclose(read(truth), printed, rtol=1e-3)
    new, certified = hmm.baum_welch(points).emission, hmm.certified(points)
    found = posterior.log_likelihood, posterior.gamma, new.means, new.covariances
    new = certified.update.emission
    proven = certified.log_likelihood, certified.gamma, new.means, new.covariances
    for value, nearest, right in zip(found, proven, truth, strict=True):
        assert_allclose(value, right, rtol=1e-14, atol=0)
        assert_array_equal(nearest, right)


@pytest.mark.parametrize("transition", [STICKY, [HALF, [0, 1]]], ids=["mixing", "one-way"])
@pytest.mark.parametrize("far", [1e9, 1e30, 1e140])
def test_a_point_past_the_range_of_the_kernels_is_still_right(transition, far):
    hmm, points = unit([0, 1 / far], transition=transition), [0.5, far, -1, 2]
    log_likelihood, gamma, means, variances = by_paths(hmm, points)
    assert 0.01 < gamma[1, 0] < 0.5
    assert hmm.log_likelihood(points) == pytest.approx(log_likelihood, rel=1e-15)
    assert_allclose(hmm.smooth(points).gamma, gamma, rtol=1e-14)
    new = hmm.fit(points, steps=1).model.emission
    assert_allclose([new.means, new.covariances], [means, variances], rtol=1e-14)
    assert_allclose(hmm.sample_paths(points, 4000, seed=0).mean(0), gamma[:, 1], atol=0.04)
    assert_array_equal(hmm.viterbi(points).path, hmm.best_paths(points, 2)[0].path)
    assert_allclose(hmm.gradient(points).initial, gamma[0] * 2, rtol=1e-14)


def test_draws_choose_between_states_that_are_both_far_behind():
    moves = [[0, 0, 1], [0, 0, 1], [1, 0, 0]]
    hmm = HMM([0.25, 0.25, 0.5], moves, Gaussian([0, 1e-30, 1e30], [1, 1, 1e-40]))
    draws = hmm.sample_paths([1e30, 1e30], 4000, seed=0)
    assert set(map(tuple, draws)) == {(1, 2), (2, 0), (0, 2)}
    assert (draws[:, 0] == 1).mean() == pytest.approx(np.e / (3 + np.e), abs=0.04)


def test_a_long_sequence_past_that_range_is_refused_by_name():
    points = np.zeros(400_000)
    points[7] = 1e30
    with pytest.raises(ValueError, match=r"observations\[7\] is 2.0e\+30 standard .* of state 1"):
        HMM(HALF, STICKY, Gaussian([0, 1], [1, 0.25])).smooth(points)


def test_rounding_does_not_build_up_in_a_chain_that_never_mixes():
    hmm = HMM(HALF, np.eye(2), Gaussian([[0.1, 0], [0.1, 0.001]], [[0.3, 7], [0.3003, 7.01]]))
    points = hmm.sample(20_000, seed=0).observations
    assert_allclose(hmm.smooth(points).gamma[0], hmm.certified(points).gamma[0], rtol=1e-13)


def test_a_badly_conditioned_covariance_costs_no_digits():
    covariances = [[[1, 1 - gap], [1 - gap, 1]] for gap in (1e-12, 3e-12)]
    hmm = HMM(HALF, STICKY, Gaussian([[0, 0], [1, 1]], covariances))
    points = hmm.sample(30, seed=0).observations
    assert_allclose(hmm.smooth(points).gamma, hmm.certified(points).gamma, rtol=1e-14)


def test_each_shape_of_one_model_gives_the_same_and_keeps_its_shape():
    expected = unit([1, 11]).baum_welch(X).emission
    for means, shape in product(([1, 11], [[1], [11]]), [(2,), (2, 1), (2, 1, 1)]):
        hmm = HMM(HALF, STICKY, Gaussian(means, np.ones(shape)))
        for new in hmm.baum_welch(X).emission, hmm.baum_welch(X[:, None]).emission:
            assert (new.means.shape, new.covariances.shape) == (np.shape(means), shape)
            assert_array_equal(new.covariances.ravel(), expected.covariances)
        assert hmm.gradient(X).emission.covariances.shape == shape
        assert hmm.sample(5).observations.shape == (5, *np.shape(means)[1:])


def test_a_state_with_no_weight_and_a_given_matrix_keep_the_gaussian():
    hmm = HMM([1, 0], np.eye(2), Gaussian([5, 7], [2, 3]))
    for new in hmm.baum_welch([1, None, 3]).emission, hmm.certified([1, None, 3]).update.emission:
        assert_array_equal([new.means, new.covariances], [[2, 7], [1, 3]])
    assert_array_equal(hmm.baum_welch([None, None]).emission.covariances, [2, 3])
    assert hmm.baum_welch(log_likelihoods=[[0, 0]]).emission is hmm.emission
    assert_array_equal(hmm.certified(likelihoods=[[1, 1]]).update.emission.means, [5, 7])


def test_decimals_are_certified_as_written():
    hmm = HMM([1], [[1]], Gaussian(["0.1"], [1]))
    assert hmm.certified(["0.3", Fraction(-1, 10)]).gradient.emission.means[0] == 0
    assert hmm.certified([0.3, -0.1]).gradient.emission.means[0] != 0
    with pytest.raises(ValueError, match="irrational: use certified"):
        hmm.exact([0.3])


def test_fit_recovers_a_model_from_its_samples():
    covariances = [[[1, 0.8], [0.8, 1]], [[4, -1], [-1, 0.5]]]
    true = HMM([1, 0], STICKY, Gaussian([[0, 0], [3, -2]], covariances))
    guess = HMM(HALF, [HALF] * 2, Gaussian([[-1, 1], [1, -1]], [np.eye(2)] * 2))
    fit = guess.fit(true.sample(40_000, seed=0).observations)
    assert fit.converged
    assert np.diff(fit.history).min() > -1e-9
    assert_allclose(fit.model.emission.means, true.emission.means, atol=0.05)
    assert_allclose(fit.model.emission.covariances, covariances, atol=0.1)
    diagonal = HMM([1], [[1]], Gaussian([[5, 0]], [[9, 1e-40]])).sample(9000, seed=0).observations
    assert_allclose(diagonal.std(0), [3, 1e-20], rtol=0.03)


def test_a_factor_graph_keeps_densities_that_underflow():
    hmm, points = unit([0, 40], [1, 0], [HALF, [0, 1]]), [0, 40, 0]
    beliefs = sum_product(hmm.factor_graph(points))
    assert beliefs.log_partition == pytest.approx(by_paths(hmm, points)[0], rel=1e-15)


@pytest.mark.parametrize("grade", ["baum_welch", "certified"])
@pytest.mark.parametrize(
    ("gaussian", "points", "message"),
    [
        (Gaussian([0, 1000], [1, 1]), [0, 1, 1000.1, 1000.1, 2], "state 1 has collapsed"),
        (Gaussian([0, 1], [1, 1]), [0.7], "state 0 has collapsed"),
        (
            Gaussian([[0, 0], [99, 99]], [np.eye(2)] * 2),
            [[0, 1], [1, 0], [1, 1], [98, 97], [99, 99], [100, 101]],
            "of state 1, is singular",
        ),
    ],
)
def test_a_collapse_is_an_error_that_names_the_state(grade, gaussian, points, message):
    with pytest.raises(ValueError, match=f"after Baum-Welch, .*{message}"):
        _ = getattr(HMM(HALF, STICKY, gaussian), grade)(points).update


@pytest.mark.parametrize(
    ("means", "covariances", "message"),
    [
        ([0, 1], [1, 0], "covariances[1] is 0.0, but a variance of state 1 must be above 0"),
        ([0, 1], [1, -1024], "variance of state 1"),
        ([0, 1], [1, np.nan], "covariances[1] is nan"),
        ([0, np.inf], [1, 1], "means[1] is inf"),
        ([], [], "means must have a number, or a row, for each state"),
        ([0, 1, 2], [1, 1, 1], "one entry for each of 2 states"),
        ([[0, 1, 2]] * 2, np.eye(3), "2 variances, 2 x 3 diagonals, or 2 x 3 x 3"),
        ([[0, 1]] * 2, [np.eye(2), [[1, 0.5], [0.4, 1]]], "covariances[1][0][1] is 0.5, but its"),
        ([[0, 1]] * 2, [np.eye(2), [[1, 2], [2, 1]]], "of state 1, is singular or not positive"),
        ([[0, 1]] * 2, [[[0.1, 0.3], [0.3, 0.9]], np.eye(2)], "of state 0, is singular"),
        ([[0, 1]] * 2, [[[1e-300, 1e300], [1e300, 1]], np.eye(2)], "of state 0, is singular"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_bad_gaussian_is_refused(means, covariances, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        HMM(HALF, STICKY, Gaussian(means, covariances))


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([], "observations is empty"),
        ([1, 2], "a row of 2 numbers for each step"),
        (np.zeros((3, 4, 2)), "its shape is 3 x 4 x 2"),
        ([[1, 2], [3]], "rows of different lengths"),
        ([[1, 2], [3, np.inf]], "observations[1][1] is inf"),
        ([[1, 2], [3, 10**400]], "observations[1][1] is"),
        ([[1, 2], [3, "x"]], "observations[1][1] is 'x'"),
        ([[1, 2], [3, np.nan]], "observations[1] is missing in some dimensions only"),
    ],
)
def test_bad_points_are_refused(points, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        HMM([1], [[1]], Gaussian([[0, 0]], [1])).smooth(points)
