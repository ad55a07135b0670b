"""Eight wide numbers at once, as lanes of mantissas and lanes of exponents."""

import math
from decimal import Context

import numpy as np

from .arrays import Floats, Integers
from .doubled import product
from .jit import inline
from .lanes import (
    WIDTH,
    aligned_zeros,
    from_bits,
    integers,
    integers_where_above,
    larger,
    load,
    load_part,
    padded,
    repeat,
    rounded,
    smaller,
    store,
    store_part,
    to_bits,
    where_above,
)
from .wide import ZERO, Wide

Lanes = tuple[Floats, Integers]

_DIGITS = Context(prec=50)
_LOG2_E = _DIGITS.divide(1, _DIGITS.ln(2))
_LOG2_E_HIGH = float(_LOG2_E)
_LOG2_E_LOW = float(_DIGITS.subtract(_LOG2_E, _DIGITS.create_decimal(_LOG2_E_HIGH)))

# Taylor's series of 2**f, highest power first. For |f| <= 1/2 the rest is under 1e-17.
_SERIES = tuple(
    float(_DIGITS.divide(_DIGITS.power(_DIGITS.ln(2), k), math.factorial(k)))
    for k in range(13, -1, -1)
)


def sums(*shape: int, padding: bool = True) -> Wide:
    """Zeros for `add_to`. It is quickest when rows are padded, and so never share a lane."""
    shape = (*shape[:-1], padded(shape[-1]) if padding else shape[-1])
    exponent = aligned_zeros(*shape).view(np.int64)
    exponent.fill(ZERO)
    return Wide(aligned_zeros(*shape), exponent)


@inline
def read(row: Wide, j: int) -> Lanes:
    """From a padded row."""
    return load(row.mantissa, j), load(row.exponent, j)


@inline
def write(row: Wide, j: int, x: Lanes) -> None:
    store(row.mantissa, j, x[0])
    store(row.exponent, j, x[1])


@inline
def read_part(rows: Wide, t: int, j: int) -> Lanes:
    """From any row of a matrix, with zeros past its end."""
    row = np.uint64(t)
    return load_part(rows.mantissa[row], j), load_part(rows.exponent[row], j, ZERO)


@inline
def write_part(rows: Wide, t: int, j: int, x: Lanes) -> None:
    store_part(rows.mantissa[np.uint64(t)], j, x[0])
    store_part(rows.exponent[np.uint64(t)], j, x[1])


@inline
def times(x: Lanes, y: Lanes) -> Lanes:
    return x[0] * y[0], x[1] + y[1]


@inline
def power_of_two(exponent: Integers, least: int) -> Floats:
    """For exponents up to 1023. Those under `least` are raised to it."""
    return from_bits((larger(exponent, repeat(least)) + 1023) << 52)


@inline
def floats(x: Lanes, unit: int) -> Floats:
    """The nearest doubles, counted in units of 2**unit."""
    exponent = smaller(x[1] - unit, repeat(2046))
    half = exponent >> 1
    return x[0] * power_of_two(half, -1022) * power_of_two(exponent - half, -1022)


@inline
def split(value: Floats, exponent: Integers) -> Lanes:
    """With mantissas between 1/2 and 1. No value may be subnormal."""
    shift = (to_bits(value) >> 52) - 1022
    mantissa, zero = from_bits(to_bits(value) - (shift << 52)), repeat(0.0)
    return (
        where_above(value, zero, mantissa, zero),
        integers_where_above(value, zero, exponent + shift, repeat(ZERO)),
    )


@inline
def split_any(value: Floats) -> Lanes:
    small = repeat(2.0**-900)
    exponent = integers_where_above(value, small, repeat(0), repeat(-64))
    return split(where_above(value, small, value, value * 2.0**64), exponent)


@inline
def add_to(mantissas: Floats, exponents: Integers, j: int, term: Lanes) -> None:
    """Add a split number, or the product of a few, to any row. Its mantissas may exceed 1."""
    if j + WIDTH <= len(mantissas):  # a load can take a whole store's value at once
        mantissa, exponent = _plus(read(Wide(mantissas, exponents), j), term)
        write(Wide(mantissas, exponents), j, (mantissa, exponent))
    else:
        mantissa, exponent = _plus((load_part(mantissas, j), load_part(exponents, j, ZERO)), term)
        store_part(mantissas, j, mantissa)
        store_part(exponents, j, exponent)


@inline
def _plus(x: Lanes, y: Lanes) -> Lanes:
    top = larger(x[1], y[1])
    return x[0] * power_of_two(x[1] - top, -900) + y[0] * power_of_two(y[1] - top, -900), top


@inline
def exp(high: Floats, low: Floats) -> Lanes:
    """e**(high + low) to the last bit or so, for sizes up to 1e17, and zero for -inf."""
    least = repeat(-2e17)
    twos, rest = product((larger(high, least), low), (repeat(_LOG2_E_HIGH), repeat(_LOG2_E_LOW)))
    whole = rounded(twos)
    fraction = (twos - whole) + rest
    carry = rounded(fraction)  # past 2**53, the low part has a whole part too
    fraction = fraction - carry
    mantissa = repeat(0.0)
    for coefficient in _SERIES:
        mantissa = mantissa * fraction + coefficient
    return (
        where_above(high, least, mantissa, repeat(0.0)),
        integers_where_above(high, least, integers(whole) + integers(carry), repeat(ZERO)),
    )
