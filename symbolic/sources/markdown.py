"""Markdown in its dialects, and plain or pasted text."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from .bare import BareLines
from .delimiters import OPENER, Delimiters, unquoted
from .document import Formula, Heading, Item, Prose, Source, directive, formula

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_INLINE = re.compile(
    r"(?P<comment><!--)|(?P<role>\{math\})?(?P<ticks>`+)|(?P<script><script type=.math/tex[^>]*>)"
    r"|<(?P<tag>pre|code|script|style)\b|(?P<raw>\{%\s*highlight)"
    r"|<img [^<>]*?(?:equation\?tex|latex|eeimg)[^<>]*?alt=\"(?P<alt>[^\"<>]*)\"|" + OPENER,
    re.DOTALL,
)
_MATH_FENCE = re.compile(r"\{?(math|katex|mathjax)\b|\{=(la)?tex\}")
_PROSE_FENCE = re.compile(
    r"\{(prf:\w+|note|tip|hint|warning|important|caution|attention|admonition|seealso|dropdown"
    r"|margin|sidebar|toggle|exercise|solution|theorem|proof|lemma|definition|card|tab-\w+)\b"
)
_OPTION = re.compile(r"^[ \t>]*:[\w-]+:.*", re.MULTILINE)
_NOT_CODE = re.compile(r"(!!!|\?\?\?|===|:::|<\w)")


@dataclass(frozen=True)
class _Block:
    start: int
    stop: int
    math: tuple[int, int] | None = None
    heading: Heading | None = None
    indented: bool = False


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "text_join", "lheading"])


def _blocks(text: str, offset: int = 0, depth: int = 0) -> Iterator[_Block]:
    """Code, mathematics in fences, and headings, in order."""
    starts = [offset, *(offset + m.end() for m in re.finditer("\n", text)), offset + len(text)]
    tokens, before = _parser().parse(text.replace("\r", " ")), ""
    for number, token in enumerate(tokens):
        if not token.map:
            continue
        first, last = token.map
        start, stop = starts[first], starts[last]
        if token.type == "heading_open":
            heading = Heading(tokens[number + 1].content, int(token.tag[1]))
            yield _Block(start, start, heading=heading)
        elif token.type == "code_block" and not _NOT_CODE.match(before):
            yield _Block(start, stop, indented=True)
        elif token.type == "fence":
            lines = len(token.content.splitlines())
            inner = (starts[first + 1], starts[min(first + 1 + lines, last)])
            if _PROSE_FENCE.match(token.info.strip()) and depth < 10:
                yield _Block(
                    start, start + text[start - offset :].index(token.markup) + len(token.markup)
                )
                yield from _blocks(text[inner[0] - offset : inner[1] - offset], inner[0], depth + 1)
                yield _Block(inner[1], stop)
            else:
                yield _Block(start, stop, inner if _MATH_FENCE.match(token.info.strip()) else None)
        before = token.content if token.type != "code_block" else before


def read_markdown(source: Source) -> Iterator[Item]:
    yield from _scan(source, list(_blocks(source.text)))


def read_text(source: Source) -> Iterator[Item]:
    """Like Markdown, but indentation means nothing, and a line of bare LaTeX counts too."""
    blocks = [block for block in _blocks(source.text) if not block.indented]
    yield from _scan(source, blocks, BareLines(source.text))


def read_snippet(source: Source) -> list[Item]:
    """Text that was handed over to be checked. If it holds no formula, all of it is one."""
    items = list(read_text(source))
    if any(isinstance(item, Formula) for item in items) or "$" in source.text:
        return items
    return [*items, Formula(source, 0, source.text)]


def _scan(source: Source, blocks: list[_Block], bare: BareLines | None = None) -> Iterator[Item]:
    text, reader = source.text, Delimiters(source, source.text)
    for block in [*blocks, _Block(len(text), len(text))]:
        while reader.position < block.start:
            stop = min(reader.find("\n", reader.position) + 1, block.start) if bare else block.start
            if bare and (found := bare.read(reader)):
                yield from found
            elif match := _INLINE.search(text, reader.position, stop):
                yield Prose(text[reader.position : match.start()])
                yield from _inline(reader, match)
            else:
                yield Prose(text[reader.position : stop])
                reader.position = stop
        if reader.position > block.start:
            continue  # it stood inside a formula or a comment
        reader.position = block.stop
        if block.heading is not None:
            yield block.heading
        if block.math:
            body = _OPTION.sub(lambda option: " " * len(option[0]), text[slice(*block.math)])
            yield from formula(source, block.math[0], unquoted("\n" + body)[1:].replace("$$", "  "))


def _inline(reader: Delimiters, match: re.Match[str]) -> Iterator[Item]:
    source, text, start = reader.source, reader.text, match.end()
    if match["comment"]:
        stop = reader.find("-->", start)
        if stop == len(text):
            yield Formula(source, match.start(), "<!--", problem="this comment is never closed")
        yield from directive(source, match.start(), text[start:stop])
        reader.position = stop + 3
    elif ticks := match["ticks"]:
        stop = reader.find(ticks, start)
        closed = stop < reader.paragraph_end(start)
        reader.position = stop + len(ticks) if closed else start
        if closed and match["role"]:
            yield from reader.emit(start, stop, standalone=False)
    elif match["script"]:
        reader.position = reader.find("</script>", start)
        yield from reader.emit(start, reader.position, standalone="display" in match[0])
    elif match["tag"] or match["raw"]:
        stop = reader.find(f"</{match['tag']}>" if match["tag"] else "endhighlight", start)
        reader.position = stop if stop < len(text) else start
    elif (alt := match["alt"]) is not None:
        reader.position = start
        padded = re.sub(r"&\w+;", lambda e: html.unescape(e[0]).ljust(len(e[0])), alt)
        yield from formula(source, match.start("alt"), padded, source.opens_line(match.start()))
    else:
        yield from reader.read(match)
