"""The blocks of Markdown that are more than running text, by CommonMark and its dialects."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING

from .document import Source

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token


class Kind(Enum):
    HEADING = auto()
    UNSEEN = auto()  # code, and the lines that only open, configure or close a directive
    INDENTED = auto()  # code, where indentation means that
    HIDDEN = auto()  # only its macros count
    MATH = auto()
    EQUATIONS = auto()  # a blank line starts the next one
    LATEX = auto()
    RST = auto()
    INCLUDE = auto()


@dataclass(frozen=True)
class Block:
    """Its lines count from 0, and `stop` is past the last one."""

    kind: Kind
    start: int
    stop: int
    text: str = ""  # a heading's title, a formula on a directive's first line, a file's name
    level: int = 0


_WINDOW = 2**16  # characters that are parsed at once, since the parser's tokens are large
_DEEPEST = 10
# What holds the indented lines below it: footnotes, Pandoc's lists, MkDocs' admonitions and tabs.
_CONTAINER = re.compile(
    r"\[\^[^\]\s]+\]:|(?:\(?(?:[a-zA-Z#]|[ivxIVX]+|@[\w-]*)\)|\(\d+\)"
    r"|(?:[a-z#]|[ivx]+|[IVX]{2,})\.|[:~])[ \t]"
    r"|[A-Z]\.  |(?:!!!|\?\?\?\+?|===\+?) +\S"
)
_INFO = re.compile(
    r"\s*(?:\{(?P<name>=?[\w:+-]+)(?:\}|[ ,][^\n]*\})|(?P<word>[\w:+-]*))(?P<rest>.*)"
)
_OPTIONS = re.compile(
    r"\s*?---\n.*?^\s*---[ \t]*\n|(?:[ \t]*:[\w-]+:[^\n]*\n)*", re.DOTALL | re.MULTILINE
)
_CODE = re.compile(
    r"code.*|sourcecode|literalinclude|raw|mermaid|tikz|ojs|rscript|rcpp|sh|cat|embed|verbatim|comment"
    r"|toctree|bibliography|index|image|glue.*|ipython.*|jupyter.*|doctest|test\w+|plot|uml"
    r"|\w+-(r|python)|webr|pyodide",
    re.IGNORECASE,
)
_KINDS = {"=latex": Kind.LATEX, "=tex": Kind.LATEX, "eval-rst": Kind.RST, "eval_rst": Kind.RST}
_CHILD = re.compile(r"""\bchild\s*[=:]\s*["']?([^"',}\s]+)""")
_SWITCHED_OFF = re.compile(r"\b(include|echo|eval)\s*=\s*F(ALSE)?\b")
_HIDDEN = re.compile(r"\s*(\{\s*\.(content-)?hidden\s*\}|hidden\b)")


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.colon_fence import colon_fence_plugin

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).use(colon_fence_plugin)
    parser.block.ruler.before("list", "container", _container)
    return parser.disable(["inline", "text_join", "reference"])


def _container(state: StateBlock, line: int, end: int, _silent: bool) -> bool:
    """A rule for markdown-it: the lines that are indented below a marker are blocks, not code."""
    if not _CONTAINER.match(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line]):
        return False
    first = state.line = line + 1
    while first < end and state.isEmpty(first):
        first += 1
    if first < end and state.sCount[first] > state.sCount[line]:
        outer, state.blkIndent = state.blkIndent, min(state.sCount[first], state.sCount[line] + 4)
        state.level += 1
        state.md.block.tokenize(state, first, end)
        state.level, state.blkIndent = state.level - 1, outer
    return True


@cache
def _languages() -> set[str]:
    from pygments.lexers import get_all_lexers

    return {alias for lexer in get_all_lexers(plugins=False) for alias in lexer[1]}


def blocks(source: Source, line: int = 0) -> Iterator[Block]:
    """In order, from a line on. Each window ends before a block that may go on past it."""
    text, size = source.text, _WINDOW
    while (start := source.line_start(line)) < len(text):
        stop = text.find("\n", start + size) + 1 or len(text)
        tokens = _parser().parse(text[start:stop])
        if stop < len(text):
            cuts = (n for n in range(len(tokens) - 1, 0, -1) if _may_start_a_window(tokens, n))
            if not (cut := next(cuts, 0)):
                size *= 2
                continue
            tokens, rest = tokens[:cut], tokens[cut].map or [0]
        yield from _blocks(tokens, line, 0)
        if stop == len(text):
            return
        line, size = line + rest[0], _WINDOW


def _may_start_a_window(tokens: list[Token], n: int) -> bool:
    token = tokens[n]
    outermost = token.level == (token.type == "list_item_open")
    return bool(outermost and token.map and token.map[0]) and token.type != "code_block"


def _blocks(tokens: list[Token], offset: int, depth: int) -> Iterator[Block]:
    before = ""
    for number, token in enumerate(tokens):
        if not token.map:
            continue
        start, stop = offset + token.map[0], offset + token.map[1]
        if token.type == "heading_open":
            title = tokens[number + 1].content
            # A formula's row above a lone = is no title.
            if token.markup[0] == "#" or not re.search(r"\n|\$\$|\\|^.?$", title):
                yield Block(Kind.HEADING, start, start, title, int(token.tag[1]))
        elif token.type == "code_block" and before != "html_block":
            yield Block(Kind.INDENTED, start, stop)
        elif token.type in ("fence", "colon_fence"):
            yield from _fence(token, start, stop, depth)
        before = token.type


def _fence(token: Token, start: int, stop: int, depth: int) -> Iterator[Block]:
    info, content = _INFO.match(token.info), token.content
    assert info
    name, rest = info["name"] or "", info["rest"].strip()
    colons = token.type == "colon_fence"
    end = min(stop, start + 1 + content.count("\n") + (content[-1:] not in ("", "\n")))
    options = _OPTIONS.match(content) if name else None
    settings = options[0] if options else ""
    first = start + 1 + settings.count("\n")
    if name == "math" or (not name and info["word"] in ("math", "katex", "mathjax")):
        yield Block(Kind.EQUATIONS if name else Kind.MATH, start, end, rest * bool(name), first)
    elif kind := _KINDS.get(name or info["word"]) or (name == "raw" and _KINDS.get("=" + rest)):
        yield Block(Kind.UNSEEN, start, first)
        yield Block(kind, first, end)
    elif name == "include" and not re.search("literal|code", settings):
        yield Block(Kind.INCLUDE, start, end, rest, level=bool(re.search("start|end", settings)))
    elif name == "r" and (
        child := _CHILD.search(token.info + " " + content[:200] * content.startswith("#|"))
    ):
        yield Block(Kind.INCLUDE, start, end, child[1])
    elif colons and _HIDDEN.match(token.info):
        yield Block(Kind.HIDDEN, start, end)
    elif _is_code(name) or _SWITCHED_OFF.search(token.info) if name else not colons:
        end = start
    else:
        yield Block(Kind.UNSEEN, start + bool(rest), first)  # a title may hold a formula
        if depth < _DEEPEST:
            yield from _blocks(_parser().parse(content[len(settings) :]), first, depth + 1)
    yield Block(Kind.UNSEEN, end, stop)


def _is_code(directive: str) -> bool:
    """Any other directive, or engine of knitr, sets its content as text."""
    other_format = directive[0] == "=" and directive not in ("=html", "=markdown")
    named = directive == "include" or _CODE.fullmatch(directive)
    return other_format or bool(named) or directive.lower() in _languages()
