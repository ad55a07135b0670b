"""Markdown in its dialects, and plain or pasted text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .bare import BareLines
from .blocks import Block, BlockKind, blocks
from .delimiters import equations, unquoted
from .document import Formula, Heading, Item, Prose, Source, formula
from .inline import RunningText
from .joining import joined
from .project import ONLY_A_PART, Project
from .prose import BREAK
from .rst import read_rst

_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\n(?=[\w\"-]+ ?[:=]).{0,20000}?\n(\1|\.\.\.)[ \t]*\n", re.DOTALL
)
_TITLE = re.compile(r"""^title ?[:=] *["']?(.*?)["']?$""", re.MULTILINE)


def read_markdown(source: Source, project: Project) -> Iterator[Item]:
    return joined(_Reader(source, project).markdown())


def read_text(source: Source, project: Project, *, snippet: bool = False) -> Iterator[Item]:
    """Like Markdown, but indentation means nothing, and a line of bare LaTeX counts too."""
    found = (block for block in blocks(source) if block.kind is not BlockKind.INDENTED)
    return joined(_Reader(source, project, BareLines(source.text, snippet=snippet)).scan(found))


def read_snippet(source: Source) -> list[Item]:
    """Text that was handed over to be checked. If it holds no formula, all of it is one."""
    items = list(read_text(source, Project(source.path), snippet=True))
    if any(isinstance(item, Formula) for item in items) or "$" in source.text:
        return items
    return [*items, Formula(source, 0, source.text)]


class _Reader:
    def __init__(self, source: Source, project: Project, bare: BareLines | None = None) -> None:
        self.source, self.project, self.bare = source, project, bare
        self.running = RunningText(source, project, self.include)

    def markdown(self) -> Iterator[Item]:
        """Front matter may define macros, and hold an abstract."""
        if front := _FRONT_MATTER.match(self.source.text):
            yield from (Heading(title, 0) for title in _TITLE.findall(front[0])[:1])
            yield from (item for item in self.text(front.end()) if not isinstance(item, Prose))
        yield from self.scan(blocks(self.source, front[0].count("\n") if front else 0))

    def scan(self, found: Iterable[Block]) -> Iterator[Item]:
        for block in found:
            start, stop = map(self.source.line_start, (block.start, block.stop))
            yield from self.text(start)
            if self.running.position == start:  # or else it stood inside a formula or a comment
                yield BREAK
                yield from self.block(block, start, stop)
                self.running.position = stop
        yield from self.text(len(self.source.text))

    def text(self, stop: int) -> Iterator[Item]:
        running, bare = self.running, self.bare
        while bare and running.position < stop:
            line_end = min(running.find("\n", running.position) + 1, stop)
            yield from bare.read(running) or running.read(line_end, net=not bare.pasted)
        yield from running.read(stop)

    def block(self, block: Block, start: int, stop: int) -> Iterator[Item]:
        source, running, text = self.source, self.running, self.source.text
        quoted = max(start, text.find(block.text, start, stop))  # where the block's text stands
        match block.kind:
            case BlockKind.HEADING:
                yield Heading(block.text, block.level)
            case BlockKind.CAPTION:
                running.position = quoted
                yield from running.read(quoted + len(block.text))
                yield BREAK
            case BlockKind.FORMULA:
                yield from formula(source, quoted, block.text)
            case BlockKind.MATH | BlockKind.EQUATIONS:
                body = unquoted("\n" + text[start:stop])[1:].replace("$$", "  ")
                yield from (formula if block.kind is BlockKind.MATH else equations)(
                    source, start, body
                )
            case BlockKind.LATEX:
                yield from running.latex.block(start, stop)
            case BlockKind.RST:
                yield from read_rst(source, self.project, start, stop)
            case BlockKind.INCLUDE:
                yield from self.include(Formula(source, quoted, block.text), block.text)
            case BlockKind.EXCERPT:
                yield Formula(source, quoted, block.text, problem=ONLY_A_PART)
            case BlockKind.HIDDEN:
                yield from running.hidden(stop)

    def include(self, command: Formula, name: str) -> Iterator[Item]:
        folders = [Path(self.source.path).parent, self.project.main.parent]
        paths = [self.project.root / name[1:]] if name[:1] == "/" else [f / name for f in folders]
        return self.project.follow(command, paths, lambda file: read_markdown(file, self.project))
