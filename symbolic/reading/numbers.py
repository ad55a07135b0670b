"""The numbers and the observations that a worked example states."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from .. import terms as tm
from ..gaps import Unclear
from ..notation import shapes
from ..syntax.layout import Member
from ..syntax.nodes import Kind, split
from ..terms import Lit, Time
from . import events
from .passage import Passage, Reading

_Grid = list[list[tm.Term]]


@dataclass(frozen=True)
class Data:
    cells: list[tuple[tm.Term, tm.Term]] = field(default_factory=list)  # each with its number
    observations: dict[int, int] = field(default_factory=dict)


def stated(passage: Passage, left: Reading, right: Reading) -> Data | None:
    try:
        if observations := _observations(passage, left.member, right.member):
            return Data(observations=observations)
    except Unclear:
        return None
    grid = _grid(passage, right.member)
    cells = list(_assigned(passage, left, grid)) if grid else []
    return Data(cells) if cells else None


def _observations(passage: Passage, left: Member, right: Member) -> dict[int, int]:
    context, letters = passage.context(), passage.notation.letters
    named = [item.variable for item in shapes.items(left.nodes)]
    if not named or not (letters.chain(named[0]) or named[0].text in {"O", *letters.sequences}):
        return {}
    match events.side(context, left.nodes).events:
        case [tm.Path(sort, Time("", first)), *_] if sort == letters.symbol:
            values = [context.index(e, sort) for e in shapes.listed(right.nodes) or [right.nodes]]
            numbers = [v.number for v in values if isinstance(v, Lit) and v.number >= 0]
            if len(numbers) == len(values):
                return dict(enumerate(numbers, first))
    return {}


def _grid(passage: Passage, member: Member) -> _Grid:
    """The numbers of a matrix, a list or a single value, by rows; empty for anything else."""
    nodes, transposed = member.nodes, False
    while len(nodes) == 1 and nodes[0].kind in (Kind.GROUP, Kind.TABLE):
        nodes, transposed = nodes[0].body, transposed ^ bool(nodes[0].sup)
    listed = nodes is not member.nodes or len(split(nodes, ",")) != 2  # not 0,08
    if not nodes or not listed or any(node.kind is Kind.LETTER for node in nodes):
        return []
    rows = [row for row in split(nodes, "\\\\", ";") if row]
    if all(len(row) == 1 and row[0].is_group() for row in split(nodes, ",")):
        rows = [row[0].body for row in split(nodes, ",")]  # a list of lists
    grid: _Grid = []
    for row in rows:
        cells = (replace(member, nodes=cell) for cell in split(row, "&", ",") if cell)
        values = [passage.read(cell, repair=False).value for cell in cells]
        grid.append([v.term for v in values if v and not v.axes and tm.is_numeric(v.term)])
        if len(grid[-1]) != len(values) or len(values) != len(grid[0]):
            return []
    return [list(column) for column in zip(*grid, strict=True)] if transposed else grid


def _assigned(passage: Passage, left: Reading, grid: _Grid) -> Iterator[tuple[tm.Term, tm.Term]]:
    """What each number is given to: the entries of an array, or the members of a list."""
    flat = [number for row in grid for number in row]
    listed = shapes.listed(left.member.nodes) if not left.value else None
    values = [passage.read(replace(left.member, nodes=n), repair=False).value for n in listed or ()]
    values = values or [left.value]
    array = values[0] if len(values) == 1 else None
    if array and len(array.axes) == 2:
        rows, columns = (axis.sort for axis in array.axes)
        for r, row in enumerate(grid):
            yield from ((array.at(Lit(rows, r), Lit(columns, c)), x) for c, x in enumerate(row))
    elif array and len(array.axes) == 1:
        yield from ((array.at(Lit(array.axes[0].sort, n)), x) for n, x in enumerate(flat))
    elif len(values) == len(flat) and all(values):
        yield from ((value.term, x) for value, x in zip(values, flat, strict=True) if value)
