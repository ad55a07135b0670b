"""Gaussian emissions: their parameters, checked, and what Baum-Welch and gradients make of them."""

import sys
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array, Floats, sealed
from .densities import scales, whitening
from .entries import read_numbers, require, rounding, shape_of
from .moments import Moments, outer
from .wide import Wide

LARGEST = 1e150  # of a mean or an observation, so that its square is a double

# Rounding moves a correlation by some 1e-16, so a matrix whose inverse is larger than this cannot
# be told from a singular one.
_LARGEST_INVERSE = 1e14

# A point whose weight is too small for a double adds less than this times its squared distance.
_COLLAPSED = 1e-280


class GaussianEntries(NamedTuple):
    """A number for each entry of a Gaussian, unchecked: derivatives, for instance."""

    means: Array
    covariances: Array

    def laid_out(self) -> "GaussianEntries":
        """Means as N x D, and covariances as N x D x D, or N x D x 1 for their diagonals."""
        means = self.means.reshape(len(self.means), -1)
        if self.covariances.ndim == 3:
            return GaussianEntries(means, self.covariances)
        diagonals = np.broadcast_to(self.covariances.reshape(len(means), -1), means.shape)
        return GaussianEntries(means, diagonals[..., None])

    def shaped(self, means: Array, covariances: Array, average: bool) -> "GaussianEntries":
        """The reverse. A variance that all dimensions share gets their average, or their sum."""
        if self.covariances.ndim == 1:
            covariances = covariances.sum(1) / (means.shape[1] if average else 1)
        return GaussianEntries(
            means.reshape(self.means.shape), covariances.reshape(self.covariances.shape)
        )


class Gaussian:
    """A normal distribution for each of N states, to give to `HMM` as its emission.

    `means` is N, or N x D. `covariances` is N (one variance for all dimensions), N x D (diagonals)
    or N x D x D. They are variances, not standard deviations.

    >>> Gaussian([0, 10], [1, 4]).covariances
    array([1., 4.])
    """

    def __init__(self, means: Any, covariances: Any) -> None:
        self._given = _read(means, covariances)
        self._doubles = GaussianEntries(*(sealed(x.astype(np.float64)) for x in self._given))
        self._whitening = whitening(*self._doubles.laid_out())
        if self.is_full:
            self._require_positive_definite()

    @property
    def means(self) -> Floats:
        return self._doubles.means

    @property
    def covariances(self) -> Floats:
        return self._doubles.covariances

    @property
    def dimensions(self) -> int:
        return int(self._whitening.means.shape[1])

    @property
    def is_full(self) -> bool:
        """Whether dimensions may be correlated."""
        return self.covariances.ndim == 3 and self.dimensions > 1

    def __repr__(self) -> str:
        return f"Gaussian(means={self.means!r}, covariances={self.covariances!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Gaussian, tuple(self._given)

    def _scaled_inverse_root(self) -> tuple[Floats, Array]:
        """With column d times 2**shift[i, d], which brings its entries near 1; and that shift."""
        root = self._whitening.inverse_root[..., 0]
        shift = scales(_diagonals(self._doubles.laid_out().covariances))
        return np.ldexp(root, shift[:, None, :] if self.is_full else shift[..., None]), shift

    def _require_positive_definite(self) -> None:
        root = self._whitening.inverse_root[..., 0]
        with np.errstate(all="ignore"):
            size = ((root * np.sqrt(_diagonals(self.covariances))[:, None, :]) ** 2).sum((1, 2))
        if not (valid := size <= _LARGEST_INVERSE).all():  # the trace of the inverse correlation
            state = valid.argmin()
            raise ValueError(
                f"covariances[{state}], of state {state}, is singular or not positive definite: "
                "some direction has no variance beyond rounding"
            )


def reestimated(old: Gaussian, moments: Moments, points: Floats) -> Gaussian:
    """The weighted means and covariances. A state with no weight keeps its own."""
    new = old._doubles.shaped(moments.centre + moments.shift, moments.covariance, average=True)
    seen = moments.weight.mantissa > 0
    variances = _diagonals(new.laid_out().covariances)
    if variances[seen].min(initial=np.inf) < _COLLAPSED * _extent(points, None) ** 2:  # quick
        extent = _extent(points, 0) if new.covariances.ndim > 1 else _extent(points, 0).max()
        new.covariances[seen & (variances < _COLLAPSED * extent**2).any(1)] = 0
    return after_update(
        GaussianEntries(
            *(np.where(seen, a.T, b.T).T for a, b in zip(new, old._doubles, strict=True))
        )
    )


