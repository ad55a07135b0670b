"""Places in a text, as a report counts them and as an editor does."""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate

from lsprotocol.types import Position, Range, TextEdit
from pygls.workspace import PositionCodec

from ..editing import end_of
from ..symbolic.report import Place, Replacement, Side
from ..symbolic.sources.project import with_plain_newlines

TextSpan = tuple[int, int]


class Text:
    """The editor counts in the units of `codec`. pygls would also end a line at a form feed."""

    def __init__(self, source: str, codec: PositionCodec) -> None:
        self.source, self._units = source, codec.client_num_units
        self._starts = [0, *(end.end() for end in re.finditer(r"\r\n|\r|\n", source))]

    def span(self, part: Place | Side) -> TextSpan:
        end = end_of(Replacement(part.line, part.column, part.text, ""))
        return self._offset(part.line, part.column), self._offset(*end)

    def holds(self, side: Side) -> bool:
        """The left side of a step may stand in another file."""
        return with_plain_newlines(self.source[slice(*self.span(side))]) == side.text

    def line(self, number: int) -> TextSpan:
        """Counting from 1, and without its end."""
        start, following = self._start(number - 1), self._start(number)
        return start, start + len(self.source[start:following].rstrip("\r\n"))

    def offset(self, position: Position) -> int:
        start, end = self.line(position.line + 1)
        widths = list(accumulate(map(self._units, self.source[start:end])))
        return start + bisect_right(widths, position.character)

    def range(self, span: TextSpan) -> Range:
        return Range(*map(self._position, span))

    def edit_to(self, new: str) -> TextEdit:
        """It leaves alone what the two have in common at either end, and so the cursor there."""
        old, start = self.source, _common(self.source, new)
        kept = _common(old[start:][::-1], new[start:][::-1])
        return TextEdit(self.range((start, len(old) - kept)), new[start : len(new) - kept])

    def _start(self, line: int) -> int:
        return self._starts[line] if line < len(self._starts) else len(self.source)

    def _offset(self, line: int, column: int) -> int:
        mark = line == 1 and self.source.startswith("\ufeff")
        return min(self._start(line - 1) + mark + column - 1, len(self.source))

    def _position(self, offset: int) -> Position:
        line = bisect_right(self._starts, offset) - 1
        return Position(line, self._units(self.source[self._starts[line] : offset]))


def _common(one: str, other: str) -> int:
    """The length of the start that they share."""
    differences = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
