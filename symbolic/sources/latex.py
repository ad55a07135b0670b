"""LaTeX files, with the files that they include from their own project."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from .delimiters import OPENER, Delimiters, group_end
from .document import (
    Directive,
    Formula,
    Heading,
    Item,
    Prose,
    Source,
    blanked,
    directive,
    tex_comments,
)

Include = Callable[[str, str], Iterator[Item]]  # from a name and its usual extension

_RANKS = ("title", "part", "chapter", "section", "subsection", "subsubsection")
_VERBATIM = re.compile(r"\\begin\{(verbatim\*?|Verbatim|lstlisting|minted|comment|alltt)\}")
_STRUCTURE = (
    r"\\(?P<rank>title|part|chapter|(?:sub){0,2}section)\*?(?:\[[^\]\n]*\])?\s*(?P<title>\{[^\n]{0,200})"
    r"|\\(?:input|include|subfile)\b\s*(?:\{(?P<input>[^{}\n]*)\}|(?P<bare>[\w./-]+))"
    r"|\\usepackage(?:\[[^\]\n]*\])?\{(?P<packages>[^{}]*)\}"
    r"|(?P<chunk>\n<<[^\n]{0,500}>>=)|\\verb\*?(?P<quote>[^A-Za-z\s])|(?P<off>\\iffalse\b)|(?P<finish>\\end\{document\})"
    r"|(?P<break>\\\\(?:\[[^\]\n]{0,12}\])?)|(?P<word>\\(?!begin|def|let|Decl|\w*command)[A-Za-z]+)|"
)
_TOKEN = re.compile(f"(?P<verbatim>{_VERBATIM.pattern})|{_STRUCTURE}{OPENER}", re.DOTALL)
_WORD = re.compile(r"\\[A-Za-z]+")
_SHORTHAND = re.compile(
    r"\\\w+\*?\s*\{?(\\[A-Za-z]+)\}?\s*(\[1\]|#1)?\s*\{\s*(\\begin\{\w+\*?\}|\\end\{\w+\*?\}|\\[\[\]])"
)


def read_latex(source: Source, include: Include, shorthands: dict[str, str]) -> Iterator[Item]:
    """`shorthands` collects the macros that open, close or wrap a display, across files."""
    directives: list[Directive] = []
    pieces, done = [], 0
    for comment in tex_comments(source.text):
        pieces += [source.text[done : comment.start()], blanked(comment[0])]
        done = comment.end()
        directives += directive(source, comment.start(), comment[1])
    directives.reverse()
    # A comment's line must not pass for a blank one, which would end a formula.
    text = "".join(p if n % 2 == 0 else "\f" + p[1:] for n, p in enumerate(pieces))
    reader = Delimiters(source, text + source.text[done:])

    while (match := _TOKEN.search(reader.text, reader.position)) and not match["finish"]:
        yield Prose(reader.text[reader.position : match.start()])
        while directives and directives[-1].start < match.start():
            yield directives.pop()
        reader.position = match.end()
        if match["verbatim"]:
            reader.position = reader.find(match[0].replace("begin", "end"), match.end())
        elif match["quote"]:
            reader.position = 1 + min(reader.find(c, match.end()) for c in (match["quote"], "\n"))
        elif match["chunk"]:  # Sweave's code
            reader.position = reader.find("\n@", match.end())
        elif match["off"]:
            reader.position = reader.find("\\fi", match.end())
        elif match["title"]:
            reader.position = match.start("title")
            yield Heading(match["title"][1:].partition("}")[0], _RANKS.index(match["rank"]))
        elif name := match["input"] or match["bare"]:
            try:
                yield from include(name.strip(), ".tex")
            except OSError as error:
                yield Formula(source, match.start(), match[0], problem=str(error))
        elif match["packages"]:
            for name in match["packages"].split(","):
                yield from include(name.strip(), ".sty")
        elif shorthands.get(match["word"]) == "wrap":
            reader.position = group_end(reader.text, match.end())
            yield from reader.emit(match.start(), reader.position, standalone=True)
        elif shorthands.get(match["word"]) == "open":
            limit = reader.paragraph_end(match.end())
            words = _WORD.finditer(reader.text, match.end(), limit)
            ends = (word.start() for word in words if shorthands.get(word[0]) == "close")
            reader.position = next(ends, limit)
            yield from reader.emit(match.end(), reader.position, standalone=True)
        elif match["definition"] or match["math"]:
            if short := _SHORTHAND.match(reader.text, match.start()):
                opens = short[3].startswith(("\\begin", "\\["))
                shorthands[short[1]] = "wrap" if short[2] else "open" if opens else "close"
            yield from reader.read(match)
    yield Prose(reader.text[reader.position : match.start() if match else None])
    yield from reversed(directives)
