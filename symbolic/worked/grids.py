"""A table of the text, as statements: each cell with what its headings say about it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ..limits import TooLarge
from ..notation import shapes
from ..sources.document import Formula
from ..sources.tables import Table
from ..syntax.layout import Member, reparsed
from ..syntax.macros import Macros
from ..syntax.nodes import Kind, Node, descend, spelling, split
from . import givens, matrices, symbols
from .desk import Desk
from .example import Cell, Law
from .labels import Role, label, plain, position
from .matrices import Number

_MOST_CELLS = 600
_MARKUP = re.compile(
    r"\*\*|`|:math:|</?[a-z]+[^<>]*>|\\[()]|\$|\\(?:text|math)bf\b|\\multicolumn\{1\}\{[^{}]*\}"
    r"|(?<=\d) +\([^\d()]*\)\s*$"
)
_TIME = re.compile(
    r"(?:time|day|step|position|[tn])(?: ?\(?[tin]\)?)?(?: ?=? ?(\d{1,3})\b.*)?", re.I
)
_START = re.compile(r"(?:start|init|prior|begin|\\pi|π|初始|<s>).*", re.IGNORECASE)
_WORDING = re.compile(
    r"(?:(?P<emits>emits?|emitting|observ\w+)|from|to|next|state|→|\\to|\\rightarrow)\b[ :]*(?=\S)"
    r"| \(.*\)$",
    re.IGNORECASE,
)
_PROBABILITY = re.compile(r"prob\w*\.?|p|概率", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Box:
    """One cell."""

    formula: Formula
    macros: Macros

    @cached_property
    def member(self) -> Member:
        text = _MARKUP.sub(" ", self.formula.text).replace("\\|", "|").replace("\\_", "_")
        empty = Member(self.formula.source, (), 0, 0)
        try:
            return reparsed(empty, re.sub(r"(?<!\\)%", r"\\%", text), self.macros)
        except TooLarge:
            return empty

    @cached_property
    def words(self) -> str:
        return " ".join(plain(_MARKUP.sub(" ", self.formula.text)).split())

    @cached_property
    def name(self) -> str:
        """The value that it names, without words such as `to`."""
        bare = _WORDING.sub("", self.words)
        return label(self.member.nodes) or bare if bare == self.words and " " not in bare else bare

    @cached_property
    def number(self) -> Number | None:
        return matrices.number(self.member.nodes)

    @cached_property
    def is_variable(self) -> bool:
        nodes = self.member.nodes
        return len(nodes) == 1 and bool(nodes[0].sub) and not self.is_formula

    @cached_property
    def is_formula(self) -> bool:
        """Whether it is a probability, or a name with its arguments."""
        symbol = symbols.lone(self.member.nodes)
        if not symbol or not (symbol.head.kind is Kind.LETTER or symbol.is_probability):
            return False
        greek = len(symbol.head.text) > 1 and symbol.head.sub
        return bool(symbol.is_probability or greek or (symbol.head.sub and symbol.bracket))


@dataclass(frozen=True)
class Statement:
    """That a formula, with the values that its headings give, is what a cell says."""

    formula: Member
    heading: Box
    cell: Box
    bound: dict[str, str]
    spare: list[str]

    def desk(self, desk: Desk) -> Desk:
        return replace(desk.fresh(), bound=self.bound, spare=list(self.spare))


@dataclass(frozen=True)
class Function:
    """One that is no probability, such as a potential, at each value of its variables."""

    name: str
    ranges: dict[str, tuple[str, ...]]
    values: dict[tuple[str, ...], Number]


class Grid:
    """A row of headings, some columns that label the rows, and the cells of values."""

    def __init__(self, table: Table, macros: Macros) -> None:
        width = max(map(len, table.rows), default=0)
        rows = [[Box(cell, macros) for cell in row] for row in table.rows if len(row) == width]
        self.usable = len(rows) > 1 < width and len(rows) * width <= _MOST_CELLS
        self.head, self.body = (rows[0], rows[1:]) if self.usable else ([], [])

    @cached_property
    def stubs(self) -> list[int]:
        """The columns that label the rows."""
        columns = range(len(self.head))
        formulas = [n for n in columns if self.head[n].is_formula and self._is_numeric(n)]
        if formulas == [0] and all(box.is_variable for box in self.head[1:]):
            return list(columns[1:])
        if formulas and formulas[0]:
            return list(columns[: formulas[0]])
        named = (n for n in columns[1:-1] if not any(row[n].number for row in self.body))
        return [0, *named]

    def _is_numeric(self, column: int) -> bool:
        return any(row[column].number for row in self.body)

    def cells(self) -> Iterator[tuple[Box, Box, list[tuple[Box, Box]]]]:
        """Each with the heading above it, and the labels of its row under their own headings."""
        for row in self.body:
            labels = [(self.head[n], row[n]) for n in self.stubs]
            values = (n for n in range(len(row)) if n not in self.stubs and row[n].member.nodes)
            yield from ((row[n], self.head[n], labels) for n in values)

    def function(self) -> Function | None:
        *variables, last = self.head
        symbol = symbols.lone(last.member.nodes)
        if not all(box.is_variable for box in variables) or not symbol or symbol.is_probability:
            return None
        rows = {
            tuple(box.name for box in row[:-1]): x for row in self.body if (x := row[-1].number)
        }
        if len(rows) < len(self.body):
            return None
        columns = zip(variables, zip(*rows, strict=True), strict=True)
        ranges = {spelling(v.member.nodes): tuple(dict.fromkeys(names)) for v, names in columns}
        return Function(spelling((symbol.head,)), ranges, rows)

    def statements(self, desk: Desk) -> Iterator[Statement]:
        """For the cells that have a formula among their headings, or a time and a state."""
        for cell, above, labels in self.cells():
            corner = self.head[0]
            formula = next(
                (b for b in (above, *(own for _, own in labels), corner) if b.is_formula), None
            )
            across = corner if formula and formula is not corner and formula is not above else None
            others = [
                (title, box) for title, box in [*labels, (across, above)] if box is not formula
            ]
            member = formula.member if formula else _anonymous(corner)
            bound, spare = _bindings(desk, member, others, self)
            if formula or (bound.get("t") and len(spare) == 1):
                yield Statement(member, formula or above, cell, bound, spare)

    def entries(self, desk: Desk, lead: str) -> dict[Cell, tuple[Number, Box]]:
        """Those of a table whose headings are only names, taken the way round that sums to 1."""
        pairs: list[tuple[Box, Box, Box]] = []
        for cell, above, labels in self.cells():
            named = [box for _, box in labels] + [above] * (not _PROBABILITY.fullmatch(above.words))
            if cell.number and 0 <= cell.number.value <= 1 and len(named) in (1, 2):
                pairs.append((named[0], named[-1], cell))
        cue = givens.cued(f"{lead} {self.head[0].words}")
        readings = [
            _as_tables(desk, each, cue) for each in (pairs, [(b, a, x) for a, b, x in pairs])
        ]
        shares = [stochastic({cell: x for cell, (x, _) in each.items()}) for each in readings]
        return readings[shares.index(max(shares))] if max(shares) >= 1 / 2 else {}


def stochastic(entries: dict[Cell, Number]) -> float:
    """The share of the rows that sum to 1."""
    rows: dict[object, list[Number]] = defaultdict(list)
    for (law, given, _), number in entries.items():
        rows[law, given].append(number)
    return sum(len(row) > 1 and matrices.sums_to_one(row) for row in rows.values()) / max(
        len(rows), 1
    )


def _as_tables(
    desk: Desk, pairs: list[tuple[Box, Box, Box]], cue: Law | None
) -> dict[Cell, tuple[Number, Box]]:
    known = desk.example.domain(Role.STATE)
    states = list(dict.fromkeys(g.name for g, _, _ in pairs if not _START.fullmatch(g.words)))
    square = all(
        position(v.name, states) is not None or _START.fullmatch(v.words) for _, v, _ in pairs
    )
    found: dict[Cell, tuple[Number, Box]] = {}
    for given, value, box in pairs:
        place: Cell
        assert box.number
        emits = (hint := _WORDING.match(value.words)) and hint["emits"]
        numbered = value.name.isdecimal() and (cue is Law.EMISSION or not square)
        if given is value or _START.fullmatch(given.words):
            if given is value and cue is not Law.START:
                return {}
            place = Law.START, 0, value.name
        elif _START.fullmatch(value.words):
            place = Law.START, 0, given.name
        elif position(value.name, states) is not None and not (emits or numbered):
            place = Law.MOVE, given.name, value.name
        elif known.named(value.name) and not (known.named(given.name) or emits):
            return {}  # states given something else
        else:
            place = Law.EMISSION, given.name, value.name
        if place in found or (_TIME.fullmatch(given.words) and len(given.words) > 1):
            return {}
        found[place] = box.number, box
    return found


def _anonymous(corner: Box) -> Member:
    """`X_t(i)`, for a trellis that does not say what it holds."""
    line = corner.formula.source.position(corner.formula.start)[0]
    time, state = (Node(Kind.LETTER, letter, 0, 0) for letter in "ti")
    head = Node(Kind.LETTER, f"the table at line {line}", 0, 0, sub=(time,))
    return replace(corner.member, nodes=(head, Node(Kind.GROUP, "(", 0, 0, ((state,),))))


def _bindings(
    desk: Desk, formula: Member, headings: list[tuple[Box | None, Box]], grid: Grid
) -> tuple[dict[str, str], list[str]]:
    """What each heading gives a value to. One that does not say fills whatever is left open."""
    scripts = (shapes.offset(split(n.sub, ":", ",")[-1]) for n in descend(formula.nodes) if n.sub)
    time = next(
        (s.letter for s in scripts if s and s.letter in ("t", "n", *desk.notation.letters.times)),
        "",
    )
    spelled = {spelling((node,)) for node in descend(formula.nodes)}
    above = [box for n, box in enumerate(grid.head) if n not in grid.stubs]
    seen = desk.example.observed
    bound: dict[str, str] = {}
    spare: list[str] = []
    for title, box in headings:
        subject, *value = split(box.member.nodes, "=")
        dated = _TIME.fullmatch(box.words)
        titled = title and _TIME.fullmatch(title.words) and box.name.isdecimal()
        if time and (titled or (dated and dated[1])):
            bound[time] = box.name if titled or not dated else dated[1]
        elif value and (name := label(value[-1])):
            bound[spelling(subject)] = name
        elif title and spelling(title.member.nodes) in spelled:
            bound[spelling(title.member.nodes)] = box.name
        elif (
            time
            and [b.name for b in above] == list(seen.values())
            and box in above
            and len(set(seen.values())) < len(seen)
        ):
            bound[time] = str(list(seen)[above.index(box)])
        elif not (title and len(grid.stubs) > 1 and time in bound):
            spare.append(box.name)
    numbers = [name for name in spare if name.isdecimal()]
    if (
        time
        and time not in bound
        and len(numbers) == 1 < len(spare)
        and not _is_a_probability(formula)
    ):
        bound[time] = numbers[0]
        spare.remove(numbers[0])
    return bound, spare


def _is_a_probability(formula: Member) -> bool:
    symbol = symbols.lone(formula.nodes)
    return bool(symbol and symbol.is_probability) or formula.nodes[0].text.startswith("the table")
