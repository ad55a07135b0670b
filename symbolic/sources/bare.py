"""Lines of LaTeX with no delimiters, in plain or pasted text."""

from __future__ import annotations

import re

from ..syntax.definitions import DEFINER
from .delimiters import Delimiters, has_prose, looks_like_latex
from .document import Formula, Item, Prose, directive, formula
from .prose import RELATION, has_relation

_DELIMITED = re.compile(
    rf"\$|(?<!\\)\\[\[(]|\\\\\(|\\\\\[(?![-\d.\\]+\w+\])|`|<!--|{DEFINER.pattern}"
)
_BOX = re.compile(r"\\(?:text\w*|[hm]box|tag)\s*\{(?:[^{}]|\{[^{}]*\})*\}")
_COMMENT = re.compile(r"(?<!\\)%.*")
_LETTER = re.compile(r"(?<![A-Za-z])([^\W\d]|Pr)\(|^\s*[^\W\d] *=")  # applied, or alone
_LATEX = re.compile(r"\\[A-Za-z]|(?<![A-Za-z])[^\W\d](?:[_^][{\w]|\()")
_GLYPHS = re.compile(r"^ *+\S? *+\n *+= *$", re.MULTILINE)
_LINK = rf"{RELATION.pattern}|[&+/×·]|\\(?:times|cdot|mid)(?![A-Za-z])"
_ENDS_OPEN = re.compile(rf"(?:{_LINK}|[-*](?<![\^_].)|\\\\\*?(?:\[[^\]]*\])?)\s*$")
_STARTS_OPEN = re.compile(rf"\s*(?:{_LINK}|\\\\|\\q?quad|\\right|[)\]}}])")
_MIXED = "this line mixes words and LaTeX; put its formulas between dollar signs"


class BareLines:
    def __init__(self, text: str) -> None:
        # Text copied from a rendered page also holds each formula a glyph a line, and flattened.
        # Only the LaTeX counts there, which a backslash or an underscore gives away.
        self.pasted = bool(_GLYPHS.search(text))
        self._barren = 0  # the lines before this offset hold no formula

    def read(self, reader: Delimiters) -> list[Item]:
        """What the line at the reader's position holds. If anything, the position moves past it."""
        source, text, start = reader.source, reader.text, reader.position
        if (start and text[start - 1] != "\n") or start < self._barren:
            return []
        stop = reader.find("\n", start)
        line = text[start:stop]
        found: list[Item] = []
        if line.lstrip().startswith("%"):
            reader.position = stop
            return [*directive(source, start, line.lstrip(" \t%")), Prose("")]
        if _DELIMITED.search(_code(line)) or "\\begin" in line.partition("=")[0]:
            return []
        if not has_prose(_code(line)) and line.strip():
            stop = self._last_row_end(reader, line, stop)
            rows = text[start:stop]
            if looks_like_latex(rows) or (not self.pasted and "=" in rows and _LETTER.search(rows)):
                found += formula(source, start, rows)
            self._barren = stop
        elif "\\begin" in line:
            return []
        elif not self.pasted and looks_like_latex(line) and _LETTER.search(line):
            found.append(Formula(source, start, line, problem=_MIXED))
        reader.position = stop if found else start
        return found

    def _last_row_end(self, reader: Delimiters, first: str, stop: int) -> int:
        """A formula goes on over the lines that cannot stand alone, and those that it needs."""
        line, environments, brackets, related = _code(first), 0, 0, False
        while stop < len(reader.text):
            environments += line.count("\\begin") - line.count("\\end")
            brackets += _open_brackets(line)
            related = related or has_relation(line)
            end, following = _next_line(reader, stop)
            if _DELIMITED.search(following) or has_prose(following):
                break
            if self.pasted:
                goes_on = following.strip() != "=" and (
                    line.rstrip().endswith("\\\\") or re.match(r"\s*[&=]", following)
                )
            elif not following.strip():
                goes_on = False
            elif _ENDS_OPEN.search(line[-40:]) or _STARTS_OPEN.match(following):
                goes_on = bool(_LATEX.search(line + following)) or related or "=" in following
            elif brackets > 0 and _open_brackets(following) < 0:
                goes_on = True
            elif not (_LATEX.search(line) and _LATEX.search(following)):
                goes_on = False
            elif has_relation(following):
                goes_on = not related
            else:  # a factor, unless it opens the next chain
                after = _next_line(reader, end)[1]
                wraps = _indent(after) > _indent(following) and has_relation(after)
                opens = wraps or re.match(r"\s*&?\s*=", after)
                goes_on = _indent(following) > _indent(first) or not opens
            if not (goes_on or environments > 0):
                break
            stop, line = end, following
        return stop


def _code(line: str) -> str:
    """Without its comment, and the words and dollars that it holds in boxes."""
    return _BOX.sub(r"\\text{}", _COMMENT.sub("", line))


def _next_line(reader: Delimiters, stop: int) -> tuple[int, str]:
    """Where the line after an offset ends, and its mathematics. Remarks are passed over."""
    for _ in range(20):
        end = reader.find("\n", stop + 1)
        line = reader.text[stop + 1 : end]
        if not line.lstrip().startswith("%"):
            break
        stop = end
    return end, _code(line)


def _open_brackets(line: str) -> int:
    return sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
