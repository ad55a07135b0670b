"""Joins what is written in parts and printed as one: `$a =$ $b$`, and runs of prose."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

from ..syntax.tokens import Token
from .document import Formula, Prose, assembled
from .prose import RELATION, has_relation
from .tables import Table

T = TypeVar("T")

_SPACE = r"(?:[ \t~]|\\[ ,;]|&nbsp;|\n(?![ \t>]*\n)[ \t>]*)"
_CELL = rf"(?:{_SPACE}|[&|])"
_GAP = re.compile(
    rf"(?:`?\$\$?|\\\\?\)|`)(?:{_CELL}*(?P<sign>:?=|[∝≈≡]){_CELL}*"
    rf"|{_SPACE}*(?:(?P<operator>[+×·]|(?<= )[*/](?= ))|(?P<mark>\\?\||[,;&]))?{_SPACE}*)"
    r"(?:\$\$?`?|\\\\?\(|(?::math:|\{math\})`)"
)
_LINK = rf"(?:{RELATION.pattern}|[+*/]|\\(?:times|cdot)(?![A-Za-z]))"
_ENDS_OPEN = re.compile(rf"(?:{_LINK}|-)(?<![\^_].)(?:\s|\{{\}})*$")
_STARTS_OPEN = re.compile(rf"(?:\s|\{{\}})*:?{_LINK}")
_BLANK_LINES = re.compile(r"\n[ \t]*\n\s*")
_MOST_PARTS = 100
_LONGEST_PROSE = 2**16


def joined(items: Iterable[T]) -> Iterator[T | Formula | Prose]:
    held: Formula | None = None
    parts, words, length = 0, list[str](), 0
    for item in items:
        if isinstance(item, Prose) and not isinstance(item, Table) and length < _LONGEST_PROSE:
            words.append(item.text)
            length += len(item.text)
            continue
        whole = isinstance(item, Formula) and held and parts < _MOST_PARTS and _whole(held, item)
        if not whole:
            yield from _released(held, words)
        parts, words, length = parts + 1 if whole else 0, [], 0
        held = whole or (item if isinstance(item, Formula) else None)
        if not held:
            yield item
    yield from _released(held, words)


def _released(formula: Formula | None, words: list[str]) -> Iterator[Formula | Prose]:
    if formula:
        yield formula
    if text := "".join(words):
        yield Prose(_BLANK_LINES.sub("\n\n", text))


def _whole(first: Formula, second: Formula) -> Formula | None:
    source = first.source
    if second.source is not source or first.problem or second.problem:
        return None
    gap = second.start - first.end < 40 and _GAP.fullmatch(source.text, first.end, second.start)
    if not gap or (first.standalone and second.standalone and "\n" in gap[0]):
        return None  # formulas on lines of their own are the rows of a chain
    before, after = first.latex, second.latex
    bracketed = before.count("(") > before.count(")") and after.count(")") > after.count("(")
    linked = _ENDS_OPEN.search(before[-40:]) or _STARTS_OPEN.match(after)
    name = gap.lastgroup
    if name == "mark" and not bracketed:
        if not (linked and gap[name] in "&|"):
            return None
        name = None  # it only parts the cells of a table
    elif not (name or bracketed or linked or _are_factors(before, gap[0], after)):
        return None
    between = Token(gap[name].lstrip("\\"), *gap.span(name)) if name else Token(" ", *gap.span())
    return assembled(source, [*first.pieces, between, *second.pieces], first.standalone)


def _are_factors(before: str, gap: str, after: str) -> bool:
    """`$a = f(x)$ $g(x)$` is a product. `at time $t$ $f(t) = a$` is none, nor are two equations."""
    if "\n" in gap or "$$" in gap or (has_relation(before) and has_relation(after)):
        return False
    return bool(re.search(r"\(|\\(sum|prod)", before) and re.search("[(_]", after))
