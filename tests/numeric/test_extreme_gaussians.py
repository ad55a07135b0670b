"""Gaussian models against the certified values. EXTREME_MODELS=1000 gives the long run."""

import os
import sys
from collections import Counter

import numpy as np
import pytest

from hmmproof import HMM, Gaussian

MODELS = int(os.environ.get("EXTREME_MODELS", 40))
TINY = sys.float_info.min


def extreme(seed):
    """Large offsets, far outliers, tiny and mixed scales, zeros in the chain, and every variant."""
    random = np.random.default_rng(seed)
    n = random.choice([1, 2, 3, 4, 9], p=[0.05, 0.4, 0.3, 0.2, 0.05])
    size, form = random.choice([1, 1, 2, 3, 5]), random.choice(["shared", "diagonal", "full"])
    lengths = random.integers(1, random.choice([12, 40, 150]), random.choice([1, 1, 3]))
    steps = lengths.sum()

    def rows(*shape):
        values = 10.0 ** -(random.choice([1, 30, 300]) * random.random(shape) ** 2)
        values *= random.random(shape) >= random.choice([0, 0.3, 0.7])
        np.put_along_axis(values, random.integers(shape[-1], size=(*shape[:-1], 1)), 1.0, -1)
        return values / values.sum(-1, keepdims=True)

    transition, end = rows(lengths.max() - 1, n, n) if random.random() < 0.15 else rows(n, n), None
    if random.random() < 0.25:  # left to right
        transition = np.triu(transition) + 0.25 * np.eye(n)
        transition /= transition.sum(-1, keepdims=True)
    if random.random() < 0.2:
        end = random.uniform(0.01, 0.9, n)
        transition = transition * (1 - end[:, None])

    unit = 10.0 ** (random.choice([0, -6, -12, -100, 100]) * random.random(size) ** 0.2)
    unit = unit[0] if form == "shared" else unit
    offset = random.choice([0, 0, 1e3, 1.7e9, 1e13]) * random.normal(size=size)
    means = offset + random.choice([1e-8, 1, 6, 50]) * random.normal(size=(n, size))
    spread = 10.0 ** -(
        random.choice([0, 1, 5]) * random.random((n, 1 if form == "shared" else size))
    )
    roots = spread[..., None] * np.eye(size)
    if form == "full":
        turns = np.linalg.qr(random.normal(size=(n, size, size)))[0]
        roots = turns @ roots
    states = np.repeat(random.integers(n, size=steps), random.integers(1, 9))[:steps]
    points = means[states] + (roots[states] @ random.normal(size=(steps, size, 1)))[..., 0]
    for t in random.integers(steps, size=random.choice([0, 0, 1, 3])):
        points[t] += random.choice([40, 1e4, 1e8]) * spread.min() * random.normal(size=size)
    points[random.random(steps) < random.choice([0, 0, 0.2])] = np.nan

    roots = roots * np.reshape(unit, (-1, 1))
    covariances = roots @ roots.swapaxes(1, 2)
    diagonals = covariances.diagonal(0, 1, 2)
    covariances = {"shared": diagonals[:, 0], "diagonal": diagonals, "full": covariances}[form]
    hmm = HMM(rows(n), transition, Gaussian(means * unit, covariances), end)
    return hmm, {"observations": points * unit, "lengths": lengths}


def error(values, truth, least=TINY):
    values, truth = np.asarray(values), np.asarray(truth)
    assert values.shape == truth.shape
    with np.errstate(all="ignore"):
        errors = abs(values - truth) / np.maximum(abs(truth), np.maximum(least, TINY))
    return np.nan_to_num(np.where(values == truth, 0, errors), nan=np.inf).max(initial=0)


def matrices(gaussian):
    n, size = gaussian.means.shape
    if gaussian.covariances.ndim == 3:
        return gaussian.covariances
    return gaussian.covariances.reshape(n, -1, 1) * np.eye(size)


def like(covariances, full):
    if covariances.ndim == 3:
        return full
    return full.diagonal(0, 1, 2) if covariances.ndim == 2 else full.trace(0, 1, 2)


