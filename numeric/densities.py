"""Gaussian log-densities, to about 32 digits.

A posterior depends on differences of log-densities, which may be near 1 while each is near 1e16.
So they are computed in pairs of doubles throughout, from a factor of the covariance that is as
precise. Derived in proofs/gaussian.md.
"""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Integers, frozen
from .doubled import Doubled, exact_sum, plus, plus_small_product, product, square
from .jit import inline, kernel
from .lanes import WIDTH, aligned_zeros, load, repeat, sizes, store, where_above
from .turning import turn

CHUNK = 64  # steps that are turned at once, so that lanes run along time

_LOG_TWO = 0.6931471805599453, 2.3190468138462996e-17
_LOG_ROOT_TWO_PI = 0.9189385332046728, -3.8782941580672414e-17


class Whitening(NamedTuple):
    """log density = peak - |inverse_root @ (x - mean)|**2 / 2. A last axis of 2 is high and low."""

    means: Floats  # [i, d]
    inverse_root: Floats  # [i, d, e, 2], lower triangular; a diagonal one is [i, d, 1, 2]
    peak: Floats  # [i, 2]
    reach: Floats  # [i, e]: the largest size in each column of inverse_root


def scales(variances: Floats) -> Integers:
    """The exponents of powers of two near the standard deviations."""
    return np.asarray(np.frexp(variances)[1] // 2, np.int64)


def whitening(means: Floats, covariances: Floats) -> Whitening:
    """`covariances` is [i, d, e], or [i, d, 1] for diagonals. An indefinite one gives NaN."""
    (n, size), full = means.shape, covariances.shape[2] > 1
    matrices = covariances if full else covariances.reshape(-1, 1, 1)
    # Near 1, the low parts cannot underflow.
    shift = scales(matrices.diagonal(0, 1, 2))
    work, inverse = np.zeros((2, *matrices.shape, 2))
    with np.errstate(all="ignore"):
        work[..., 0] = np.ldexp(matrices, -shift[:, :, None] - shift[:, None, :])
        _invert_roots(work, inverse)
        inverse = np.ldexp(inverse, -shift[:, None, :, None])
    diagonal = inverse.diagonal(0, 1, 2).swapaxes(1, 2).reshape(n, size, 2)
    _peaks(np.array(diagonal, order="C"), peak := np.empty((n, 2)))
    reach = abs(inverse[..., 0]).max(1).reshape(n, size)
    parts = means, inverse.reshape(n, size, -1, 2), peak, reach
    return Whitening(*(frozen(part, np.float64) for part in parts))


def log_densities(gaussian: Whitening, points: Floats, high: Floats, low: Floats) -> None:
    """Fill [i, t], in rows padded to whole lanes. Missing points get 0, and overflow gives NaN."""
    size = points.shape[1]
    _log_densities(
        gaussian, points, high, low, aligned_zeros(size, CHUNK), aligned_zeros(size, 2 * WIDTH)
    )


@kernel
def _invert_roots(matrices: Floats, inverses: Floats) -> None:
    """Cholesky's elimination, which turns the identity into the inverse of the lower factor."""
    size = matrices.shape[1]
    for i in range(len(matrices)):
        matrix, inverse = matrices[i], inverses[i]
        for d in range(size):
            inverse[d, d, 0] = 1.0
        for d in range(size):
            factor = _inverse_square_root(_get(matrix, d, d))
            for e in range(d + 1):
                _put(inverse, d, e, product(_get(inverse, d, e), factor))
            for row in range(d + 1, size):
                _put(matrix, row, d, product(_get(matrix, row, d), factor))
                less = -matrix[row, d, 0], -matrix[row, d, 1]
                for e in range(d + 1):
                    change = product(less, _get(inverse, d, e))
                    _put(inverse, row, e, plus(_get(inverse, row, e), change))
                for e in range(d + 1, row + 1):
                    change = product(less, _get(matrix, e, d))
                    _put(matrix, row, e, plus(_get(matrix, row, e), change))


@inline
def _get(matrix: Floats, d: int, e: int) -> Doubled:
    return matrix[d, e, 0], matrix[d, e, 1]


@inline
def _put(matrix: Floats, d: int, e: int, value: Doubled) -> None:
    matrix[d, e, 0], matrix[d, e, 1] = exact_sum(value[0], value[1])


@inline
def _inverse_square_root(x: Doubled) -> Doubled:
    """From the double's, by the series of (1 - miss)**(-1/2)."""
    guess = 1 / math.sqrt(x[0]) if x[0] > 0 else math.nan
    high, low = product(x, square((guess, 0.0)))
    miss = (1 - high) - low
    return exact_sum(guess, guess * miss * (0.5 + 0.375 * miss))


@kernel
def _peaks(diagonals: Floats, peaks: Floats) -> None:
    """The log of an inverse root's determinant, over the root of 2 pi for each dimension."""
    size = diagonals.shape[1]
    for i in range(len(diagonals)):
        value, exponent = (1.0, 0.0), 0
        for d in range(size):
            high, low = exact_sum(*product(value, _get(diagonals, i, d)))
            high, shift = math.frexp(high)
            value, exponent = (high, math.ldexp(low, -shift)), exponent + shift
        rest = plus(
            product((float(exponent), 0.0), _LOG_TWO), product((-1.0 * size, 0.0), _LOG_ROOT_TWO_PI)
        )
        peaks[i, 0], peaks[i, 1] = exact_sum(*plus(_log(value), rest))


@inline
def _log(x: Doubled) -> Doubled:
    """For x near 1, to about 1e-26: sixteen roots bring it so near that a short series will do."""
    for _ in range(16):
        x = _inverse_square_root(x)
    u = x[0] - 1
    rest = x[1] / x[0] + u**3 * (1 / 3 - u * (1 / 4 - u / 5))
    high, low = plus((u, rest), product((u, 0.0), (-u / 2, 0.0)))
    return high * 2**16, low * 2**16


@kernel
def _log_densities(
    gaussian: Whitening, points: Floats, high: Floats, low: Floats, columns: Floats, spare: Floats
) -> None:
    zero, infinity = repeat(0.0), repeat(math.inf)
    for first in range(0, len(points), CHUNK):
        turn(points[first : first + CHUNK], columns)
        for i in range(len(gaussian.means)):
            peak, means, root = (
                _repeated(gaussian.peak, i),
                gaussian.means[i],
                gaussian.inverse_root[i],
            )
            for t in range(0, min(CHUNK, len(points) - first), WIDTH):
                if root.shape[1] > 1:
                    distance = _full_distance(means, root, gaussian.reach[i], columns, t, spare)
                else:
                    distance = _diagonal_distance(means, root, columns, t)
                log = exact_sum(*plus(peak, (distance[0] * -0.5, distance[1] * -0.5)))
                store(high[i], first + t, where_above(infinity, load(columns, t), log[0], zero))
                store(low[i], first + t, where_above(infinity, load(columns, t), log[1], zero))


@inline
def _diagonal_distance(means: Floats, root: Floats, columns: Floats, t: int) -> Doubled:
    distance = repeat(0.0), repeat(0.0)
    for d in range(len(means)):
        deviation = exact_sum(load(columns, d * CHUNK + t), repeat(-means[d]))
        term = square(product(deviation, _repeated(root[d], 0)))
        distance = plus(distance, term) if d else term
    return distance


@inline
def _full_distance(
    means: Floats, root: Floats, reach: Floats, columns: Floats, t: int, deviations: Floats
) -> Doubled:
    """Each row's sum starts from a bias that exceeds its terms, which makes them cheap to add."""
    distance, bias = (repeat(0.0), repeat(0.0)), repeat(0.0)
    for d in range(len(means)):
        deviation = exact_sum(load(columns, d * CHUNK + t), repeat(-means[d]))
        store(deviations, 2 * d * WIDTH, deviation[0])
        store(deviations, (2 * d + 1) * WIDTH, deviation[1])
        bias = bias + sizes(deviation[0]) * (4 * reach[d])
    for d in range(len(means) - 1, -1, -2):  # two rows at once, so neither waits for its last sum
        white = other = bias, repeat(0.0)
        row, above = root[d], root[max(d - 1, 0)]
        for e in range(d + 1):
            deviation = load(deviations, 2 * e * WIDTH), load(deviations, (2 * e + 1) * WIDTH)
            white = plus_small_product(white, deviation, _repeated(row, e))
            other = plus_small_product(other, deviation, _repeated(above, e))
        distance = plus(distance, square((white[0] - bias, white[1])))
        if d:
            distance = plus(distance, square((other[0] - bias, other[1])))
    return distance


@inline
def _repeated(pairs: Floats, k: int) -> Doubled:
    return repeat(pairs[np.uint64(k), 0]), repeat(pairs[np.uint64(k), 1])
