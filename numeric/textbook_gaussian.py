"""A Gaussian's densities, update and derivatives on balls, as proofs/gaussian.md writes them."""

import math
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from .arrays import Array
from .gaussian import GaussianEntries

_SPARE_BITS = 64  # for the condition number, and for a distance of ordinary size


def _rationals(values: Array) -> Array:
    return np.asarray(np.frompyfunc(lambda x: fmpq(*x.as_integer_ratio()), 1, 1)(values))


def _balls(values: Array) -> Array:
    return np.asarray(np.frompyfunc(arb, 1, 1)(values))


def _product(first: Array, second: Array) -> Array:
    """first @ second, in FLINT."""
    left, right = (arb_mat(len(x), x.shape[1], x.ravel().tolist()) for x in (first, second))
    entries = (left * right).entries()
    return np.array(entries, object).reshape(len(first), second.shape[1])


class TextbookGaussian:
    """It works at the precision that is current, which must be the same on every call."""

    def __init__(self, given: GaussianEntries, points: Array) -> None:
        self.given, self.seen = given, ~np.isnan(points[:, 0].astype(np.float64))
        self.points = _rationals(points[self.seen])
        self.means, self.covariances = map(_rationals, given.laid_out())
        self.full = self.covariances.shape[2] > 1
        self.inverses, self.determinants = zip(*map(self._inverse, self.covariances), strict=True)
        self.densities = np.full((len(points), len(self.means)), arb(1))
        for i in range(len(self.means)):
            self.densities[self.seen, i] = self._densities(i)

    def _inverse(self, covariance: Array) -> tuple[Array, Any]:
        """Exactly, and the determinant."""
        if not self.full:
            return 1 / covariance, math.prod(covariance.flat)
        matrix = fmpq_mat(covariance.tolist())
        return np.array(matrix.inv().tolist(), object), matrix.det()

    def _deviations(self, i: int) -> tuple[Array, Array]:
        """[t, d]: x - mean, and the inverse covariance times that."""
        deviations, inverse = _balls(self.points - self.means[i]), _balls(self.inverses[i])
        return deviations, _product(deviations, inverse) if self.full else deviations * inverse.T

    def _densities(self, i: int) -> list[arb]:
        # An exponential has as many right bits as its argument has after the point.
        whole_bits, precision = 0, ctx.prec + _SPARE_BITS
        while True:
            with ctx.workprec(precision + whole_bits):
                distances = np.multiply(*self._deviations(i)).sum(1)
                needed = max(
                    (int(x.upper().ceil().unique_fmpz()).bit_length() for x in distances), default=0
                )
                if needed <= whole_bits + _SPARE_BITS // 2:
                    scale = ((2 * arb.pi()) ** self.means.shape[1] * self.determinants[i]).rsqrt()
                    return [(-distance / 2).exp() * scale for distance in distances]
            whole_bits = needed

    def _squares(self, weights: Array, rows: Array) -> Array:
        """The weighted sum of each row's outer product, or the diagonal of that as a column."""
        weighted = weights[:, None] * rows
        return _product(weighted.T, rows) if self.full else (weighted * rows).sum(0)[:, None]

    def update(self, gamma: Array) -> GaussianEntries:
        means, covariances = _balls(self.means), _balls(self.covariances)
        points = _balls(self.points)
        for i, weights in enumerate(gamma[self.seen].T):
            if (weight := weights.sum()) > 0:
                means[i] = (weights / weight) @ points
                covariances[i] = self._squares(weights / weight, points - means[i])
        return self.given.shaped(means, covariances, average=True)

    def gradient(self, gamma: Array) -> GaussianEntries:
        by_mean: Any = np.full(self.means.shape, arb(0))
        by_covariance: Any = np.full(self.covariances.shape, arb(0))
        for i, weights in enumerate(gamma[self.seen].T if self.seen.any() else ()):
            pulls = self._deviations(i)[1]
            by_mean[i] = weights @ pulls
            by_covariance[i] = (
                self._squares(weights, pulls) - self.inverses[i] * weights.sum()
            ) / 2
        return self.given.shaped(by_mean, by_covariance, average=False)
