"""Where a text turns to other variables without a heading to say so."""

from __future__ import annotations

from collections import defaultdict

from ..syntax.layout import Chain
from .mentions import Survey

_SETTLED = 3  # the chains that a letter must stand in before it is a notation, and no slip


def turns(chains: list[Chain]) -> list[int]:
    """Each place at which a new variable takes over from one that is never used again."""
    uses: dict[str, list[int]] = defaultdict(list)
    for n, chain in enumerate(chains):
        for family in {seen.family for seen in Survey([chain]).mentions}:
            uses[family].append(n)
    lives = sorted((at[0], at[-1]) for at in uses.values() if len(at) >= _SETTLED)
    found: list[int] = []
    for first, _ in lives:
        if any(max(found, default=0) <= last < first for _, last in lives):
            found.append(first)
    return found
