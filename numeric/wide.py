"""Non-negative numbers as mantissa * 2**exponent, with a 64-bit exponent: they never underflow.

`Wide` holds arrays of them for NumPy code; the functions below it work on single ones in kernels.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Integers
from .jit import inline

# The exponent of zero: below every other, yet a few of them can be added without overflow.
ZERO = -(2**60)

# log 2 in two parts. The first has 26 bits, so its product with 27 bits is exact.
_LN2_HIGH = float.fromhex("0x1.62e42f8p-1")
_LN2_LOW = float.fromhex("0x1.be8e7bcd5e4f2p-27")


class Wide(NamedTuple):
    mantissa: Floats
    exponent: Integers

    @staticmethod
    def of(values: ArrayLike, exponent: Integers | int = 0) -> "Wide":
        """values * 2**exponent, with every mantissa but zero's between 1/2 and 1."""
        mantissa, shift = np.frexp(np.asarray(values, np.float64))
        return Wide(mantissa, np.where(mantissa == 0, ZERO, shift.astype(np.int64) + exponent))

    @staticmethod
    def zeros(*shape: int) -> "Wide":
        return Wide(np.zeros(shape), np.full(shape, ZERO))

    @staticmethod
    def empty(*shape: int) -> "Wide":
        return Wide(np.empty(shape), np.empty(shape, np.int64))

    @staticmethod
    def joined(parts: "Iterable[Wide]") -> "Wide":
        """End to end, along the first axis."""
        first, *others = parts
        return Wide(*map(np.concatenate, zip(first, *others, strict=True))) if others else first

    def at(self, index: Any) -> "Wide":
        return Wide(self.mantissa[index], self.exponent[index])

    def reshape(self, *shape: int) -> "Wide":
        return Wide(self.mantissa.reshape(shape), self.exponent.reshape(shape))

    def times(self, other: "Wide") -> "Wide":
        return Wide.of(self.mantissa * other.mantissa, self.exponent + other.exponent)

    def plus(self, other: "Wide") -> "Wide":
        top = np.maximum(self.exponent, other.exponent)
        return Wide.of(self.floats(top) + other.floats(top), top)

    def sum(self, axis: int | tuple[int, ...] | None = None) -> "Wide":
        """Sum over the axes, which stay in the shape with length 1."""
        top = self.exponent.max(axis, keepdims=True, initial=ZERO)
        return Wide.of(self.floats(top).sum(axis, keepdims=True), top)

    def over(self, other: "Wide", otherwise: ArrayLike = 0.0) -> Floats:
        """The quotient as doubles, and `otherwise` where the divisor is zero."""
        defined = other.mantissa != 0
        quotient = Wide(self.mantissa / np.where(defined, other.mantissa, 1), self.exponent)
        return np.where(defined, quotient.floats(other.exponent), otherwise)

    def floats(self, unit: Integers | int = 0) -> Floats:
        """The nearest doubles, counted in units of 2**unit."""
        shift = np.clip(self.exponent - unit, -4096, 4096).astype(np.intc)
        with np.errstate(under="ignore", over="ignore"):
            return np.asarray(np.ldexp(self.mantissa, shift))

    def log(self) -> Floats:
        # A mantissa near 1 keeps the two terms from cancelling when the number is near 1.
        low = self.mantissa < math.sqrt(0.5)
        exponent = self.exponent - low
        with np.errstate(divide="ignore"):
            rest = np.log(self.mantissa * (1 + low)) + exponent * _LN2_LOW
        return np.asarray(exponent * _LN2_HIGH + rest)


@inline
def _power_of_two(exponent: int) -> float:
    return np.int64((exponent + 1023) << 52).view(np.float64)


@inline
def scale(value: float, exponent: int) -> float:
    """value * 2**exponent. Unlike `math.ldexp`, it is no call, so loops over it vectorise."""
    exponent = min(max(exponent, -2044), 2046)
    half = exponent >> 1
    return value * _power_of_two(half) * _power_of_two(exponent - half)


@inline
def split(value: float, exponent: int) -> tuple[float, int]:
    """value * 2**exponent with a mantissa between 1/2 and 1, as `Wide.of` gives it."""
    subnormal = value < 2.0**-1022
    bits: int = np.float64(value * (2.0**64 if subnormal else 1.0)).view(np.int64)  # type: ignore[assignment]
    mantissa: float = np.int64(bits & (2**52 - 1) | 1022 << 52).view(np.float64)
    exponent += (bits >> 52) - (1086 if subnormal else 1022)
    return (mantissa if value > 0 else 0.0), (exponent if value > 0 else ZERO)


@inline
def multiply(mantissa: float, exponent: int, factor: float) -> tuple[float, int]:
    factor, exponent = split(factor, exponent)
    return split(mantissa * factor, exponent)


@inline
def add(first: float, first_exponent: int, second: float, exponent: int) -> tuple[float, int]:
    """The sum of two split numbers. Its mantissa may exceed 1."""
    top = max(first_exponent, exponent)
    first *= _power_of_two(max(first_exponent - top, -1000))
    return first + second * _power_of_two(max(exponent - top, -1000)), top
