"""Where a text turns to other variables without a heading to say so."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict

from ..syntax.layout import Chain
from .mentions import Survey

_SETTLED = 3  # the chains that a letter must stand in before it is a notation, and no slip


def turns(chains: list[Chain]) -> list[int]:
    """Each place at which a variable takes over from another, or gives way to it again."""
    uses: dict[str, list[int]] = defaultdict(list)
    for n, chain in enumerate(chains):
        for family in {seen.family for seen in Survey([chain]).mentions}:
            uses[family].append(n)
    lives = sorted(at for at in uses.values() if len(at) >= _SETTLED)
    found: set[int] = set()
    for first, *_, last in lives:
        for other in lives:
            before, after = bisect_left(other, first), bisect_right(other, last)
            if before == after >= _SETTLED and other[before - 1] >= max(found, default=0):
                found |= {first, *other[after : after + 1]}
    return sorted(found)
