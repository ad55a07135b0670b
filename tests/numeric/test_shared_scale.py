"""The quick recursions, near the edge of what they accept. EXTREME_MODELS=1000 is the long run."""

import os
import sys

import numpy as np
from numpy.testing import assert_allclose

from hmmproof import HMM, Gaussian
from hmmproof.numeric.log_sweeps import LogSweeps

MODELS = int(os.environ.get("EXTREME_MODELS", 60))


def barely_mixing(seed):
    """Transitions down to about 2**-150, and likelihoods to past the range of their table."""
    random = np.random.default_rng(seed)
    n, lengths = random.choice([2, 3, 4, 9]), random.integers(1, 60, random.choice([1, 3]))

    def rows(*shape, depth):
        values = 10.0 ** -(depth * random.random(shape))
        values[random.random(shape) < 0.05] = random.choice([0, 1e-300])
        np.put_along_axis(values, random.integers(n, size=(*shape[:-1], 1)), 1.0, -1)
        return values / values.sum(-1, keepdims=True)

    transition, end = rows(n, n, depth=random.choice([3, 20, 44, 50])), None
    if random.random() < 0.3:
        end = rows(n, depth=random.choice([3, 80])) * 0.9
        transition *= 1 - end[:, None]
    logs = -random.choice([5, 100, 800, 1500]) * random.random((lengths.sum(), n)) ** random.choice(
        [0.3, 3]
    )
    logs[range(len(logs)), random.integers(n, size=len(logs))] = 0
    hmm = HMM(rows(n, depth=random.choice([3, 300])), transition, end=end)
    return hmm, {"log_likelihoods": logs + random.choice([0, -1e6]), "lengths": lengths}


def test_what_the_shared_scale_accepts_is_right(monkeypatch):
    handed_over, wide = [], LogSweeps.wide.func
    monkeypatch.setattr(LogSweeps, "wide", property(lambda s: handed_over.append(seed) or wide(s)))
    for seed in range(MODELS):
        hmm, given = barely_mixing(seed)
        truth = hmm.certified(**given)
        assert_allclose(hmm.log_likelihood(**given), truth.log_likelihood, rtol=1e-14, atol=1e-14)
        if np.isfinite(truth.log_likelihood).all():
            new = hmm.baum_welch(**given)
            pairs = [(getattr(new, name), part) for name, part in truth.update.arrays().items()]
            for found, right in [*pairs, (hmm.smooth(**given).gamma, truth.gamma)]:
                assert_allclose(found, right, 1e-13, 1e-13 * sys.float_info.min, err_msg=f"{seed}")
    assert MODELS / 5 < len(set(handed_over)) < MODELS * 4 / 5


def test_sequences_that_straddle_the_slabs_of_a_long_batch():
    hmm = HMM([0.3, 0.7], [[0.9, 0.1], [0.2, 0.8]], Gaussian([1.7e9, 1.7e9 + 3], [1, 2]))
    points, lengths = hmm.sample(17_000, seed=0).observations, [8191, 1, 1, 8300, 507]
    truth, posterior = hmm.certified(points, lengths=lengths), hmm.smooth(points, lengths=lengths)
    assert_allclose(posterior.log_likelihood, truth.log_likelihood, rtol=1e-15)
    assert_allclose(posterior.gamma, truth.gamma, rtol=1e-14)
    new = hmm.baum_welch(points, lengths=lengths)
    assert_allclose(new.transition, truth.update.transition, rtol=1e-14)
    assert_allclose(new.emission.covariances, truth.update.emission.covariances, rtol=1e-14)
