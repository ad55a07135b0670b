"""Tells when an equation gives an example its numbers or its observations, and claims nothing."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from ..gaps import Unclear
from ..notation import shapes
from ..syntax.nodes import DOTS, Kind, Nodes, spelling, split
from . import decimals, events, matrices, meanings, probabilities, symbols
from .desk import Desk
from .events import Event
from .example import Cell, Law, Spot, total
from .labels import FALSE, TRUE, Role, position
from .matrices import Matrix, Number, flattened, sums_to_one
from .symbols import Symbol

_LETTERS = {
    **dict.fromkeys(["\\pi", "\\Pi", "pi"], Law.START),
    **dict.fromkeys(["A", "P", "T", "\\Gamma"], Law.MOVE),
    **dict.fromkeys(["B", "E"], Law.EMISSION),
}
_CUES = re.compile(
    r"(?P<START>initial(?:ly)?\b|\bstart|\bprior\b|初始)|(?P<MOVE>transition|dynamics|转移)"
    r"|(?P<EMISSION>emission|observation|sensor|output|发射|观[测察])",
    re.IGNORECASE,
)
_STATIONARY = re.compile(r"stationar|steady|invariant|equilibri|limiting|long.run|平稳|稳态", re.I)
INDICES = set("ijk")


@dataclass
class Given:
    """Some entries of one or more tables."""

    entries: dict[Cell, Number]
    whole: bool = False  # they replace their tables
    letter: str = ""
    version: str = ""
    transposed: bool = False
    start: int | None = None
    roles: dict[str, Role] = field(default_factory=dict)
    tentative: bool = False  # only names tell its moves from its emissions


def cued(words: str) -> Law | None:
    """The table that some words speak of last."""
    return next((Law[cue.lastgroup or ""] for cue in reversed(list(_CUES.finditer(words)))), None)


def is_stationary(words: str) -> bool:
    return bool(_STATIONARY.search(words)) and cued(words) is not Law.START


def _unwrapped(nodes: Nodes) -> Nodes:
    """`(a_{ij})` is the table that `a_{ij}` is an entry of."""
    boxed = len(nodes) == 1 and nodes[0].kind is Kind.GROUP and not nodes[0].sup
    return nodes[0].body if boxed else nodes


def is_a_name(nodes: Nodes) -> bool:
    return bool(symbols.lone(_unwrapped(nodes))) or spelling(nodes) == DOTS


def given(desk: Desk, left: Nodes, numbers: Matrix, lead: str) -> Given | None:
    """The entries that an equation states, unless it only looks up or calculates some."""
    flat = flattened(numbers)
    if not all(0 <= x.value <= 1 for x in flat) or not desk.is_chain or is_stationary(lead):
        return None
    named = [symbols.lone(_unwrapped(cell)) for cell in decimals.cells(left)]
    try:
        if len(named) == len(flat):
            found = [
                symbol and _entry(desk, symbol, [[x]])
                for symbol, x in zip(named, flat, strict=True)
            ]
            entries = {cell: x for each in found if each for cell, x in each.entries.items()}
            return replace(found[0], entries=entries) if found[0] and all(found) else None
        if len(named) == 1 and named[0]:
            return _entry(desk, named[0], numbers) or _table(desk, named[0], numbers, lead)
    except Unclear:
        pass
    return None


def _table(desk: Desk, symbol: Symbol, numbers: Matrix, lead: str) -> Given | None:
    """A whole vector or matrix, by its letter or by the words before it."""
    head, vector = symbol.head, 1 in (len(numbers), len(numbers[0]))
    script = spelling(head.sub or symbol.bracket or ())
    power = head.sup and (not head.sup[0].is_group("(") or head.text == "P")
    if script not in ("", "0") or "*" in head.accent or (power and len(symbol.version) < 3):
        return None
    if (head.text == "P" and head.sup) or symbols.steps_ahead(desk, symbol):
        return None
    usual = meanings.law(desk, head.text)
    options = [usual[0] if usual else None, _LETTERS.get(head.text), cued(lead)]
    if len({cue.lastgroup for cue in _CUES.finditer(lead)}) == 1 and head.text not in "AB":
        options.reverse()  # words that speak of one table outrank a habit
    fitting = (
        law
        for law in options
        if law
        and vector == (law is Law.START)
        and (law is not Law.MOVE or len(numbers) == len(numbers[0]))
    )
    law = next(fitting, Law.START if vector and script and desk.example.has(Law.MOVE) else None)
    if not law or (head.text in ("\\alpha", "\\beta", "\\gamma", "\\xi") and not usual):
        return None
    found = _oriented(law, numbers, transposed=bool(usual and usual == (law, True)))
    evident = law in (usual and usual[0], _LETTERS.get(head.text)) and (
        desk.solution.interpretation.setting.model.stated
    )
    rows = matrices.transposed(numbers) if found.transposed else numbers
    if not (evident or any(map(sums_to_one, [flattened(rows)] if vector else rows))):
        return None
    version = symbol.version or "(0)" * bool(script)
    return replace(found, letter=head.text, version=version)


def _oriented(law: Law, numbers: Matrix, *, transposed: bool = False) -> Given:
    """Its rows are the states that are given, unless more of its columns sum to 1."""
    if law is Law.START:
        numbers = [flattened(numbers)]
    else:
        rows, columns = (
            sum(map(sums_to_one, g)) / len(g) for g in (numbers, matrices.transposed(numbers))
        )
        transposed = columns > max(rows, 1 / 2) or (transposed and columns >= rows)
        numbers = matrices.transposed(numbers) if transposed else numbers
    cells = {(law, r, c): x for r, row in enumerate(numbers) for c, x in enumerate(row)}
    return Given(dict(cells.items()), True, transposed=transposed and law is not Law.START)


@dataclass(frozen=True)
class _Slot:
    """A place in a table. What is None runs over a row or a column."""

    law: Law
    given: Spot | None
    value: Spot | None
    general: bool = True  # it speaks of no particular time, and so is no question


def _entry(desk: Desk, symbol: Symbol, numbers: Matrix) -> Given | None:
    found = Given({})
    slot = (
        _of_a_probability(desk, symbol, found)
        if symbol.is_probability
        else _of_a_letter(desk, symbol)
    )
    if not slot:
        return None
    flat, example = flattened(numbers), desk.example
    if None not in (slot.given, slot.value) and len(flat) == 1:
        spots = [(slot.given, slot.value)]
    elif slot.value is None and (slot.law is Law.START or slot.given is None) and len(flat) > 1:
        if (slot.law is Law.START) != (1 in (len(numbers), len(numbers[0]))):
            return None
        whole = _oriented(slot.law, numbers)
        fresh = slot.general or not example.has(slot.law)
        return replace(whole, start=found.start, roles=found.roles) if fresh else None
    elif (
        (slot.given is None) != (slot.value is None)
        and 1 in (len(numbers), len(numbers[0]))
        and len(flat) > 1
    ):
        spots = [
            (n, slot.value) if slot.given is None else (slot.given, n) for n in range(len(flat))
        ]
    else:
        return None
    for (row, column), x in zip(spots, flat, strict=True):
        assert row is not None and column is not None
        found.entries[slot.law, row, column] = x
    known = [example.number(cell) for cell in found.entries]
    if (
        None not in known
        and (not slot.general or known == [x.value for x in flat])
        and not desk.bound
    ):
        return None
    return found


def _of_a_letter(desk: Desk, symbol: Symbol) -> _Slot | None:
    if not (table := meanings.law(desk, symbol.head.text)) or symbol.version not in ("", "(0)"):
        return None
    law, transposed = table
    arguments = symbol.arguments(1 if law is Law.START else 2)
    if len(arguments) != (1 if law is Law.START else 2) or symbols.steps_ahead(desk, symbol):
        return None
    spots: list[Spot | None] = []
    for nodes in arguments:
        name = desk.label(split(nodes, "=")[-1])
        if not name or (nodes[-1].sub and desk.role(nodes[-1]) and name not in desk.bound.values()):
            return None
        is_open = name.rpartition("_")[2] in INDICES
        spots.append(name if not is_open else desk.spare.pop(0) if desk.spare else None)
    spots = spots[::-1] if transposed else spots
    return _Slot(law, 0 if law is Law.START else spots[0], spots[-1])


def _of_a_probability(desk: Desk, symbol: Symbol, found: Given) -> _Slot | None:
    assert symbol.bracket is not None
    asked, parents = events.sides(desk, symbol.bracket)
    if (
        len(asked) != 1
        or len(parents) > 1
        or (symbol.head.sub and spelling(symbol.head.sub) != "0")
    ):
        return None
    if not any(event.letter or event.time for event in asked + parents):
        found.tentative = True
        stated = desk.solution.interpretation.setting.model.stated or desk.example.entries
        return (
            _between_names(desk, asked[0].value, parents[0].value if parents else None)
            if stated
            else None
        )
    learnt = desk.ledger.roles.get
    child, parent = asked[0], parents[0] if parents else None
    general = not child.time or bool(child.time.letter)
    own, other = child.letter.lower(), parent.letter.lower() if parent else None
    if not parent:
        if not child.time or general or child.time.by > 1 or child.role is Role.SYMBOL:
            return None
        if desk.example.start not in (None, child.time.by) or (child.time.by and not child.role):
            return None
        found.start, found.roles = child.time.by, {own: Role.STATE}
        general = not desk.example.entries
    elif own == other and learnt(own) is not Role.SYMBOL:
        found.roles = {own: Role.STATE}
    elif (
        other
        and own != other
        and learnt(own) is not Role.STATE
        and learnt(other) is not Role.SYMBOL
    ):
        if not (child.time and general) and (child.role, parent.role) != (Role.SYMBOL, Role.STATE):
            return None
        found.roles = {own: Role.SYMBOL, other: Role.STATE}
    else:
        return None
    parents = [_valued(desk, replace(event, role=Role.STATE)) for event in parents]
    child = _valued(desk, replace(child, role=found.roles[own]))
    if not (law := probabilities.law_of([child], parents)):
        return None
    if child.value is None and child.role is Role.SYMBOL and not general:
        return None
    return _Slot(law, parents[0].value if parents else 0, child.value, general)


def _valued(desk: Desk, event: Event) -> Event:
    """A small letter alone is true, unless its variable has other values."""
    assert event.role
    names = desk.example.domain(event.role)
    if event.value is None and desk.spare:
        return replace(event, value=desk.spare.pop(0))
    if event.value is None and event.letter.islower() and desk.ledger.negates:
        return replace(event, value=TRUE if not names.size or FALSE in names.names else None)
    return event


def _between_names(desk: Desk, value: str | None, given: str | None) -> _Slot | None:
    """`P(Cold | Hot)` is a move if Cold is a state, which a later entry may still show."""
    example = desk.example
    states, emitted = example.domain(Role.STATE), example.domain(Role.SYMBOL)
    if not value or {value, given} & (shapes.END_WORDS - {"E", "F"}):
        return None
    if given in shapes.START_WORDS:
        return _Slot(Law.START, 0, value)
    if given is None:
        strange = not states.named(value) and (emitted.named(value) or states.closed)
        return None if strange else _Slot(Law.START, 0, value, general=False)
    if states.named(value) and emitted.named(given) and not states.named(given):
        row = example.stated[Law.MOVE][example.index(Role.STATE, value) or 0]
        if (
            emitted.closed
            or total(row) == 1
            or position(given, example.observed.values()) is not None
        ):
            return None  # a posterior
        if not any(row) and states.size > 1 and not any(example.stated[Law.START][0]):
            return None
    if states.closed and not states.find(given):
        return None
    moves = given == value or (states.named(value) and not emitted.named(value))
    return _Slot(Law.MOVE if moves else Law.EMISSION, given, value)
