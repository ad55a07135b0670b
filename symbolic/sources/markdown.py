"""Markdown in its dialects, and plain or pasted text."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from urllib.parse import unquote, unquote_plus

from ..limits import TooLarge
from ..syntax.definitions import DEFINER
from ..syntax.tokens import Token
from .bare import BareLines
from .blocks import Block, Kind, blocks
from .delimiters import OPENER, Delimiters, equations, looks_like_latex, unquoted
from .document import Formula, Heading, Item, Source, assembled, directive, formula
from .joining import joined
from .project import Project
from .prose import BREAK, marked_up
from .rst import read_rst
from .tex import definition_end, read_latex


def _tag(name: str) -> str:
    """A tag of Liquid, Hugo or Quarto."""
    return rf"\{{(?:\{{[<%]|%-?)\s*{name}(?:[ \t][^\n]{{0,200}}?)?(?:-?%\}}|[>%]\}}\}})\}}?"


# How a stretch opens, and how it closes.
_UNSEEN = {
    _tag("comment"): _tag("(?:end|/)comment"),
    _tag("highlight"): _tag("(?:end|/ ?)highlight"),
    _tag("codeblock"): _tag("endcodeblock"),
    r"\{::comment\}": r"\{:/(?:comment)?\}",
    r"\{\{[<%]?/\*": r"\*/[>%]?\}\}",
    r"\{/\*": r"\*/\}",
    r"%%(?!check|latex)": r"%%(?!\w)",  # Obsidian
} | {
    rf"<{name}\b(?![^<>]*math/tex)": rf"</{name}>"
    for name in ("pre", "code", "script", "style", "textarea", "template", "kbd", "samp")
}
_MATHEMATICS = {
    _tag("(?:katex|math|latex|mathjax)"): _tag("(?:end|/ ?)(?:katex|math|latex|mathjax)"),
    r"<script type=.math/tex[^<>]*>": "</script>",
    r"<d-math[^<>]*>": "</d-math>",
    r"\[latex\]": r"\[/latex\]",
}
_CLOSERS = [re.compile(closer) for closer in (_UNSEEN | _MATHEMATICS).values()]
_INLINE = re.compile(
    r"(?=[{<%\[\]`$\\])(?:"
    + "".join(f"(?P<pair{n}>{opener})|" for n, opener in enumerate(_UNSEEN | _MATHEMATICS))
    + r"(?P<comment><!--)|(?P<role>\{math\})?(?P<ticks>`+)|(?P<percent>(?<![^\n])%)"
    r"|\{(?:\{<\s*include|%\s*include_relative)\s+(?P<include>[^\s>%]+)\s*(?:>\}|%)\}"
    r"|<img (?=[^<>]{0,2000}?(?:equation\?tex|latex|eeimg))[^<>]{0,2000}?"
    r"alt=\"(?P<alt>[^\"<>]*=[^\"<>]*)\"[^<>]*>?"
    r"|(?:\]\(|<img [^<>]{0,200}?src=\")(?:https?:)?//[^\s?\"]{0,99}"
    r"(?:codecogs[^\s?]{0,50}\?|/math\?math=|/equation\?tex=)"
    r"(?P<url>(?:(?!&mode=)[^\n()\"]|\([^\n()\"]*+\)){1,5000}+)"
    r"|(?P<link>\]\((?:https?:)?//[^\s()]*\)|<(?:a|img) [^<>]{0,2000}>)"
    rf"|(?P<definition>{DEFINER.pattern})|{OPENER})",
    re.DOTALL,
)
_ESCAPE = re.compile(r"&#?\w+;|(?:%[0-9A-Fa-f]{2})+|.", re.DOTALL)
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\n(?=[\w#\"-]+ ?[:=]|#).{0,20000}?\n(\1|\.\.\.)[ \t]*\n", re.DOTALL
)
_TITLE = re.compile(r"""^title ?[:=] *["']?(.*?)["']?$""", re.MULTILINE)
_MYST = re.compile(
    r"^jupytext:|^kernelspec:|^(?:```+|:::+)\{(?:math|note|code-|prf:|figure)|^\([\w:-]+\)=$", re.M
)
_PERCENT = "MyST hides a line that starts with %, and other Markdown shows it"
_PART = "only a part of this file is included, which the tool does not follow"


def read_markdown(source: Source, project: Project) -> Iterator[Item]:
    return joined(_Reader(source, project).markdown())


def read_text(source: Source, project: Project) -> Iterator[Item]:
    """Like Markdown, but indentation means nothing, and a line of bare LaTeX counts too."""
    found = (block for block in blocks(source) if block.kind is not Kind.INDENTED)
    return joined(_Reader(source, project, BareLines(source.text)).scan(found, len(source.text)))


def read_snippet(source: Source) -> list[Item]:
    """Text that was handed over to be checked. If it holds no formula, all of it is one."""
    items = list(read_text(source, Project(source.path)))
    if any(isinstance(item, Formula) for item in items) or "$" in source.text:
        return items
    return [*items, Formula(source, 0, source.text)]


class _Reader(Delimiters):
    def __init__(self, source: Source, project: Project, bare: BareLines | None = None) -> None:
        super().__init__(source)
        self.project, self.bare = project, bare

    @cached_property
    def is_myst(self) -> bool:
        marks = (self.project.root / name for name in ("myst.yml", "_toc.yml"))
        named = self.source.path.lower().endswith(".myst")
        return named or bool(_MYST.search(self.text)) or any(map(Path.exists, marks))

    def markdown(self) -> Iterator[Item]:
        """Front matter may define macros, and hold an abstract."""
        if front := _FRONT_MATTER.match(self.text):
            yield from (Heading(title, 0) for title in _TITLE.findall(front[0])[:1])
            yield from (item for item in self.scan([], front.end()) if isinstance(item, Formula))
        lines = front[0].count("\n") if front else 0
        yield from self.scan(blocks(self.source, lines), len(self.text))

    def scan(self, found: Iterable[Block], end: int) -> Iterator[Item]:
        line_start = self.source.line_start
        for block in chain(found, [None]):
            start = line_start(block.start) if block else end
            while self.position < start:
                yield from self.running_text(start)
            if block and self.position == start:  # or else it stood inside a formula or a comment
                yield BREAK
                yield from self.block(block, start, line_start(block.stop))
                self.position = line_start(block.stop)

    def running_text(self, stop: int) -> Iterator[Item]:
        start, pasted = self.position, bool(self.bare and self.bare.pasted)
        if self.bare:
            if found := self.bare.read(self):
                yield from found
                return
            stop = min(self.find("\n", start) + 1, stop)
        matches = _INLINE.finditer(self.text, start, stop)
        match = next((match for match in matches if match.lastgroup), None)
        yield from marked_up(self.source, start, match.start() if match else stop, net=not pasted)
        self.position = match.end() if match else stop
        yield from self.inline(match) if match else ()

    def block(self, block: Block, start: int, stop: int) -> Iterator[Item]:
        source, kind = self.source, block.kind
        if kind is Kind.HEADING:
            yield Heading(block.text, block.level)
        elif kind in (Kind.MATH, Kind.EQUATIONS):
            if block.text:
                yield from formula(source, self.text.index(block.text, start), block.text)
            first = min(source.line_start(block.level), stop)
            body = unquoted("\n" + self.text[first:stop])[1:].replace("$$", "  ")
            yield from (formula if kind is Kind.MATH else equations)(source, first, body)
        elif kind in (Kind.LATEX, Kind.RST) and start < stop:
            yield from (read_latex if kind is Kind.LATEX else read_rst)(
                source, self.project, start, stop
            )
        elif kind is Kind.INCLUDE:
            command = Formula(source, start, self.text[start : self.find("\n", start)])
            yield from (
                [replace(command, problem=_PART)]
                if block.level
                else self.include(command, block.text)
            )
        elif kind is Kind.HIDDEN:
            while match := DEFINER.search(self.text, self.position, stop):
                yield from self.definition(match.start(), match.end())

    def include(self, command: Formula, name: str) -> Iterator[Item]:
        folders = (
            [self.project.root]
            if name.startswith("/")
            else [Path(self.source.path).parent, self.project.main.parent]
        )
        paths = [folder / name.lstrip("/") for folder in folders]
        return self.project.follow(command, paths, lambda file: read_markdown(file, self.project))

    def definition(self, start: int, head: int) -> Iterator[Item]:
        try:
            self.position = definition_end(
                self.source, start, min(self.paragraph_end(start), start + 2_000)
            )
        except TooLarge:
            self.position = head
        else:
            yield from self.emit(start, self.position, standalone=False)

    def inline(self, match: re.Match[str]) -> Iterator[Item]:
        source, text, (outer, start) = self.source, self.text, match.span()
        group = match.lastgroup or ""
        if group.startswith("pair"):
            yield from self.pair(int(group.removeprefix("pair")), outer, start)
        elif group == "comment":
            stop = self.find("-->", start)
            if stop == len(text):
                yield Formula(source, outer, "<!--", problem="this comment is never closed")
            yield from directive(source, outer, text[start:stop])
            self.position = stop + 3
        elif ticks := match["ticks"]:
            stop = self.search(re.compile(f"(?<!`){ticks[:80]}(?!`)"), start)
            if stop < self.paragraph_end(start):
                self.position = stop + len(ticks)
                yield from self.emit(start, stop, standalone=False) if match["role"] else ()
        elif group == "percent":
            self.position = self.find("\n", start)
            yield from directive(source, outer, line := text[start : self.position])
            if looks_like_latex(line) and "hmmproof" not in line and not self.is_myst:
                yield Formula(source, outer, match[0] + line, problem=_PERCENT)
        elif group == "include":
            yield from self.include(Formula(source, outer, match[0]), match[group])
        elif group in ("alt", "url"):
            yield from self.image(match, group)
        elif group == "definition":
            yield from self.definition(outer, start)
        elif group == "math" and (extent := self.enclosed(outer, match[0])):
            inside = text[slice(*extent)]
            if "intertext" in inside and match[0].startswith("\\begin"):
                yield from read_latex(source, self.project, *extent)
            else:
                yield from self.emit(*extent, standalone=source.opens_line(outer) or "\n" in inside)

    def pair(self, number: int, outer: int, start: int) -> Iterator[Item]:
        stop = self.search(_CLOSERS[number], start)
        if not (closer := _CLOSERS[number].match(self.text, stop)):
            return
        if number < len(_UNSEEN):
            self.position = closer.end()
        elif not re.match(
            r"\s*(\$|\\[\[(])", self.text[start : start + 80]
        ):  # or else it only shields one
            self.position = closer.end()
            yield from self.emit(start, stop, standalone=self.source.opens_line(outer))

    def image(self, match: re.Match[str], group: str) -> Iterator[Item]:
        """A picture that a service typesets from the LaTeX in its address."""
        pieces, address = [], group == "url"
        is_form = (
            address and "codecogs" not in match[0] and "%2" in match[0] and "%20" not in match[0]
        )
        decoded = (unquote_plus if is_form else unquote) if address else str
        for part in _ESCAPE.finditer(self.text, *match.span(group)):
            plain = html.unescape(decoded(part[0]).replace("&space;", " "))
            pieces.append(Token(plain, *part.span()))
        yield assembled(self.source, pieces, self.source.opens_line(match.start()))
