"""A large batch is cut in parts, which run on threads."""

import threading

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hmmproof import HMM, Gaussian
from hmmproof.numeric import Parameters, inference, threads

LENGTHS = np.random.default_rng(0).integers(1, 90, 40)
EMISSIONS = {
    "symbols": [[0.5, 0.3, 0.2], [0.1, 0.1, 0.8], [0.3, 0.7, 0]],
    "diagonal": Gaussian(1.7e9 + np.array([[0, 1], [2, 2], [90, 0]]), [[1, 2], [3, 1], [1, 1]]),
    "full": Gaussian([[0, 1], [2, 2], [5, 0]], [[[2, 1], [1, 1]]] * 3),
}


def everything(hmm, observations):
    def arrays(parts):
        return (
            Parameters(parts.initial, parts.transition, parts.emission, parts.end).arrays().values()
        )

    given = {"observations": observations, "lengths": LENGTHS}
    posterior = hmm.smooth(**given)
    return [
        *(
            getattr(posterior, name)
            for name in ("log_likelihood", "gamma", "xi", "xi_sum", "log_beta")
        ),
        hmm.filter(**given),
        *hmm.viterbi(**given),
        *hmm.best_paths(k=2, **given)[1],
        hmm.sample_paths(count=2, seed=0, **given),
        *arrays(hmm.gradient(**given)),
        *arrays(hmm.baum_welch(**given)),
    ]


@pytest.mark.parametrize("name", EMISSIONS)
def test_parts_agree_with_the_whole_and_the_number_of_threads_changes_no_bit(name, monkeypatch):
    hmm = HMM([0.5, 0.5, 0], [[0.8, 0.1, 0.1], [0.3, 0.7, 0], [0.2, 0.2, 0.6]], EMISSIONS[name])
    observations = np.concatenate(
        [hmm.sample(n, seed).observations for seed, n in enumerate(LENGTHS)]
    )
    whole = everything(hmm, observations)
    monkeypatch.setattr(threads, "_LEAST_WORK", 20_000)
    found = []
    for count in 1, 3:
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", count)
        found.append(everything(hmm, observations))
    for undivided, serial, threaded in zip(whole, *found, strict=True):
        assert_array_equal(threaded, serial)
        assert_allclose(serial, undivided, rtol=1e-12, atol=1e-300)


def test_a_large_batch_runs_on_several_threads_and_names_its_impossible_sequence(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    together, likelihoods = threading.Barrier(2, timeout=20), inference.PlainSweeps.likelihoods

    def side_by_side(sweeps):
        together.wait()
        return likelihoods(sweeps)

    hmm, symbols = HMM([1, 0], np.eye(2), np.eye(2)), np.zeros(200_000, int)
    symbols[150_007] = 1
    with pytest.raises(ValueError, match=r"sequence 1500 is impossible: no path explains step 7"):
        hmm.smooth(symbols, lengths=[100] * 2000)
    monkeypatch.setattr(inference.PlainSweeps, "likelihoods", side_by_side)
    assert hmm.log_likelihood(symbols, lengths=[100] * 2000).argmin() == 1500
