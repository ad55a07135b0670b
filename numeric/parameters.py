"""A model's numbers as the user gave them, checked. Only single precision is ever renormalised."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array, sealed
from .entries import place, read_numbers, require, rounding, shape_of
from .gaussian import Gaussian, GaussianEntries

SUM_TOLERANCE = 1e-12


class Parameters(NamedTuple):
    """Arrays of doubles, or of fractions; or a derivative for each entry. Rows are "from"."""

    initial: Array  # [i] = P(z_0 = i)
    transition: Array  # [i, j] = P(z_{t+1} = j | z_t = i), or [t, i, j] when it varies
    emission: Any  # [i, k] = P(o_t = k | z_t = i); or means and covariances; or None
    end: Array | None  # [i] = P(stop | z_t = i)

    @property
    def is_gaussian(self) -> bool:
        return isinstance(self.emission, Gaussian | GaussianEntries)

    def arrays(self) -> dict[str, Array]:
        """Those that it has, by name, with a Gaussian's two in place of `emission`."""
        emission = {"emission": self.emission}
        if self.is_gaussian:
            emission = {name: getattr(self.emission, name) for name in GaussianEntries._fields}
        parts = {
            "initial": self.initial,
            "transition": self.transition,
            **emission,
            "end": self.end,
        }
        return {name: part for name, part in parts.items() if part is not None}

    def map(self, function: Callable[[Array], Array]) -> "Parameters":
        """With the function of each array."""
        parts = {name: function(part) for name, part in self.arrays().items()}
        emission: Any = parts.get("emission")
        if self.is_gaussian:
            emission = GaussianEntries(parts["means"], parts["covariances"])
        return Parameters(parts["initial"], parts["transition"], emission, parts.get("end"))


def read_parameters(initial: Any, transition: Any, emission: Any, end: Any) -> Parameters:
    initial, slack = _probabilities("initial", initial)
    if initial.ndim != 1 or not initial.size:
        raise ValueError(f"initial must list one number for each state; {shape_of(initial)}")
    n = len(initial)
    initial = _rescaled(initial, _sums("initial", initial, slack))

    end_slack = 0.0
    if end is not None:
        end, end_slack = _probabilities("end", end)
        if end.shape != (n,):
            raise ValueError(f"end must list one number for each of {n} states; {shape_of(end)}")

    transition, slack = _probabilities("transition", transition)
    if transition.ndim > 3 or transition.shape[-2:] != (n, n):
        raise ValueError(
            f"transition must be {n} x {n}, as initial has {n} states, or a list of such matrices "
            f"with one for each move; {shape_of(transition)}"
        )
    sums = _sums("transition", transition, max(slack, end_slack), end)
    if end is None:
        transition = _rescaled(transition, sums)
    else:
        transition, end = _rescaled_with_end(transition, end, sums)
    return Parameters(initial, transition, _read_emission(emission, n), end)


def _read_emission(emission: Any, n: int) -> Array | Gaussian | None:
    if isinstance(emission, GaussianEntries):
        emission = Gaussian(*emission)
    if isinstance(emission, Gaussian) and len(emission.means) != n:
        raise ValueError(
            f"means must have one entry for each of {n} states; {shape_of(emission.means)}"
        )
    if emission is None or isinstance(emission, Gaussian):
        return emission
    emission, slack = _probabilities("emission", emission)
    if emission.ndim != 2 or len(emission) != n:
        turned = emission.ndim == 2 and emission.shape[1] == n
        raise ValueError(
            f"emission must have one row for each of {n} states; {shape_of(emission)}"
            + (", so it may be transposed" if turned else "")
        )
    return _rescaled(emission, _sums("emission", emission, slack))


def _probabilities(name: str, values: Any) -> tuple[Array, float]:
    """The entries, and how far from 1 their rounding may put the sum of a row."""
    array, slack = read_numbers(name, values), rounding(name, values)
    doubles = np.asarray(array, np.float64)
    require(name, doubles, (doubles >= 0) & (doubles <= 1 + slack), "which is no probability")
    return array, slack


def _sums(name: str, rows: Array, slack: float, end: Array | None = None) -> Array:
    rows = np.asarray(rows, np.float64)
    rest = 0.0 if end is None else np.asarray(end, np.float64)
    sums = np.asarray(rows.sum(-1) + rest)
    wrong = abs(sums - 1) > slack
    if not wrong.any():
        return sums
    index = tuple(np.argwhere(wrong)[0])
    with_end = "" if end is None else f" with end[{index[-1]}]"
    message = f"{place(name, index)}{with_end} sums to {sums[index]:.15g}, not 1"
    if rows.ndim > 1 and np.all(abs(rows.sum(-2) + rest - 1) <= slack):
        message += "; its columns do, so it may be transposed (each row is one state's)"
    elif abs(sums[index] - 1) < 0.02:
        message += "; if the numbers are rounded, give fractions such as '1/3'"
    raise ValueError(message)


def _rescaled(rows: Array, sums: Array) -> Array:
    """Rows over their sums, but as given where those are as near to 1 as doubles come."""
    off = (abs(sums - 1) > SUM_TOLERANCE)[..., None]
    return sealed(np.where(off, rows / sums[..., None], rows) if off.any() else rows)


def _rescaled_with_end(transition: Array, end: Array, sums: Array) -> tuple[Array, Array]:
    if sums.ndim == 1:
        return _rescaled(transition, sums), _rescaled(end[:, None], sums)[:, 0]
    # One end serves all the matrices, so it follows the one that is likeliest to stop.
    stops = np.asarray(end, np.float64)
    least = sums.min(0, initial=np.inf) if len(sums) else np.ones(len(end))
    end = _rescaled(end[:, None], least)[:, 0]
    room, taken = 1 - np.asarray(end, np.float64), sums - stops
    with np.errstate(all="ignore"):
        shares = np.where((abs(taken - room) > SUM_TOLERANCE) & (taken > 0), taken / room, 1)
    return _rescaled(transition, shares), end