def after_update(new: GaussianEntries) -> Gaussian:
    """Checked, with errors that speak of the data and not of the caller's arguments."""
    advice = "with no prior and no floor, give it more distinct points, or use fewer states"
    variances = _diagonals(new.laid_out().covariances)
    if (collapsed := (variances < sys.float_info.min).any(1)).any():
        state = collapsed.argmax()
        raise ValueError(f"after Baum-Welch, state {state} has collapsed to no variance; {advice}")
    try:
        return Gaussian(*new)
    except ValueError as error:
        raise ValueError(f"after Baum-Welch, {error}; {advice}") from None


def derivatives(gaussian: Gaussian, moments: Moments) -> GaussianEntries:
    """Of the log-likelihood, taking each entry of a covariance as free. See proofs/gaussian.md."""
    full, (root, shift) = gaussian.is_full, gaussian._scaled_inverse_root()
    apply = np.matmul if full else np.multiply
    turned = root.swapaxes(1, 2) if full else root
    shifts = shift[..., None] + (shift[:, None, :] if full else shift[..., None])

    white = apply(root, np.ldexp(moments.about(gaussian._whitening.means), -shift)[..., None])
    spread = apply(apply(root, np.ldexp(moments.covariance, -shifts)), turned)
    excess = spread + outer(white[..., 0], full) - (np.eye(gaussian.dimensions) if full else 1)
    by_covariance = apply(apply(turned, excess), root) / 2
    if full:
        by_covariance = (by_covariance + by_covariance.swapaxes(1, 2)) / 2

    weight = moments.weight.reshape(-1, 1, 1)
    by_mean = Wide.of(apply(turned, white), -shift[..., None]).times(weight).floats()
    if gaussian.covariances.ndim == 1:  # summed while they cannot overflow
        by_covariance, shifts = by_covariance.sum(1, keepdims=True), shifts[:, :1]
    by_covariance = Wide.of(by_covariance, -shifts).times(weight).floats()
    return gaussian._doubles.shaped(by_mean, by_covariance, average=False)


def draw_points(gaussian: Gaussian, states: Array, random: np.random.Generator) -> Floats:
    points = random.standard_normal((len(states), gaussian.dimensions))
    root, shift = gaussian._scaled_inverse_root()
    for i in range(len(root)):
        own = points[states == i]
        own = np.linalg.solve(root[i], own.T).T if gaussian.is_full else own / root[i, :, 0]
        points[states == i] = gaussian._whitening.means[i] + np.ldexp(own, shift[i])
    return points.reshape(len(states), *gaussian.means.shape[1:])


def _diagonals(covariances: Array) -> Array:
    return covariances.diagonal(0, 1, 2) if covariances.shape[2] > 1 else covariances[..., 0]


def _extent(points: Floats, axis: int | None) -> Any:
    return np.fmax.reduce(points, axis) - np.fmin.reduce(points, axis)


def _read(means: Any, covariances: Any) -> GaussianEntries:
    slack = rounding("covariances", covariances)
    means, covariances = read_numbers("means", means), read_numbers("covariances", covariances)
    if means.ndim not in (1, 2) or not means.size:
        raise ValueError(f"means must have a number, or a row, for each state; {shape_of(means)}")
    n, size = len(means), means.size // len(means)
    if covariances.shape not in ((n,), (n, size), (n, size, size)):
        raise ValueError(
            f"covariances must be {n} variances, {n} x {size} diagonals, or {n} x {size} x {size}, "
            f"as means has {n} states of dimension {size}; {shape_of(covariances)}"
        )
    doubles = means.astype(np.float64)
    require("means", doubles, abs(doubles) <= LARGEST, f"but may be at most {LARGEST:g} in size")
    doubles = covariances.astype(np.float64)
    require("covariances", doubles, np.isfinite(doubles), "but must be finite")
    is_variance = np.eye(size, dtype=bool) if doubles.ndim == 3 else np.True_
    if not (valid := (doubles >= sys.float_info.min) | ~is_variance).all():
        complaint = f"but a variance of state {np.argwhere(~valid)[0][0]} must be above 0"
        require("covariances", doubles, valid, f"{complaint} (at least {sys.float_info.min:.1e})")
    if doubles.ndim == 3:
        deviations = np.sqrt(doubles.diagonal(0, 1, 2))
        even = abs(doubles / 2 - doubles.swapaxes(1, 2) / 2) <= outer(deviations, True, slack / 2)
        require("covariances", doubles, even, "but its mirror image is not: it must be symmetric")
        covariances = np.where(np.tri(size, dtype=bool), covariances, covariances.swapaxes(1, 2))
    return GaussianEntries(sealed(means), sealed(covariances))
