"""Tables in running text, cut into cells. The formulas in them are also read on their own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..gaps import Span
from .document import Formula, Prose, Source, blanked

_LONGEST = 8_000  # characters
_OPENING = re.compile(
    r"^[ \t>]*(?=[-|:+= ]*[|+])[|+]? *:?[-=]+:? *(?:[|+] *:?[-=]+:? *)+[|+]?[ \t\r]*$"
    r"|(?P<html><table\b)",
    re.MULTILINE,
)
_PIPE_CELL = re.compile(r"(?:\$[^$\n]*\$|`[^`\n]*`|\\.|[^|\n])+")
_RULE = re.compile(r"[-+=|: \t>\r]*$")
_HTML_ROW = re.compile(r"<tr\b.*?</tr>", re.DOTALL)
_HTML_CELL = re.compile(r"<t[dh]\b[^<>]*>(.*?)</t[dh]>", re.DOTALL)
_TEX_RULES = re.compile(
    r"(?<!\\)%[^\n]*|\\(?:hline|toprule|midrule|bottomrule|addlinespace|endhead)\b"
    r"|\\(?:cline|cmidrule|rowcolor|cellcolor)(?:\(\w*\)|\[\w*\])?\{[^{}]*\}|(?<=\\\\)\[[^\]]*\]"
)
_TEX_BREAK = re.compile(r"\$[^$]*\$|(?P<row>\\\\)|\\.|(?P<cell>&)", re.DOTALL)
TABULARS = ("tabular", "tabular*", "tabularx", "longtable")


@dataclass(frozen=True)
class Table(Prose):
    """It adds no words of its own. A cell's text is as it was written, with its markup."""

    rows: tuple[tuple[Formula, ...], ...]


def marked_up_tables(source: Source, start: int, stop: int) -> Iterator[tuple[int, Table]]:
    """Those of Markdown, reStructuredText and HTML whose head ends in a stretch, with where."""
    for opening in _OPENING.finditer(source.text, start, stop):
        if opening["html"]:
            rows = _html_rows(source.text, opening.start())
        elif "+-" not in opening[0] or "|" in opening[0]:
            rows = _pipe_rows(source.text, opening.start())
        else:
            continue  # a line between the rows of a grid
        yield opening.start(), _table(source, source.text, rows)


def tabular(source: Source, name: str, start: int) -> Iterator[Table]:
    """The LaTeX table whose body begins at an offset."""
    stop = source.text.find(f"\\end{{{name}}}", start, start + _LONGEST)
    if name not in TABULARS or stop < 0:
        return
    body = _TEX_RULES.sub(lambda rule: blanked(rule[0]), source.text[start:stop])
    rows: list[list[Span]] = [[]]
    position = 0
    for mark in (m for m in _TEX_BREAK.finditer(body + "\\\\") if m.lastgroup):
        rows[-1].append((position, mark.start()))
        rows += [[]] if mark["row"] else []
        position = mark.end()
    yield _table(source, body, rows, start)


def _html_rows(text: str, start: int) -> Iterator[list[Span]]:
    stop = text.find("</table>", start, start + _LONGEST)
    for row in _HTML_ROW.finditer(text, start, max(stop, start)):
        yield [cell.span(1) for cell in _HTML_CELL.finditer(text, *row.span())]


def _pipe_rows(text: str, rule: int) -> Iterator[list[Span]]:
    start = text.rfind("\n", 0, max(rule - 1, 0)) + 1
    for line in text[start : start + _LONGEST].split("\n"):
        if "|" not in line and "+-" not in line and "+=" not in line:
            return
        if not _RULE.match(line):
            first, last = len(line) - len(line.lstrip(" \t>")), len(line.rstrip())
            cells = [cell.span() for cell in _PIPE_CELL.finditer(text, start + first, start + last)]
            yield [(start, start)] * line.startswith("||", first) + cells
        start += len(line) + 1


def _table(source: Source, text: str, rows: Iterable[list[Span]], offset: int = 0) -> Table:
    def cell(start: int, stop: int) -> Formula:
        written = text[start:stop].lstrip()
        return Formula(source, offset + stop - len(written), written.rstrip(), standalone=False)

    cells = (tuple(cell(*span) for span in row) for row in rows)
    return Table("", tuple(row for row in cells if any(cell.text for cell in row)))
