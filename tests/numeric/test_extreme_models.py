"""The kernels against the certified values. EXTREME_MODELS=3000 gives the long run."""

import os
import sys

import numpy as np
import pytest

from hmmproof import HMM

MODELS = int(os.environ.get("EXTREME_MODELS", 120))


def extreme(seed):
    """Zeros, entries down to the subnormal, every variant, and runs of evidence that turn round."""
    random = np.random.default_rng(seed)
    n, m = (
        random.choice([1, 2, 2, 2, 3, 4, 5, 9, 17], p=[0.03, *[0.15] * 6, 0.05, 0.02]),
        random.integers(1, 5),
    )
    depth, sparsity = random.choice([1, 10, 100, 323]), random.choice([0, 0.2, 0.6])
    lengths = random.integers(
        1, random.choice([8, 40, 400]) // (1 + n // 5) + 1, random.choice([1, 1, 3])
    )

    def rows(*shape):
        values = 10.0 ** -(depth * random.random(shape) ** 2) * (random.random(shape) >= sparsity)
        np.put_along_axis(values, random.integers(shape[-1], size=(*shape[:-1], 1)), 1.0, -1)
        return values / values.sum(-1, keepdims=True)

    transition, end = rows(lengths.max() - 1, n, n) if random.random() < 0.15 else rows(n, n), None
    if random.random() < 0.25:  # left to right
        transition = np.triu(transition) + 0.25 * np.eye(n)
        transition /= transition.sum(-1, keepdims=True)
    if random.random() < 0.2:
        staying, end = rows(n, 2).T
        transition = transition * staying[:, None]
    steps, form = lengths.sum(), random.random()
    symbols = np.repeat(random.integers(m, size=steps), random.integers(1, 60))[:steps]
    if form < 0.1:
        given = {"likelihoods": rows(steps, n) * 10.0 ** random.uniform(-100, 300, (steps, 1))}
    elif form < 0.25:
        logs = random.normal(size=(steps, n)) * 10.0 ** random.choice([0, 2, 3, 9, 13])
        given = {"log_likelihoods": np.where(rows(steps, n) > 0, logs, -np.inf)}
    else:
        given = {"observations": np.ma.array(symbols, mask=random.random(steps) < form - 0.8)}
    return HMM(rows(n), transition, rows(n, m), end), given | {"lengths": lengths}


def error(values, truth, least=sys.float_info.min):
    values, truth = np.asarray(values), np.asarray(truth)
    assert values.shape == truth.shape
    differ = values != truth
    errors = abs(values[differ] - truth[differ]) / np.maximum(abs(truth[differ]), least)
    return np.nan_to_num(errors, nan=np.inf).max(initial=0)


def errors(hmm, given):
    truth = hmm.certified(**given)
    yield "log_likelihood", error(hmm.log_likelihood(**given), truth.log_likelihood, 1)
    yield "log_alpha", error(hmm.forward(**given), truth.log_alpha, 1)
    yield "log_beta", error(hmm.backward(**given), truth.log_beta, 1)
    if np.isinf(truth.log_likelihood).any():
        with pytest.raises(ValueError, match="impossible") as found:
            hmm.smooth(**given)
        with pytest.raises(ValueError, match=str(found.value)):
            _ = truth.gamma
        return
    posterior, best = hmm.smooth(**given), hmm.viterbi(**given)
    for name in "gamma", "xi", "xi_sum":
        yield name, error(getattr(posterior, name), getattr(truth, name))
    yield "filtered", error(hmm.filter(**given), truth.filtered)
    yield "viterbi", error(best.log_probability, truth.path_log_probability, 1)
    yield "path", error(score(hmm, given, best.path), truth.path_log_probability, 1)
    for found, expected in zip(hmm.best_paths(k=3, **given), truth.best_paths(3), strict=True):
        yield "best_paths", error(found.log_probability, expected.log_probability, 1)
    for found, expected in zip(hmm.gradient(**given), truth.gradient, strict=True):
        if expected is not None:
            yield "gradient", error(found, expected)
    new = hmm.baum_welch(**given)
    for name, part in truth.update._asdict().items():
        if part is not None:
            yield "update", error(getattr(new, name), part)


def score(hmm, given, path):
    """The log-probability of a path: the likelihood, once every other state is ruled out."""
    name = "log_likelihoods" if "log_likelihoods" in given else "likelihoods"
    matrix = given.get(name)
    if matrix is None:
        symbols = given["observations"]
        matrix = np.where(symbols.mask[:, None], 1, hmm.emission.T[symbols.data])
    others = np.arange(len(hmm.initial)) != path[:, None]
    matrix = np.where(others, -np.inf if name == "log_likelihoods" else 0, matrix)
    return hmm.certified(**{name: matrix}, lengths=given["lengths"]).log_likelihood


def test_extreme_models_agree_with_the_certified_values():
    worst, possible = {}, 0
    for seed in range(MODELS):
        for name, value in errors(*extreme(seed)):
            assert value <= 1e-13, f"{name} is off by {value:.1e} with seed {seed}"
            worst[name] = max(worst.get(name, 0), value)
            possible += name == "gamma"
    print(f"\n{possible} of {MODELS} possible; worst:", {k: f"{v:.1e}" for k, v in worst.items()})
    assert MODELS / 2 < possible < MODELS


def test_a_long_sequence_loses_no_digits():
    hmm = HMM([0.2, 0.8], [[0.9, 0.1], [0.3, 0.7]], [[0.6, 0.3, 0.1], [0.2, 0.3, 0.5]])
    observations = hmm.sample(100_000, seed=0).observations
    posterior, truth = hmm.smooth(observations), hmm.certified(observations)
    assert abs(posterior.gamma - truth.gamma).max() <= 1e-15
    assert abs(posterior.log_likelihood - truth.log_likelihood) <= 2 * np.spacing(
        -truth.log_likelihood
    )
