"""The text between formulas: its words, and what looks like a claim and is in no formula."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator

from .document import Formula, Item, Prose, Source
from .tables import marked_up_tables

BREAK = Prose("\n\n")
RELATION = re.compile(
    r"[=∝≈≡←≤≥≠]"
    r"|\\(?:propto|approx|equiv|triangleq|coloneqq|gets|leftarrow|[lgn]eq?|perp)(?![A-Za-z])"
)
_MODEL = re.compile(
    r"\\(?:alpha|beta|gamma|xi|delta|pi)\s*\\?[_^][{\w\\]"
    r"|(?:[αβγξδ]|\b(?:alpha|beta|gamma|xi|delta)(?=\\?_))[^\s(=]{1,24}\("
    r"|\b(?:P|p|Pr)\s?(?:\\left)?\((?:[^()]*(?:_|<sub>|[ₜₙ₁])|[^=]*=.*(?:\\sum|\\prod|[∑Σ∏]))"
)
# The halves of `$\beta_T(i)$ = 1`.
_LEFT_SIDE = re.compile(r"(\\(alpha|beta|gamma|xi|delta)_|\b[Pp]\([^$]*_)[^$=]*(\$|\\\))\Z")
_VALUE = re.compile(r" *= *(\d|\S*[_(])")
_INNER = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|[_^]\{[^{}]*\}|</?[A-Za-z][^<>]*>")
_WORD = re.compile(r"(?<=\s)(?!sum|prod|max|log)[A-Za-z]{3,}[,.]?\s|[\u3040-\ud7af]{2}")
_SEGMENT_END = re.compile(r"[\n$]|\\[(\[]|\Z")
_MARKUP = re.compile(
    r"(?=[<{(\[\]!*`~_\\\n])(?:</?[A-Za-z][^<>]{0,2000}>|\{%.{0,300}?%\}|\{\{.{0,300}?\}\}"
    r"|\{[#.:][^{}\n]{0,300}\}|\{\w+\}|(?<=\])\([^()\n]{0,2000}\)|\[\^[^\]\s]{1,80}\]:?"
    r"|\[![\w-]+\][+-]?|!?\[|\]|[*`]+|~~|(?<!\w)_+|_+(?!\w)|\\(?=\W)"
    r"|(?P<line>\n)[ \t>]*(?:(?:\#+|[-+*]) +|[-=~^|: ]{3,}$|\([\w:-]+\)=$)*)",
    re.MULTILINE,
)
_REACH = 300  # characters on either side of a relation
_CHUNK = 2**16
_STRAY = "this looks like a claim, but is not marked as a formula in a way that the tool knows"


def has_relation(latex: str) -> bool:
    """Whether there is one outside all brackets and scripts."""
    for _ in range(4):
        latex = _INNER.sub(" ", latex)
    return bool(RELATION.search(latex))


class Net:
    """Catches claims about the model in text that no rule has taken for mathematics."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.floor = 0  # all before it is accounted for

    def scan(self, start: int, stop: int, ceiling: int | None = None) -> Iterator[Formula]:
        """For each relation between `start` and `stop`, looks at the line around it."""
        text = self.source.text
        while relation := RELATION.search(text, max(start, self.floor), stop):
            at = relation.start()
            first = max(self.floor, at - _REACH)
            first = max(first, text.rfind("\n", first, at) + 1)
            end = _SEGMENT_END.search(text, at, min(at + _REACH, ceiling or len(text)))
            self.floor = max(end.start() if end else 0, relation.end())
            line = text[first : self.floor]
            parts = _WORD.split(line) if has_relation(line) else ()
            claims = any(_MODEL.search(part) and has_relation(part) for part in parts)
            if claims or (
                _VALUE.match(line) and _LEFT_SIDE.search(text, max(first - 80, 0), first)
            ):
                first += len(line) - len(line.lstrip())
                yield Formula(self.source, first, line.strip(), standalone=False, problem=_STRAY)


def marked_up(source: Source, start: int, stop: int, *, net: bool = True) -> Iterator[Item]:
    """The words of a stretch of Markdown or reStructuredText, a part at a time."""
    for offset, table in marked_up_tables(source, start, stop):
        yield from _running(source, start, offset, net=net)
        yield table
        start = offset
    yield from _running(source, start, stop, net=net)


def _running(source: Source, start: int, stop: int, *, net: bool) -> Iterator[Item]:
    catcher = Net(source)
    while start < stop:
        end = stop if stop - start < _CHUNK else source.text.find("\n", start + _CHUNK, stop) + 1
        end = end or stop
        catcher.floor = start
        for stray in catcher.scan(start, end, end) if net else ():
            yield _words(source, start, stray.start)
            yield stray
            start = stray.end
        yield _words(source, start, end)
        start = end


def _words(source: Source, start: int, stop: int) -> Prose:
    opening = "\n" * (source.text[start - 1 : start] in "\n")  # for the marks that open a line
    words = _MARKUP.sub(r"\g<line>", opening + source.text[start:stop])
    return Prose(html.unescape(words[len(opening) :]))
