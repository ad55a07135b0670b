"""reStructuredText."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .document import Heading, Item, Prose, Source, directive, formula

_TOKEN = re.compile(
    r"^(?P<indent>[ \t]*)(?:\.\. +(?:(?P<name>[\w:-]+?)::|(?P<comment>(?![\[_|])))"
    r"|(?=\S.*::[ \t]*$))"
    r"|^(?P<title>\S.*)\n(?P<rule>[=\-~^\"*+#])(?P=rule){2,}[ \t]*$"
    r"|:math:`(?P<role>[^`]+)`|`(?P<suffixed>[^`]+)`:math:|``[^`]+``",
    re.MULTILINE,
)
_CODE = re.compile(r"code|sourcecode|literal|doctest|test(code|output)|raw|plot|ipython|jupyter")
_OPTION = re.compile(r"^[ \t]*:[\w-]+:.*", re.MULTILINE)
_PARAGRAPH = re.compile(r"(?:[ \t]*\S.*\n?)+")


def read_rst(source: Source) -> Iterator[Item]:
    text, position, literal = source.text, 0, (-1, -1)
    rules: dict[str, int] = {}  # a heading's level is the order in which its rule first appears
    while match := _TOKEN.search(text, position):
        yield Prose(text[position : match.start()])
        position = max(match.end(), match.start() + 1)
        if literal[0] <= match.start() < literal[1]:
            position = literal[1]
        elif match["title"]:
            yield Heading(match["title"], rules.setdefault(match["rule"], len(rules) + 1))
        elif role := "role" * bool(match["role"]) or "suffixed" * bool(match["suffixed"]):
            yield from formula(source, match.start(role), match[role], standalone=False)
        elif match["indent"] is not None:
            deeper = rf".*(?:\n(?:[ \t]*$|[ \t]{{{len(match['indent']) + 1}}}.*))*"
            block = re.compile(deeper, re.MULTILINE).match(text, match.end())
            assert block
            if match["name"] == "math":
                body = _OPTION.sub(lambda option: " " * len(option[0]), block[0])
                for part in _PARAGRAPH.finditer(body):
                    yield from formula(source, match.end() + part.start(), part[0])
                position = block.end()
            elif match["comment"] is not None:
                yield from directive(source, match.start(), block[0])
                position = max(position, block.end())
            elif match["name"] is None:  # a paragraph that ends in :: introduces a literal block
                literal = (match.end() + len(block[0].partition("\n")[0]), block.end())
                position = match.end() + (not text.startswith(":math:", match.end()))
                position = max(position, match.start() + 1)
            elif _CODE.match(match["name"]):
                position = block.end()
    yield Prose(text[position:])
