"""Each state's mean and covariance of the points, weighted by gamma. Derived in proofs/gaussian.md.

Deviations are taken from a centre, which moves until it is near the mean by the measure of the
spread. It gets there, because no point is nearer to the mean than the mean's own double. So a
variance loses at most two bits to cancellation, however large the offset or small the spread.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Integers
from .densities import CHUNK, Whitening
from .doubled import exact_sum
from .jit import inline, kernel
from .lanes import WIDTH, aligned_zeros, load, repeat, store, total, where_above
from .turning import turn
from .wide import ZERO, Wide

_MOST_MOVES = 64  # each gains some 50 bits, and doubles span 2100


class Moments(NamedTuple):
    weight: Wide  # [i]: the sum of gamma over the points that are not missing
    centre: Floats  # [i, d]
    shift: Floats  # [i, d] = mean - centre
    covariance: Floats  # [i, d, e] about the mean; its diagonal alone is [i, d, 1]

    def about(self, origin: Floats) -> Floats:
        """mean - origin"""
        return (self.centre - origin) + self.shift


def outer(deviations: Floats, full: bool, weights: Floats | float = 1.0) -> Floats:
    """Weighted products of the entries on the last axis, laid out as `Moments.covariance`."""
    column = deviations[..., None]
    return (weights * column) * (column.swapaxes(-1, -2) if full else column)


def moments(points: Floats, weights: Wide, gaussian: Whitening) -> Moments:
    """`weights` has mantissas [t, i], and one exponent for each i."""
    centre, full = gaussian.means.copy(), gaussian.inverse_root.shape[2] > 1
    n, size = centre.shape
    spare = aligned_zeros(n, CHUNK), *aligned_zeros(2, size, CHUNK), aligned_zeros(CHUNK)
    for _ in range(_MOST_MOVES):
        weight, sums = np.zeros((n, 2)), np.zeros((n, size, 1 + (size if full else 1), 2))
        _add_up(points, weights.mantissa, centre, weight, sums, *spare)
        weight = weight.sum(-1)
        averages = sums.sum(-1) / np.where(weight > 0, weight, 1)[:, None, None]
        shift, squares = averages[..., 0], averages[..., 1:]
        off = shift**2 > 0.75 * (squares.diagonal(0, 1, 2) if full else squares[..., 0])
        if not off.any():
            break
        centre = centre + shift
    if full:
        squares = squares + np.tril(squares, -1).swapaxes(1, 2)
    return Moments(Wide.of(weight, weights.exponent), centre, shift, squares - outer(shift, full))


def weights_of(gamma: Wide, points: Floats) -> Wide:
    """Gamma on each state's largest exponent, written over its mantissas."""
    _level(points, gamma, top := np.full(gamma.mantissa.shape[1], ZERO))
    return Wide(gamma.mantissa, top)


def pooled(parts: Sequence[Moments]) -> Moments:
    """The covariance within the parts, plus that of their means."""
    if len(parts) == 1:
        return parts[0]
    weights = Wide.joined(part.weight.reshape(1, -1) for part in parts)
    weight = weights.sum(0)
    shares = weights.over(weight)[..., None]
    heaviest = shares[..., 0].argmax(0)
    centre = np.array([parts[p].centre[i] for i, p in enumerate(heaviest)])
    deviations = np.array([part.about(centre) for part in parts])
    shift = (shares * deviations).sum(0)
    between = outer(deviations - shift, parts[0].covariance.shape[2] > 1, shares[..., None])
    within = shares[..., None] * np.array([part.covariance for part in parts])
    return Moments(weight.reshape(-1), centre, shift, (within + between).sum(0))


@kernel
def _level(points: Floats, gamma: Wide, top: Integers) -> None:
    """A weight under 2**-1000 of its state's largest becomes 0, as do those of missing points."""
    for t in range(len(points)):
        for i in range(0 if math.isnan(points[t, 0]) else len(top)):
            top[i] = max(top[i], gamma.exponent[t, i])
    for t in range(len(points)):
        seen = not math.isnan(points[t, 0])
        for i in range(len(top)):
            behind = gamma.exponent[t, i] - top[i]
            factor: float = np.int64(max(behind + 1023, 0) << 52).view(np.float64)
            gamma.mantissa[t, i] *= factor if seen and behind > -1000 else 0.0


@kernel
def _add_up(
    points: Floats,
    weights: Floats,
    centres: Floats,
    weight: Floats,
    sums: Floats,
    turned: Floats,
    columns: Floats,
    deviations: Floats,
    weighted: Floats,
) -> None:
    """sums[i, d] gets the weighted deviation, then its square or its products with those before.

    Each chunk is summed apart, and added to a pair of doubles, so length costs no digits.
    """
    (n, size), full = centres.shape, sums.shape[2] > 2
    zero, infinity = repeat(0.0), repeat(math.inf)
    for first in range(0, len(points), CHUNK):
        turn(points[first : first + CHUNK], columns)
        turn(weights[first : first + CHUNK], turned)
        for t in range(0, CHUNK, WIDTH):
            point = load(columns, t)
            for j in range(t, turned.size, CHUNK):
                store(turned, j, where_above(infinity, point, load(turned, j), zero))
            for j in range(t, columns.size, CHUNK):
                store(columns, j, where_above(infinity, point, load(columns, j), zero))
        for i in range(n):
            _add(weight[i], _sum(turned[i]))
            for d in range(size):
                firsts = seconds = zero
                for t in range(0, CHUNK, WIDTH):
                    deviation = load(columns[d], t) - centres[i, d]
                    term = load(turned[i], t) * deviation
                    firsts, seconds = firsts + term, seconds + term * deviation
                    if full:
                        store(deviations[d], t, deviation)
                        store(weighted, t, term)
                _add(sums[i, d, 0], total(firsts))
                _add(sums[i, d, 1 + d if full else 1], total(seconds))
                for e in range(d if full else 0):
                    _add(sums[i, d, 1 + e], _dot(weighted, deviations[e]))


@inline
def _sum(row: Floats) -> float:
    sums = load(row, 0)
    for t in range(WIDTH, CHUNK, WIDTH):
        sums = sums + load(row, t)
    return total(sums)


@inline
def _dot(row: Floats, other: Floats) -> float:
    sums = load(row, 0) * load(other, 0)
    for t in range(WIDTH, CHUNK, WIDTH):
        sums = sums + load(row, t) * load(other, t)
    return total(sums)


@inline
def _add(pair: Floats, term: float) -> None:
    pair[0], lost = exact_sum(pair[0], term)
    pair[1] += lost
