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
_BOX = re.compile(r"\\(?:text\w*|[hm]box|tag)\s*" + r"\{(?:[^{}]|" * 4 + r"\{\}" + r")*+\}" * 4)
_COMMENT = re.compile(r"(?<!\\)%.*")
_LETTER = re.compile(r"(?<![A-Za-z])([^\W\d]|Pr)\(|^\s*[^\W\d] *=")  # applied, or alone
_LATEX = re.compile(r"\\[A-Za-z]|(?<![A-Za-z])[^\W\d](?:[_^][{\w]|\()")
_GLYPHS = re.compile(r"^ *+\S? *+\n *+= *$", re.MULTILINE)
_LINK = rf"{RELATION.pattern}|[&+/×·]|\\(?:times|cdot|mid)(?![A-Za-z])"
_ENDS_OPEN = re.compile(rf"(?:{_LINK}|[-*](?<![\^_].)|\\\\\*?(?:\[[^\]]*\])?)\s*$")
_STARTS_OPEN = re.compile(rf"\s*(?:{_LINK}|\\\\|\\q?quad|\\right|[)\]}}])")
_OPERATOR = re.compile(r"\\(?:sum|prod|max|min)(?:\\limits|[_^](?:\w|\{[^{}]*\}))*\s*$")
_WORD = re.compile(r"(?<![\\\w])[^\W\d_]{2}")
_LABEL = re.compile(r"\s*[(\[]?\w{1,2}(?:\.\d+)?[.:)\]]\s*")  # of an equation, or in a list
_BULLET = re.compile(r"\s*[-+*]\s+(?:[$`*]|[^\W\d_]{2}|\\[(\[])")
_SIGN = re.compile(rf"\s*(?:{RELATION.pattern}|[&+×·]|\\(?:times|cdot)(?![A-Za-z]))")
_MIXED = "this line mixes words and LaTeX; put its formulas between dollar signs"
_CUT = "this formula goes on in a line with words or dollar signs; put its words in \\text{...}"


class BareLines:
    def __init__(self, text: str, *, snippet: bool = False) -> None:
        # In a file a lone number may be a page's. In a snippet, all of it is there to be checked.
        self._snippet = snippet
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
                if self._snippet and not self.pasted and _runs_into_words(reader, rows, stop):
                    stop = _next_line(reader, stop)[0]
                    found.append(Formula(source, start, text[start:stop], problem=_CUT))
                else:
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
                end, following = _next_line(reader, end)
                goes_on = self._snippet and _bridges_a_gap(line, following)
                if not goes_on:
                    end, following = _next_line(reader, stop)
            elif _ENDS_OPEN.search(line[-40:]) or _STARTS_OPEN.match(following):
                goes_on = bool(_LATEX.search(line + following)) or related or "=" in following
            elif brackets > 0 and _open_brackets(following) < 0:
                goes_on = True
            elif not (self._is_mathematics(line) and self._is_mathematics(following)):
                goes_on = False
            elif has_relation(following):
                goes_on = not related
            else:  # a factor, unless it opens the next chain
                after = _next_line(reader, end)[1]
                wraps = _indent(after) > _indent(following) and has_relation(after)
                governs = related and _OPERATOR.search(following[-80:]) and has_relation(after)
                opens = wraps or governs or re.match(r"\s*&?\s*=", after)
                goes_on = _indent(following) > _indent(first) or not opens
            if not (goes_on or environments > 0):
                break
            stop, line = end, following
        return stop

    def _is_mathematics(self, line: str) -> bool:
        return bool(_LATEX.search(line)) or (self._snippet and _is_wordless(line))


def _is_wordless(line: str) -> bool:
    """Such as a number or a bracket, but no label and no range."""
    apart = _WORD.search(line) or _LABEL.fullmatch(line) or re.search(r"\w\s*[<>=,]", line)
    return any(map(str.isalnum, line)) and not apart


def _ends_open(line: str) -> bool:
    """In a sign that needs more. The end of a row does not."""
    ending = _ENDS_OPEN.search(line[-40:])
    return bool(ending and not ending[0].startswith("\\\\"))


def _bridges_a_gap(line: str, following: str) -> bool:
    """Whether a sign joins two lines across a blank one."""
    if _DELIMITED.search(following) or has_prose(following) or _BULLET.match(following):
        return False
    if has_relation(following) and not re.match(rf"[\s&]*(?:{RELATION.pattern})", following):
        return False  # it has a left side of its own
    return any(map(str.isalnum, following)) and (_ends_open(line) or bool(_SIGN.match(following)))


def _runs_into_words(reader: Delimiters, rows: str, stop: int) -> bool:
    """Whether the next line belongs to the formula, though it cannot be read as a part of it."""
    following = _next_line(reader, stop)[1]
    if not (_DELIMITED.search(following) or has_prose(following)) or _BULLET.match(following):
        return False
    last = _code(rows.rpartition("\n")[2])
    return _ends_open(last) or bool(_SIGN.match(following)) or last.count("{") > last.count("}")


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
