"""Bad input gets an error that names the place, and good input in any form gets one answer."""

import re
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from hmmproof import HMM

MODEL = {
    "initial": [0.6, 0.4],
    "transition": [[0.7, 0.3], [0.4, 0.6]],
    "emission": [[0.1, 0.4, 0.5], [0.7, 0.2, 0.1]],
}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"initial": [0.6, 0.5]}, "initial sums to 1.1, not 1"),
        ({"initial": []}, "initial must list"),
        ({"initial": 1}, "it is no list"),
        ({"initial": [1.5, -0.5]}, "initial[0] is 1.5"),
        ({"initial": [0.333, 0.666]}, "give fractions"),
        ({"initial": ["1/2", "half"]}, "initial[1] is 'half', not a number"),
        ({"initial": ["1/0", 1]}, "initial[0] is '1/0', not a number"),
        ({"initial": [None, 1]}, "initial[0] is None"),
        ({"initial": [True, False]}, "initial[0] is True"),
        ({"initial": ["1e-400", 1]}, "too small for a double"),
        ({"initial": ["1e-999999999", 1]}, "too small for a double"),
        ({"initial": ["1e999999999", 1]}, "initial[0] is inf"),
        (
            {"transition": [[0.7, 0.4], [0.3, 0.6]]},
            "transition[0] sums to 1.1, not 1; its columns do",
        ),
        ({"transition": [[0.7, 0.3], [np.nan, 0.6]]}, "transition[1][0] is nan"),
        ({"transition": [[0.7, 0.3], [1.0]]}, "transition has rows of different lengths"),
        ({"transition": np.eye(3)}, "transition must be 2 x 2"),
        ({"transition": [np.eye(2), [[1, 0], [0, 0.5]]]}, "transition[1][1] sums to 0.5"),
        ({"emission": np.transpose(MODEL["emission"])}, "3 x 2, so it may be transposed"),
        ({"emission": [[0.5, 0.5], [-0.1, 1]]}, "emission[1][0] is -0.1"),
        ({"end": [0.1, 0]}, "transition[0] with end[0] sums to 1.1"),
        ({"end": [0]}, "end must list one number for each of 2 states"),
    ],
)
def test_a_bad_model_is_refused(change, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        HMM(**MODEL | change)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "exactly one of"),
        ({"observations": [0], "likelihoods": [[1, 1]]}, "exactly one of"),
        ({"observations": []}, "observations is empty"),
        ({"observations": [0, 3]}, "observations[1] is 3, but the symbols are 0 to 2"),
        ({"observations": [None, 2**70]}, "observations[1] is 1180591620717411303424"),
        ({"observations": [0, 0.5]}, "observations[1] is 0.5"),
        ({"observations": [0, np.inf]}, "a missing one is None"),
        ({"observations": [0, "1"]}, "observations[1] is '1'"),
        ({"observations": [[0, 1], [1]]}, "give lengths"),
        ({"observations": [[0, 1]]}, "its shape is 1 x 2"),
        ({"observations": [0, 1], "lengths": [1, 2]}, "lengths sum to 3, but there are 2"),
        ({"observations": [0, 1], "lengths": [2, 0]}, "lengths[1] is 0"),
        ({"observations": [0, 1], "lengths": [1.5, 0.5]}, "whole number"),
        ({"likelihoods": [[1, 1, 1]]}, "a row of 2 for each step"),
        ({"likelihoods": [[1, 1], [1, -1]]}, "likelihoods[1][1] is -1.0"),
        ({"likelihoods": [[np.inf, 1]]}, "likelihoods[0][0] is inf"),
        ({"likelihoods": np.ma.array([[1, 1]], mask=[[0, 1]])}, "masked"),
        ({"log_likelihoods": [[0, np.nan]]}, "log_likelihoods[0][1] is nan"),
        ({"log_likelihoods": [[0, -1e30]]}, "-inf (impossible) or between"),
    ],
)
def test_bad_observations_are_refused(given, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        HMM(**MODEL).log_likelihood(**given)


def test_symbols_need_an_emission_matrix():
    with pytest.raises(ValueError, match="need an emission matrix"):
        HMM(**MODEL | {"emission": None}).smooth([0])


@pytest.mark.parametrize("steps", [2, 4])
def test_time_varying_transitions_must_fit_the_length(steps):
    with pytest.raises(ValueError, match=f"has 2 matrices, .* the {steps - 1} moves"):
        HMM(**MODEL | {"transition": [np.eye(2)] * 2}).smooth([0] * steps)


@pytest.mark.parametrize(
    "method",
    ["smooth", "filter", "viterbi", "baum_welch", "fit", "gradient", "best_paths", "sample_paths"],
)
def test_the_first_impossible_step_is_named(method):
    ask = getattr(HMM([1, 0], np.eye(2), np.eye(2)), method)
    with pytest.raises(ValueError, match="observations are impossible: no path explains step 2"):
        ask([0, 0, 1, 0])
    with pytest.raises(ValueError, match="sequence 1 is impossible: no path explains step 1"):
        ask([0, 0, 0, 1, 1], lengths=[2, 3])


def test_a_sequence_that_cannot_stop_is_impossible_but_can_be_filtered():
    hmm = HMM([1, 0], [[0.5, 0.5], [0, 0.5]], np.eye(2), end=[0, 0.5])
    assert_array_equal(hmm.filter([0, 0]), [[1, 0], [1, 0]])
    with pytest.raises(ValueError, match="no path can end at step 1"):
        hmm.smooth([0, 0])


def test_every_spelling_of_the_input_gives_the_same_numbers():
    expected = HMM(**MODEL).smooth([0, 2, 1]).gamma
    spelled = HMM(
        ["0.6", Fraction(2, 5)], np.asfortranarray(MODEL["transition"]), MODEL["emission"]
    )
    for symbols in np.array([0, 2, 1], np.uint8), (0.0, 2.0, 1.0), np.array([1, 2, 0])[::-1]:
        assert_array_equal(spelled.smooth(symbols).gamma, expected)
    masked = np.ma.array([0, 99, 1], mask=[0, 1, 0])
    assert_array_equal(spelled.smooth(masked).gamma, spelled.smooth([0, None, 1]).gamma)


@pytest.mark.parametrize("name", ["observations", "likelihoods"])
@pytest.mark.parametrize("method", ["smooth", "certified"])
def test_results_do_not_change_when_the_caller_reuses_its_arrays(name, method):
    transition = np.array(MODEL["transition"])
    data = np.array([0, 2, 1]) if name == "observations" else np.array([[1.0, 2.0], [3.0, 1.0]])
    hmm = HMM(**MODEL | {"transition": transition})
    expected, later = getattr(hmm, method)(**{name: data}).xi, getattr(hmm, method)(**{name: data})
    data[:], transition[:] = 1, 0.5
    assert_array_equal(later.xi, expected)
    with pytest.raises(ValueError, match="read-only"):
        hmm.transition[0, 0] = 1
