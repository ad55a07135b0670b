"""Numbers as the sum of two doubles, high + low, which carries about 32 digits.

The high part is what plain arithmetic would give, and the low part gathers what that rounds away.
Each function takes single doubles, or lanes of them.
"""

from typing import Any

from .jit import unfused
from .lanes import fused, negated, times

Doubled = tuple[Any, Any]


@unfused
def exact_sum(x: Any, y: Any) -> Doubled:
    high = x + y
    taken = high - x
    return high, (x - (high - taken)) + (y - taken)


@unfused
def exact_product(x: Any, y: Any) -> Doubled:
    high = times(x, y)
    return high, fused(x, y, negated(high))


@unfused
def plus(x: Doubled, y: Doubled) -> Doubled:
    high, low = exact_sum(x[0], y[0])
    return high, x[1] + (y[1] + low)


@unfused
def product(x: Doubled, y: Doubled) -> Doubled:
    """Of numbers whose low parts are small beside their high parts, as `exact_sum` leaves them."""
    high, low = exact_product(x[0], y[0])
    return high, fused(x[0], y[1], fused(x[1], y[0], low))


@unfused
def plus_small_product(sums: Doubled, x: Doubled, y: Doubled) -> Doubled:
    """sums + x * y in half the work, for a product under half of the sum in size."""
    high = fused(x[0], y[0], sums[0])
    lost = fused(x[0], y[0], sums[0] - high)
    return high, sums[1] + fused(x[0], y[1], fused(x[1], y[0], lost))


@unfused
def square(x: Doubled) -> Doubled:
    """Of any number, even one whose high part has cancelled."""
    high, low = exact_product(x[0], x[0])
    return high, fused(x[1], x[0] + x[0] + x[1], low)
