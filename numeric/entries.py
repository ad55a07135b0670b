"""Numbers in the forms that people hold them, read into arrays."""

import math
import sys
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np

from .arrays import Array

_DOUBLES_ROUNDING = 1e-12  # what a few thousand operations on doubles may leave


def as_array(name: str, values: Any) -> Array:
    """With the type of number that it came in. Sparse matrices are filled out."""
    try:
        return np.asarray(_dense(values))
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths") from None


def read_numbers(name: str, values: Any) -> Array:
    """An array of doubles or, if any entry is a string or a fraction, of exact numbers."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; only observations may be masked")
    array = as_array(name, values)
    if array.dtype.kind in "fiu":
        return array.astype(np.float64, copy=False)
    array = np.array(_dense(values), object)
    for index, value in np.ndenumerate(array):
        array[index] = _exact(place(name, index), value)
    return array


def rounding(name: str, values: Any) -> float:
    """The relative error that rounding explains in a sum along the last axis."""
    array = as_array(name, values)
    if array.dtype.kind != "f" or array.itemsize >= 8 or not array.ndim:
        return _DOUBLES_ROUNDING
    return float(np.finfo(array.dtype).eps) * (2 + math.sqrt(array.shape[-1]))


def is_missing(value: Any) -> bool:
    """None, NaN, or pandas' NA, which can be met only once pandas is loaded."""
    absent = value is None or value is getattr(sys.modules.get("pandas"), "NA", None)
    return absent or (isinstance(value, float | np.floating) and math.isnan(value))


def whole_number(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number, at least {least}, not {value!r:.40}")
    return int(value)


def require(name: str, values: Array, valid: Array, complaint: str) -> None:
    """Name the first entry that is not valid."""
    if not valid.all():
        index = tuple(np.argwhere(~valid)[0])
        raise ValueError(f"{place(name, index)} is {values[index]}, {complaint}")


def place(name: str, index: Any) -> str:
    return name + "".join(f"[{i}]" for i in index)


def shape_of(array: Array) -> str:
    return "its shape is " + " x ".join(map(str, array.shape)) if array.ndim else "it is no list"


def _dense(values: Any) -> Any:
    if isinstance(values, list | tuple) and values and hasattr(values[0], "toarray"):
        return [_dense(matrix) for matrix in values]
    return values.toarray() if hasattr(values, "toarray") else values


def _exact(where: str, value: Any) -> Fraction | float:
    shown = repr(value)[:40] if isinstance(value, str) else f"{value!s:.40}"
    try:
        if isinstance(value, str):
            value = Fraction(value.replace(" ", "")) if "/" in value else Decimal(value)
        if isinstance(value, np.floating):
            value = float(value)
        if isinstance(value, bool) or not isinstance(value, float | Decimal | Rational):
            raise TypeError
        nearest = float(value)
    except (ArithmeticError, TypeError, ValueError):
        raise ValueError(f"{where} is {shown}, not a number such as 0.3 or '3/10'") from None
    if abs(nearest) < sys.float_info.min and value != nearest:
        raise ValueError(f"{where} is {shown}, which is too small for a double")
    # Infinities and NaN are left for the caller, which knows whether they are allowed.
    if not math.isfinite(nearest):
        return nearest
    return Fraction(value) if nearest else Fraction(0)
