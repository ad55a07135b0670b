"""The test for samplers: how seldom it fails a right one, and what it catches."""

import math

import numpy as np
import pytest
from scipy.stats import binom

from hmmproof.conformance import cases
from hmmproof.conformance.draws import FALSE_ALARMS, beyond_chance, faults


@pytest.mark.parametrize("draws", [1, 30, 4000])
@pytest.mark.parametrize("chance", [0, 1e-300, 1e-12, 4.5e-5, 0.01, 0.5, 0.999, 1 - 1e-13, 1])
def test_the_exact_rate_of_false_alarms_is_within_the_bound(draws, chance):
    counts, events = np.arange(draws + 1), 50
    alarms = beyond_chance(counts, draws, np.full(draws + 1, chance), math.log(events))
    assert binom.pmf(counts[alarms], draws, chance).sum() <= FALSE_ALARMS / events


def test_a_whole_run_fails_a_right_sampler_less_than_once_in_a_million():
    assert 0 < sum("draws" in case.features for case in cases()) * FALSE_ALARMS < 1e-6


def test_it_catches_one_impossible_draw_and_a_modest_bias():
    alarms = beyond_chance(np.array([1, 2280, 2100]), 4000, np.array([0, 0.5, 0.5]), math.log(100))
    assert alarms.tolist() == [True, True, False]


def test_it_catches_paths_whose_states_and_moves_are_all_right():
    gamma, xi = np.full((3, 2), 0.5), np.full((2, 2, 2), 0.25)
    draws = np.random.default_rng(0).integers(2, size=(4000, 3))
    assert list(faults(draws, gamma, xi, np.arange(2), 1e-12)) == []
    draws[:, 2] = draws[:, 0]
    assert next(faults(draws, gamma, xi, np.arange(2), 1e-12)).startswith(
        "draws have the path [0, 0, 0]"
    )
