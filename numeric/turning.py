"""Transposes, in tiles of eight by eight, between rows for steps and lanes along time."""

import numpy as np

from .arrays import Floats
from .jit import inline, kernel
from .lanes import WIDTH, load_part, repeat, store_part, zip_back, zip_front

Tile = tuple[Floats, Floats, Floats, Floats, Floats, Floats, Floats, Floats]


@kernel
def turn(source: Floats, target: Floats) -> None:
    """target[j, i] = source[i, j] as far as the target goes, with zeros past the source's edges."""
    columns, rows = target.shape
    for i in range(0, rows, WIDTH):
        for j in range(0, columns, WIDTH):
            a, b, c, d, e, f, g, h = _shuffle(_shuffle(_shuffle(_read(source, i, j))))
            _put(target, j, i, a, b, c, d)
            _put(target, j + 4, i, e, f, g, h)


@inline
def _read(source: Floats, i: int, j: int) -> Tile:
    a, b, c, d = _get(source, i, j)
    e, f, g, h = _get(source, i + 4, j)
    return a, b, c, d, e, f, g, h


@inline
def _get(source: Floats, i: int, j: int) -> tuple[Floats, Floats, Floats, Floats]:
    return (
        _row(source, i, j),
        _row(source, i + 1, j),
        _row(source, i + 2, j),
        _row(source, i + 3, j),
    )


@inline
def _row(source: Floats, i: int, j: int) -> Floats:
    return load_part(source[np.uint64(i)], j) if i < len(source) else repeat(0.0)


@inline
def _put(target: Floats, i: int, j: int, a: Floats, b: Floats, c: Floats, d: Floats) -> None:
    if i < len(target):
        store_part(target[np.uint64(i)], j, a)
    if i + 1 < len(target):
        store_part(target[np.uint64(i + 1)], j, b)
    if i + 2 < len(target):
        store_part(target[np.uint64(i + 2)], j, c)
    if i + 3 < len(target):
        store_part(target[np.uint64(i + 3)], j, d)


@inline
def _shuffle(tile: Tile) -> Tile:
    """A perfect shuffle of the 64 entries. Three of them swap an entry's row and column."""
    a, b, c, d, e, f, g, h = tile
    front, back = zip_front, zip_back
    return (
        front(a, e),
        back(a, e),
        front(b, f),
        back(b, f),
        front(c, g),
        back(c, g),
        front(d, h),
        back(d, h),
    )
