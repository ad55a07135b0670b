"""A test for samplers, which a right one fails less than once in 1e9 cases.

By Chernoff's bound, an event of probability p shows in a share q of n independent draws, or in one
farther from p, with probability at most exp(-n KL(q, p)). The bounds of all events are added, on
both sides, so the rate holds with no approximation. See proofs/paths.md.
"""

import math
from collections.abc import Iterator

import numpy as np

from .problem import Array, log

FALSE_ALARMS = 1e-9


def beyond_chance(
    counts: Array, draws: int, chances: Array, log_events: float, slack: float = 1e-12
) -> Array:
    """Which counts are too far from their chances, themselves known to within `slack` relative."""
    shares = counts / draws
    nearest = np.minimum(np.clip(shares, chances * (1 - slack), chances * (1 + slack)), 1)
    with np.errstate(invalid="ignore"):
        hits = np.where(shares > 0, shares * (log(shares) - log(nearest)), 0)
        misses = np.where(shares < 1, (1 - shares) * (log(1 - shares) - log(1 - nearest)), 0)
    return np.asarray(draws * (hits + misses) > math.log(2 / FALSE_ALARMS) + log_events)


def faults(draws: Array, gamma: Array, xi: Array, sources: Array, slack: float) -> Iterator[str]:
    """States, moves and whole paths whose frequency is wrong. `sources` is the step of each xi."""
    (count, steps), n = draws.shape, gamma.shape[1]

    def wrong(counts: Array, chances: Array, log_events: float, slack: float) -> Array:
        return np.argwhere(beyond_chance(counts, count, chances, math.log(3) + log_events, slack))

    def told(event: str, times: int, chance: float) -> str:
        return (
            f"draws have {event} {times:,} times in {count:,}, but its probability is {chance:.3g}"
        )

    states = _tally(draws, n)
    for t, i in wrong(states, gamma, math.log(gamma.size), slack):
        yield told(f"state {i} at step {t}", states[t, i], gamma[t, i])

    before, after = draws[:, sources], draws[:, sources + 1]
    moves = _tally(before * n + after, n * n).reshape(-1, n, n)
    for k, i, j in wrong(moves, xi, math.log(max(xi.size, 1)), slack):
        yield told(f"the move from {i} at step {sources[k]} to {j}", moves[k, i, j], xi[k, i, j])

    # Given the observations, the states are a Markov chain.
    paths, times = np.unique(draws, axis=0, return_counts=True)
    factors = gamma[np.arange(steps), paths]
    with np.errstate(invalid="ignore"):
        pairs = xi[np.arange(len(sources)), paths[:, sources], paths[:, sources + 1]]
        factors[:, sources + 1] = np.where(pairs > 0, pairs / factors[:, sources], 0)
    chances = np.maximum(factors.prod(1), 1e-300)  # a long path's own underflows
    for (k,) in wrong(times, chances, steps * math.log(n), slack * steps):
        yield told(f"the path {paths[k].tolist()!s:.200}", times[k], chances[k])


def _tally(values: Array, size: int) -> Array:
    """[column, value]: how many rows have it."""
    columns = values.shape[1]
    places = values + size * np.arange(columns)
    return np.bincount(places.ravel(), minlength=columns * size).reshape(columns, size)
