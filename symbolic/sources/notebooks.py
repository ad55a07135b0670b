"""Jupyter notebooks: the cells that hold text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from .document import CellStart, Item, Prose, Source, Unreadable, blanked
from .markdown import read_markdown, read_snippet
from .project import Project, with_plain_newlines
from .rst import read_rst
from .tex import read_latex

_MAGIC = re.compile(r"\s*%%(check|latex|markdown)(?!\S).*")
_RAW = {"text/latex": read_latex, "text/markdown": read_markdown, "text/restructuredtext": read_rst}
_KEPT = ("cells", "cell_type", "source", "metadata", "format", "raw_mimetype")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""
    metadata: dict[str, Any] = {}


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def _without_outputs(fields: dict[str, Any]) -> dict[str, Any]:
    """Lets go of each image as soon as it has been parsed."""
    return {name: fields[name] for name in _KEPT if name in fields}


def read_notebook(path: str, text: str, project: Project) -> Iterator[Item]:
    try:
        # Jupyter reads with this module, which allows NaN. No number's value is needed.
        data = json.loads(text, object_hook=_without_outputs, parse_int=bool, parse_float=bool)
        cells = msgspec.convert(data, _Notebook).cells
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise Unreadable(f"is not a Jupyter notebook in format 4: {error}") from None
    for number, cell in enumerate(cells, 1):
        body = _HALF_CHARACTER.sub("\ufffd", with_plain_newlines("".join(cell.source)))
        declared = str(cell.metadata.get("format") or cell.metadata.get("raw_mimetype"))
        magic = _MAGIC.match(body) if cell.cell_type == "code" else None
        if magic:
            body = blanked(magic[0]) + body[magic.end() :]
        kind = magic[1] if magic else cell.cell_type
        source = Source(path, body, number, on_topic=bool(magic) and kind == "check")
        found: Iterable[Item]
        if kind == "markdown":
            found = read_markdown(source, project)
        elif kind == "raw" and declared in _RAW:
            found = _RAW[declared](source, project)
        elif magic:
            found = read_snippet(source)
        else:
            continue
        yield from (CellStart(source), *found, Prose("\n\n"))
