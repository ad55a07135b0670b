"""Joins what is written in parts and printed as one: `$a =$ $b$`, and runs of prose."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

from ..syntax.tokens import Token
from .document import Formula, Prose, assembled
from .prose import RELATION, has_relation

T = TypeVar("T")

_SPACE = r"(?:[ \t~]|\\[ ,;]|&nbsp;|\n(?![ \t>]*\n)[ \t>]*)"
_CELL = rf"(?:{_SPACE}|[&|])"
_GAP = re.compile(
    rf"(?:`?\$\$?|\\\\?\)|`)(?:{_CELL}*(?P<sign>:?=|[∝≈≡]){_CELL}*"
    rf"|{_SPACE}*(?:(?P<operator>[+×·])|(?P<mark>\\?\||[,;&]))?{_SPACE}*)"
    r"(?:\$\$?`?|\\\\?\(|(?::math:|\{math\})`)"
)
_LINK = rf"(?:{RELATION.pattern}|[+*/]|\\(?:times|cdot)(?![A-Za-z]))"
_ENDS_OPEN = re.compile(rf"(?:{_LINK}|-)(?<![\^_].)(?:\s|\{{\}})*$")
_STARTS_OPEN = re.compile(rf"(?:\s|\{{\}})*:?{_LINK}")
_MOST_PARTS = 100
_LONGEST_PROSE = 2**16


def joined(items: Iterable[T]) -> Iterator[T | Formula | Prose]:
    held: Formula | None = None
    parts, words, length = 0, list[str](), 0
    for item in items:
        if isinstance(item, Prose) and length < _LONGEST_PROSE:
            words.append(item.text)
            length += len(item.text)
            continue
        whole = isinstance(item, Formula) and held and parts < _MOST_PARTS and _whole(held, item)
        if not whole:
            yield from [held] if held else ()
            yield from [Prose("".join(words))] if length else ()
        parts, words, length = parts + 1 if whole else 0, [], 0
        held = whole or (item if isinstance(item, Formula) else None)
        if not held:
            yield item
    yield from [held] if held else ()
    yield from [Prose("".join(words))] if length else ()


def _whole(first: Formula, second: Formula) -> Formula | None:
    source = first.source
    if second.source is not source or first.problem or second.problem:
        return None
    gap = second.start - first.end < 40 and _GAP.fullmatch(source.text, first.end, second.start)
    if not gap or (first.standalone and second.standalone and "\n" in gap[0]):
        return None  # formulas on lines of their own are the rows of a chain
    before, after = first.latex, second.latex
    bracketed = before.count("(") > before.count(")") and after.count(")") > after.count("(")
    linked = bool(_ENDS_OPEN.search(before[-40:]) or _STARTS_OPEN.match(after))
    # With only a space between them, what has no relation of its own is a factor or a side.
    beside = (
        "\n" not in gap[0] and "$$" not in gap[0] and has_relation(before) != has_relation(after)
    )
    name = gap.lastgroup
    if name == "mark" and not bracketed:
        name, tied = None, linked and gap["mark"] in "&|"  # the cells of a table
    else:
        tied = name == "sign" or bracketed or linked or beside
    if not tied:
        return None
    between = Token(gap[name].lstrip("\\"), *gap.span(name)) if name else Token(" ", *gap.span())
    return assembled(source, [*first.pieces, between, *second.pieces], first.standalone)
