"""reStructuredText."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .delimiters import equations
from .document import Formula, Heading, Item, Source, blanked, directive, formula
from .joining import joined
from .project import Project
from .prose import BREAK, marked_up
from .tex import read_latex

# Bullets, numbers and the names of fields, after which a block may start on the same line.
_MARKERS = r"[ \t]*+(?:(?:[-*+•]|\(?(?:\d+|[A-Za-z#]|[ivxIVX]+)[.)]|:[\w -]+:)[ \t]++){0,9}"
_BLOCK = re.compile(
    rf"^(?P<indent>{_MARKERS})(?:\.\.(?: +|$)(?:(?:\|[^|\n]+\| +)?(?P<name>[\w:.+-]+?) ?::(?!\S)"
    r"|(?P<note>\[[^\]\n]+\])|(?P<comment>))|(?P<doctest>>>> )|(?P<literal>.*::[ \t]*$))"
    r"|^[ \t]*+(?P<title>\S.*)\n(?P<rule>[!-/:-@\[-`{-~])(?P=rule){2,}[ \t]*$",
    re.MULTILINE,
)
_TEXT = r"(?:[^`\n]|\n(?![ \t]*\n)){1,5000}+"
_INLINE = re.compile(
    rf"``(?:[^\n]|\n(?![ \t]*\n)){{1,500}}?``|(?::(?P<role>[\w.+:-]{{1,40}}):)?`(?P<text>{_TEXT})`"
    r"(?::(?P<suffix>[\w.+-]+):|(?P<link>_))?"
)
_CODE = re.compile(
    r"code.*|sourcecode|literalinclude|doctest|test\w+|raw|plot|ipython|jupyter.*|highlight|toctree"
    r"|graphviz|digraph|mermaid|uml|tikz|image|index|meta|nb(in|out)put"
)
_OPTIONS = re.compile(r"(?:\n[ \t]*:[\w-]+:(?!`).*)*")
_DERIVED = re.compile(r"\s*([\w.+-]+)\((\w+)\)")
_BLANK_LINE = re.compile(r"\n[ \t]*(?:\n|\Z)")
_IN_CELLS = "this formula runs over several lines of a table's cell"
_PART = "only a part of this file is included, which the tool does not follow"


def read_rst(
    source: Source, project: Project, start: int = 0, stop: int | None = None
) -> Iterator[Item]:
    return joined(_Reader(project).read(source, start, stop))


class _Reader:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.roles: set[str | None] = {"math"}  # that set formulas; None is the default role
        self.rules: dict[str, int] = {}  # a heading's level is the order in which its rule appears

    def read(self, source: Source, position: int = 0, stop: int | None = None) -> Iterator[Item]:
        text, stop = source.text, stop or len(source.text)
        while match := _BLOCK.search(text, position, stop):
            yield from self.inline(source, position, match.start())
            position = match.end()
            if match["title"]:
                yield Heading(
                    match["title"], self.rules.setdefault(match["rule"], len(self.rules) + 1)
                )
                yield from self.inline(source, *match.span("title"))
            elif match["doctest"]:
                position = _paragraph_end(text, position, stop)
            elif match["literal"]:
                yield from self.inline(source, *match.span("literal"))
                if _BLANK_LINE.match(text, position):
                    position = _block_end(text, match, stop)
            elif match["comment"] is not None:
                # Two dots before a blank line are an empty comment, which hides nothing.
                end = (
                    position if _BLANK_LINE.match(text, position) else _block_end(text, match, stop)
                )
                yield from directive(source, match.start(), text[position:end])
                position = end
            elif match["name"]:
                position, items = self.directive(source, match, stop)
                yield from items
            yield BREAK
        yield from self.inline(source, position, stop)

    def directive(
        self, source: Source, match: re.Match[str], stop: int
    ) -> tuple[int, Iterator[Item]]:
        """Where to go on, and what was found up to there. Most directives hold text."""
        text, name, start = source.text, match["name"].lower(), match.end()
        line_end = text.find("\n", start, stop) % (stop + 1)
        argument, options = text[start:line_end].strip(), _OPTIONS.match(text, line_end, stop)
        assert options
        if name == "default-role":
            self.roles = self.roles - {None} | ({None} if argument in self.roles else set())
        elif name == "role" and (role := _DERIVED.match(argument)) and role[2] in self.roles:
            self.roles.add(role[1])
        elif (
            name == "include"
            and not re.search(":(literal|code):", options[0])
            and argument[:1] != "<"
        ):
            command = Formula(source, match.end("indent"), text[match.end("indent") : line_end])
            if re.search(":(start|end)-", options[0]):
                return options.end(), iter([replace(command, problem=_PART)])
            here = Path(source.path).parent
            folders = [here, *here.resolve().parents] if argument.startswith("/") else [here]
            paths = [folder / argument.lstrip("/") for folder in folders]
            return options.end(), self.project.follow(command, paths, self.read)
        elif name == "math":
            end = _block_end(text, match, stop)
            body = text[start:line_end] + blanked(options[0]) + text[options.end() : end]
            return end, equations(source, start, body)
        elif name == "raw" and "latex" in argument.split():
            end = _block_end(text, match, stop)
            return end, read_latex(source, self.project, options.end(), end)
        elif name == "raw" and "html" in argument.split():
            end = _block_end(text, match, stop)
            return end, marked_up(source, options.end(), end)
        elif _CODE.fullmatch(name):
            return _block_end(text, match, stop), iter(())
        else:
            return start, iter(())
        return options.end(), iter(())

    def inline(self, source: Source, start: int, stop: int) -> Iterator[Item]:
        for match in _INLINE.finditer(source.text, start, stop):
            yield from marked_up(source, start, match.start())
            start, role = match.end(), match["role"] or match["suffix"]
            if not match["text"] or role in ("code", "literal", "samp"):
                continue
            if role not in self.roles or match["link"]:
                yield from marked_up(source, *match.span("text"))
            elif re.search(r"\|\n[ \t]*\|", match["text"]):
                yield Formula(source, match.start("text"), match["text"], False, _IN_CELLS)
            else:
                yield from formula(source, match.start("text"), match["text"], standalone=False)
        yield from marked_up(source, start, stop)


def _paragraph_end(text: str, start: int, stop: int) -> int:
    blank = _BLANK_LINE.search(text, start, stop)
    return blank.start() if blank else stop


def _block_end(text: str, opening: re.Match[str], stop: int) -> int:
    """The end of the lines that are indented deeper than the one that opens them."""
    indent = len(opening["indent"].expandtabs())
    deeper = rf"[ \t]{{{indent + 1}}}| *\t{{{indent // 8 + 1}}}"
    end = re.compile(rf"\n(?![ \t]*$|{deeper})", re.MULTILINE).search(text, opening.end(), stop)
    return end.start() if end else stop