def gradient_errors(hmm, given, truth):
    """A signed sum is held to the sizes of its terms, which the condition number multiplies."""
    found, expected = hmm.gradient(**given), truth.gradient
    for name in {"initial", "transition", "end"} & set(expected.arrays()):
        yield "gradient", error(getattr(found, name), getattr(expected, name))

    covariances, seen = matrices(hmm.emission), ~np.isnan(given["observations"][:, 0])
    unit = np.sqrt(covariances.diagonal(0, 1, 2))
    inverse = abs(np.linalg.inv(covariances / unit[:, :, None] / unit[:, None, :]))
    deviations = abs(given["observations"][seen, None] - hmm.emission.means) / unit
    pulls, gamma = np.einsum("ide,tie->tid", inverse, deviations), truth.gamma[seen] + TINY
    by_mean = np.einsum("ti,tid->id", gamma, pulls) / unit
    squares = np.einsum("ti,tid,tie->ide", gamma, pulls, pulls)
    squares += gamma.sum(0)[:, None, None] * inverse
    with np.errstate(over="ignore"):
        by_covariance = like(
            hmm.emission.covariances, squares / unit[:, :, None] / unit[:, None, :]
        )
    found, expected = found.emission, expected.emission
    yield "gradient by means", error(found.means, expected.means, by_mean)
    yield "gradient by covariances", error(found.covariances, expected.covariances, by_covariance)


def update_errors(hmm, given, truth):
    """A mean is held to at least its standard deviation, and a covariance to the two's product."""
    expected = truth.unchecked_update
    unit = np.sqrt(matrices(expected.emission).diagonal(0, 1, 2))
    try:
        new = hmm.baum_welch(**given)
    except ValueError as refusal:
        state = int(str(refusal).split("state ")[1].split()[0].strip(","))
        if "collapsed" in str(refusal):
            extent = np.nanmax(given["observations"], 0) - np.nanmin(given["observations"], 0)
            assert (unit[state] <= np.maximum(1e-140 * extent.max(), TINY**0.5)).any()
        else:
            correlation = matrices(expected.emission)[state] / np.outer(unit[state], unit[state])
            assert np.linalg.eigvalsh(correlation)[0] < 1e-13
        return
    for name in {"initial", "transition", "end"} & set(expected.arrays()):
        yield "update", error(getattr(new, name), getattr(expected, name))
    yield "means", error(new.emission.means, expected.emission.means, unit)
    least = unit[:, :, None] * unit[:, None, :] if new.emission.covariances.ndim == 3 else 0
    yield "covariances", error(new.emission.covariances, expected.emission.covariances, least)


def errors(hmm, given):
    truth, posterior = hmm.certified(**given), hmm.smooth(**given)
    for name in "log_likelihood", "log_alpha", "log_beta":
        yield name, error(getattr(posterior, name), getattr(truth, name), 1)
    for name in "gamma", "xi", "xi_sum":
        yield name, error(getattr(posterior, name), getattr(truth, name))
    yield "filtered", error(hmm.filter(**given), truth.filtered)
    yield "viterbi", error(hmm.viterbi(**given).log_probability, truth.path_log_probability, 1)
    for found, expected in zip(hmm.best_paths(k=3, **given), truth.best_paths(3), strict=True):
        yield "best_paths", error(found.log_probability, expected.log_probability, 1)
    yield from gradient_errors(hmm, given, truth)
    yield from update_errors(hmm, given, truth)


@pytest.mark.filterwarnings("error")
def test_extreme_gaussians_agree_with_the_certified_values():
    worst, counts, seed = {}, Counter(), -1
    while counts["gamma"] < MODELS:
        hmm, given = extreme(seed := seed + 1)
        if (posterior := hmm.smooth(**given)).log_alpha.size and "_far_apart" in vars(
            posterior._inference
        ):
            counts["left out"] += 1  # its results are the certified ones
            continue
        for name, value in errors(hmm, given):
            assert value <= 1e-12, f"{name} is off by {value:.1e} with seed {seed}"
            worst[name] = max(worst.get(name, 0), value)
            counts[name] += 1
    print(f"\n{counts['means']} of {MODELS} have an update; {counts['left out']} more left out")
    print("worst:", {name: f"{value:.1e}" for name, value in worst.items()})
    assert counts["means"] > MODELS / 3
