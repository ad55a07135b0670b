"""What a reader finds in a file: formulas, comments addressed to the tool, headings and prose."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

_DIRECTIVE = re.compile(r"\s*hmmproof\s*:\s*(.*?)\s*$", re.DOTALL)
_TEX_COMMENT = re.compile(r"\\.|%+([^\n]*)", re.DOTALL)


class Unreadable(Exception):
    """A file cannot be read at all; the message is one line that names the cause."""


@dataclass(frozen=True, eq=False)
class Source:
    """A file's text, or one cell of a notebook."""

    path: str
    text: str
    cell: int | None = None

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column, from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def describe(self, offset: int) -> str:
        return f"cell {self.cell}, " * bool(self.cell) + f"line {self.position(offset)[0]}"

    def opens_line(self, offset: int) -> bool:
        """Whether only indentation, quote marks or a list's bullet stand before an offset."""
        column = self.position(offset)[1]
        return column < 40 and not self.text[offset - column + 1 : offset].strip(
            " \t>*-+.0123456789"
        )


@dataclass(frozen=True)
class Formula:
    source: Source
    start: int
    text: str  # as long as the source's, with what is not mathematics blanked
    standalone: bool = True
    problem: str | None = None  # why mathematics that belongs here could not be read


@dataclass(frozen=True)
class Directive:
    """A comment that starts with `hmmproof:`."""

    source: Source
    start: int
    text: str


@dataclass(frozen=True)
class Heading:
    title: str
    level: int  # only the order matters: a heading holds the deeper ones that follow it


@dataclass(frozen=True)
class Prose:
    """Rendered text between formulas, which may say what they are about."""

    text: str


Item = Formula | Directive | Heading | Prose


def directive(source: Source, start: int, comment: str) -> Iterator[Directive]:
    if match := _DIRECTIVE.match(comment):
        yield Directive(source, start, match[1])


def tex_comments(text: str) -> Iterator[re.Match[str]]:
    return (match for match in _TEX_COMMENT.finditer(text) if match[1] is not None)


def formula(source: Source, start: int, text: str, standalone: bool = True) -> Iterator[Item]:
    """A formula, and the directives in its comments."""
    yield Formula(source, start, text, standalone)
    for comment in tex_comments(text) if "%" in text else ():
        yield from directive(source, start + comment.start(), comment[1])


def blanked(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)
