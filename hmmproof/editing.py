"""Makes a fix's replacements in a file as it is saved, and changes no other byte."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import cycle, pairwise
from pathlib import Path

from .symbolic.report import Replacement
from .symbolic.sources.project import decode, with_plain_newlines

CHANGED = "it has changed since it was checked"

_BETWEEN = re.compile(r"[\s,:]*")
_NEWLINE = re.compile(r"\r\n|\r|\n")
_BIG_ENDIAN = {"utf-16": codecs.BOM_UTF16_BE, "utf-32": codecs.BOM_UTF32_BE}

TextEdit = tuple[int | None, Replacement]  # with its cell, in a notebook


class Uneditable(Exception):
    """The message says why."""


@dataclass(frozen=True)
class Saved:
    """A file's bytes, and its text with its own line ends and byte order mark."""

    data: bytes
    text: str
    encoding: str

    @classmethod
    def of(cls, path: Path, data: bytes, encoding: str) -> Saved:
        """Raises `Unreadable`."""
        name = "utf-8" if path.suffix.lower() == ".ipynb" else codecs.lookup(encoding).name
        if name in _BIG_ENDIAN:  # left to itself, Python would write this machine's byte order
            name += "-be" if data.startswith(_BIG_ENDIAN[name]) else "-le"
        name = name.removesuffix("-sig")
        return cls(data, decode(data, name), name)

    def encoded(self, text: str) -> bytes:
        try:
            if self.text.encode(self.encoding) == self.data:
                return text.encode(self.encoding)
        except UnicodeError:
            pass
        raise Uneditable(f"saving it as {self.encoding} would change other characters")


def edited(text: str, edits: Iterable[TextEdit]) -> str:
    """Of a file. Raises `Uneditable`."""
    by_cell: dict[int | None, list[Replacement]] = {}
    for cell, replacement in edits:
        by_cell.setdefault(cell, []).append(replacement)
    if None in by_cell or not by_cell:
        return _replaced(text, by_cell.get(None, []))
    return _in_notebook(text, {cell: found for cell, found in by_cell.items() if cell})


def overlap(one: TextEdit, other: TextEdit) -> bool:
    """Two that only touch count too, since their order would be a guess."""
    (cell, a), (other_cell, b) = one, other
    return (
        cell == other_cell and (a.line, a.column) <= end_of(b) and (b.line, b.column) <= end_of(a)
    )


def end_of(replacement: Replacement) -> tuple[int, int]:
    *above, last = replacement.old.split("\n")
    return replacement.line + len(above), (1 if above else replacement.column) + len(last)


def _replaced(text: str, replacements: list[Replacement]) -> str:
    ends = list(_NEWLINE.finditer(text))
    starts = [int(text.startswith("\ufeff")), *(end.end() for end in ends)]
    spans = []
    for each in replacements:
        line, column = end_of(each)
        if line > len(starts):
            raise Uneditable(CHANGED)
        start, stop = starts[each.line - 1] + each.column - 1, starts[line - 1] + column - 1
        if with_plain_newlines(text[start:stop]) != each.old:
            raise Uneditable(CHANGED)
        newline = ends[min(each.line, len(ends)) - 1][0] if ends else "\n"
        spans.append((start, stop, each.new.replace("\n", newline)))
    spans.sort(key=lambda span: span[:2])
    if any(one[1] > other[0] for one, other in pairwise(spans)):
        raise Uneditable("two fixes overlap")
    for start, stop, new in reversed(spans):
        text = text[:start] + new + text[stop:]
    return text


def _in_notebook(text: str, by_cell: dict[int, list[Replacement]]) -> str:
    """Writes only the cells' sources anew, so that outputs and layout stay as they are."""
    try:
        spans = list(_sources(text))
        for number in sorted(by_cell, reverse=True):
            start, stop = spans[number - 1]
            text = text[:start] + _source(text[start:stop], by_cell[number]) + text[stop:]
    except (ValueError, IndexError, TypeError):
        raise Uneditable(CHANGED) from None
    return text


def _source(written: str, replacements: list[Replacement]) -> str:
    """A cell's source is one string, or a list of them, which is usually one for each line."""
    value = json.loads(written)
    body = _replaced("".join(value), replacements)
    if isinstance(value, str):
        return json.dumps(body, ensure_ascii=written.isascii())
    spans = list(_members(written, 0).values())
    spelled = {line: written[start:stop] for line, (start, stop) in zip(value, spans, strict=True)}
    first, *others = (
        spelled.get(line) or json.dumps(line, ensure_ascii=written.isascii())
        for line in (re.findall(r"[^\n]*\n|[^\n]+", body) if len(spans) > 1 else [body])
    )
    gaps = cycle(written[one[1] : other[0]] for one, other in pairwise(spans))
    rest = "".join(next(gaps) + line for line in others)
    return written[: spans[0][0]] + first + rest + written[spans[-1][1] :]


def _sources(text: str) -> Iterator[tuple[int, int]]:
    cells = _members(text, text.index("{")).get("cells", (0, 0))
    for start, _ in _members(text, cells[0]).values():
        yield _members(text, start).get("source", (0, 0))


def _members(text: str, opening: int) -> dict[str | int, tuple[int, int]]:
    """Where each value stands in the JSON object or array that opens at an offset."""
    decoder = json.JSONDecoder(parse_int=bool, parse_float=bool)

    def skipped(offset: int) -> int:
        return _BETWEEN.match(text, offset).end()  # type: ignore[union-attr]

    members: dict[str | int, tuple[int, int]] = {}
    stop = opening + 1
    while text[start := skipped(stop)] not in "]}":
        key = len(members)
        if text[opening] == "{":
            key, stop = decoder.raw_decode(text, start)
            start = skipped(stop)
        stop = decoder.raw_decode(text, start)[1]
        members[key] = start, stop
    return members
