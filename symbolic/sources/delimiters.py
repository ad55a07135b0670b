"""Finds mathematics between delimiters in text that is not LaTeX."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from ..syntax.macros import DEPTH
from .document import Item, Source, blanked, formula
from .prose import RELATION

DISPLAYS = (
    r"(?:equation|(?:fl|x{1,2})?align(?:at)?|gather|(?:sub|IEEE)?eqnarray|multline|displaymath"
    r"|dmath|empheq|(?:sub)?numcases)\*?"
)
ENVIRONMENTS = rf"(?:{DISPLAYS}|(?:aligned(?:at)?|gathered|split|math|cases|array)\*?)"
# Where Markdown eats one backslash, authors type two, and escape the star.
OPENER = (
    r"(?P<math>\$\$|\$`|\$latex |\$|\\\\?[\[(]|\\?\\begin\{"
    + ENVIRONMENTS.replace(r"\*?", r"(?:\\?\*)?")
    + r"\})"
)
_BLANK_LINE = re.compile(r"\n[ \t>]*(?:\n|$)|\Z")
_TEXT = re.compile(r"\\(?:text|mbox|tag|label|intertext|math|operatorname)\w*\*?\s*\{[^{}]*\}|%.*")
_PROSE = re.compile(
    r"(?<![\\\w])[A-Za-z][a-z]+,? [a-z]{2,},? [a-z]{2,}\b|[\u3040-\ud7af]{2}|^#", re.M
)
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
# Quote marks, and the tags that keep Liquid away from a formula's braces.
_NOT_MATHEMATICS = re.compile(r"(?<=\n)[ \t]*>[ \t>]*|\{%-?\s*(end)?raw\s*-?%\}")
_PARAGRAPH = re.compile(r"(?:[ \t]*+\S.*\n?)++")
_WORDS_ONLY = re.compile(r"(?=[^\\=]*[A-Za-z]{2})[^\\=]*[\s(]")
_LONGEST_INLINE = 5_000
_LONGEST_BOX = 300


def has_prose(text: str) -> bool:
    return bool(_PROSE.search(_TEXT.sub(" ", text)))


def looks_like_latex(text: str) -> bool:
    return bool(RELATION.search(text)) and bool(
        re.search(r"\\[A-Za-z]{2}|(?<![A-Za-z])[^\W\d]_[{\w]|[_^]\{", text)
    )


def unquoted(text: str) -> str:
    return _NOT_MATHEMATICS.sub(lambda marks: blanked(marks[0]), text)


def closer_of(opener: str) -> str:
    if "begin" in opener:
        return opener.replace("begin", "end")
    if opener[0] == "$":
        return opener.removesuffix("latex ")[::-1]
    return opener.replace("[", "]").replace("(", ")")


def equations(source: Source, start: int, text: str) -> Iterator[Item]:
    """Those of a `math` directive of Sphinx, where a blank line starts the next one."""
    first, depth = None, 0
    for part in _PARAGRAPH.finditer(text):
        first = part.start() if first is None else first
        depth += part[0].count("\\begin") - part[0].count("\\end")
        if depth <= 0:
            yield from formula(source, start + first, text[first : part.end()])
            first, depth = None, 0
    if first is not None:
        yield from formula(source, start + first, text[first:])


@lru_cache(maxsize=64)
def _literal(text: str) -> re.Pattern[str]:
    """An escaped `$` closes nothing, and nor does `\\\\[2pt]` open anything."""
    escapable = text[0] == "$" or text in ("\\[", "\\(")
    return re.compile(r"(?<![^\\]\\)" * escapable + re.escape(text))


class Delimiters:
    """Reads what an `OPENER` match begins."""

    def __init__(self, source: Source) -> None:
        self.source, self.text = source, source.text
        self.position = 0
        self._last: dict[re.Pattern[str], tuple[int, int]] = {}

    def find(self, closer: str, start: int) -> int:
        """`str.find` that gives the text's length for "nowhere"."""
        return self.search(_literal(closer), start)

    def paragraph_end(self, start: int) -> int:
        return self.search(_BLANK_LINE, start)

    def search(self, pattern: re.Pattern[str], start: int) -> int:
        """Remembers the last answer, so that many openers without a closer take linear time."""
        searched_from, found = self._last.get(pattern, (0, -1))
        if not searched_from <= start <= found:
            match = pattern.search(self.text, start)
            found = match.start() if match else len(self.text)
            self._last[pattern] = start, found
        return found

    def enclosed(self, outer: int, opener: str) -> tuple[int, int] | None:
        """The extent of the formula, if there is one. Leaves `position` just past what it read."""
        self.position = start = outer + len(opener)
        closer, environment = closer_of(opener), "begin" in opener
        stop, limit = self.find(closer, start), self.paragraph_end(start)
        if opener == "$":
            limit = min(limit, start + _LONGEST_INLINE)
            stop = self._past_boxes(start, stop, limit)
            closed = stop < limit and self._is_formula(start, stop)
            limit = min(limit, stop, self.find("\n", start))
        else:
            again = self.find(opener, start)
            if re.search(r"[\[(]|\{" + DISPLAYS, opener) and again < stop:  # these do not nest
                closed, limit = False, min(limit, again)
            else:
                rest = self.text[limit : min(stop, limit + 2_000)]
                closed = stop < limit or (
                    stop < len(self.text) and (environment or not has_prose(rest))
                )
                limit = min(limit, again)
        if closed:
            self.position = stop + len(closer)
        elif looks_like_latex(self.text[start:limit]):
            self.position = stop = limit  # a missing closer must not hide the formula
        else:
            return None
        return (outer, self.position) if environment else (start, stop)

    def _past_boxes(self, start: int, stop: int, limit: int) -> int:
        """The first dollar that is not one of a pair in braces, as in `\\text{for $t$}`."""
        depth = 0
        while stop < limit:
            depth += sum(DEPTH.get(brace, 0) for brace in _BRACE.findall(self.text, start, stop))
            end = self._box_end(stop, min(limit, stop + _LONGEST_BOX)) if depth > 0 else None
            if not end or self.text.count("$", stop, end) % 2:
                break
            start, stop = stop, self.find("$", end)
        return stop

    def _box_end(self, start: int, limit: int) -> int | None:
        depth = 0
        for brace in _BRACE.finditer(self.text, start, limit):
            if (depth := depth + DEPTH.get(brace[0], 0)) < 0:
                return brace.end()
        return None

    def _is_formula(self, start: int, stop: int) -> bool:
        """Dollars also stand in prices, and in code such as `fit$alpha`."""
        inside, after = self.text[start:stop], self.text[stop + 1 : stop + 2]
        if inside[:1].isdigit() and after.isdigit():
            return False
        next_opens = _WORDS_ONLY.fullmatch(inside) and re.match(r"[A-Za-z\\]", after)
        if next_opens or has_prose(inside):
            return looks_like_latex(inside) and not inside[-1].isspace()
        return True

    def emit(self, start: int, stop: int, *, standalone: bool) -> Iterator[Item]:
        return formula(self.source, start, unquoted(self.text[start:stop]), standalone)
