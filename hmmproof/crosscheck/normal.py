"""The normal distribution in SymPy, for the joint's Gaussian emissions.

Densities are irrational, and stand as fractions that are right to 60 digits.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
import sympy

from ..numeric import GaussianEntries
from ..numeric.arrays import Array

_DIGITS = 60


@cache
def _log_density(size: int) -> tuple[Any, list[Any], list[Any]]:
    """In a symbol for each entry of the point, the mean and the covariance; and its derivatives."""
    x, mean = (sympy.Matrix(sympy.symbols(f"{name}:{size}")) for name in "xm")
    covariance = sympy.Matrix(size, size, sympy.symbols(f"s:{size * size}"))
    distance = ((x - mean).T * covariance.adjugate() * (x - mean))[0] / covariance.det()
    log = -(distance + sympy.log(covariance.det()) + size * sympy.log(2 * sympy.pi)) / 2
    return log, [*x, *mean, *covariance], [log.diff(entry) for entry in (*mean, *covariance)]


def _matrix(gaussian: GaussianEntries, i: int) -> Array:
    own = gaussian.covariances[i]
    return np.asarray(
        own if np.ndim(own) == 2 else np.eye(gaussian.means.shape[1], dtype=object) * own
    )


def _like(gaussian: GaussianEntries, matrix: Array, divisor: int = 1) -> Any:
    """What one state's covariance has of a matrix: all, the diagonal, or the trace."""
    return [matrix.trace() / divisor, matrix.diagonal(), matrix][gaussian.covariances.ndim - 1]


@cache
def _evaluated(size: int, entries: tuple[Any, ...]) -> tuple[Fraction, Array]:
    log, symbols, derivatives = _log_density(size)
    numbers = dict(zip(symbols, map(sympy.Rational, entries), strict=True))
    density = sympy.Rational(sympy.exp(log.xreplace(numbers).evalf(_DIGITS + 10)).evalf(_DIGITS))
    return Fraction(density), np.array([Fraction(d.xreplace(numbers)) for d in derivatives])


def _at(gaussian: GaussianEntries, i: int, point: Any) -> tuple[Fraction, Array]:
    """The density, and the derivatives of its logarithm."""
    return _evaluated(len(point), (*point, *gaussian.means[i], *_matrix(gaussian, i).flat))


def densities(gaussian: GaussianEntries, points: Sequence[Any]) -> Array:
    """[i, t], with 1 for a missing point."""
    states = range(len(gaussian.means))
    return np.array(
        [[_at(gaussian, i, x)[0] if x else Fraction(1) for x in points] for i in states]
    )


def gradient(gaussian: GaussianEntries, points: Sequence[Any], by_log: Array) -> GaussianEntries:
    """By the chain rule, from the derivative [t, i] by each log-density."""
    (n, size), by_mean, by_covariance = gaussian.means.shape, [], []
    for i in range(n):
        terms = (by_log[t, i] * _at(gaussian, i, x)[1] for t, x in enumerate(points) if x)
        sums = sum(terms, np.full(size + size * size, Fraction(0)))
        by_mean.append(sums[:size])
        by_covariance.append(_like(gaussian, sums[size:].reshape(size, size)))
    return GaussianEntries(np.array(by_mean), np.array(by_covariance))


def update(gaussian: GaussianEntries, points: Sequence[Any], weights: Array) -> GaussianEntries:
    """In fractions, E[x x'] - mean mean' loses nothing, and it is not what the engines compute."""
    means, covariances = gaussian.means.copy(), gaussian.covariances.copy()
    seen = np.array([x for x in points if x])
    for i, own in enumerate(weights[[x is not None for x in points]].T):
        if own.any():
            means[i] = own @ seen / own.sum()
            spread = (seen.T * own) @ seen / own.sum() - np.outer(means[i], means[i])
            covariances[i] = _like(gaussian, spread, divisor=len(spread))
    return GaussianEntries(means, covariances)


def collapsed(gaussian: GaussianEntries) -> bool:
    """Whether some covariance is singular or nearly so, which `HMM.baum_welch` may refuse."""
    matrices = (_matrix(gaussian, i).astype(float) for i in range(len(gaussian.means)))
    extremes = (np.linalg.eigvalsh(matrix)[[0, -1]] for matrix in matrices)
    return any(least <= max(1e-12 * most, 1e-250) for least, most in extremes)
