"""A report as the workflow commands with which GitHub Actions annotates a pull request."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..checking import Report
from ..symbolic.report import FileReport, Place, Step
from ..symbolic.sources.document import Unreadable
from ..symbolic.sources.files import load
from . import words

_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})
_CELL_SOURCE = re.compile(r'\s*"source": ')


@dataclass(frozen=True)
class _Annotation:
    level: str
    title: str
    message: str
    file: FileReport
    cell: int | None = None
    place: Place | None = None
    details: tuple[str, ...] = ()
    certain: bool = True


def as_github(report: Report) -> str:
    found = [a for file in report.files for a in _annotations(file, report.allow_unchecked)]
    # GitHub shows only the first ten of each level, so what is surely wrong goes first.
    lines = [_command(annotation) for annotation in sorted(found, key=lambda a: not a.certain)]
    unexplained = not report.ok and all(annotation.level != "error" for annotation in found)
    return "\n".join([*lines, "::error title=hmmproof::" * unexplained + words.summary(report)])


def _annotations(file: FileReport, allow_unchecked: bool) -> Iterator[_Annotation]:
    if file.error:
        yield _Annotation("error", "unreadable", file.error, file)
    for step in file.steps:
        if words.needs_attention(step):
            level = "warning" if allow_unchecked and not step.failed else "error"
            details = tuple(_details(step, file.first_index))
            yield _Annotation(
                level, step.verdict, step.message, file, step.cell, step.place, details, step.failed
            )
        for warning in step.warnings:
            yield _Annotation("warning", "warning", warning.message, file, step.cell, warning.place)
    for problem in file.problems:
        yield _Annotation("error", "unmet mark", problem.message, file, problem.cell, problem.place)


def _details(step: Step, first_index: int) -> Iterator[str]:
    for label, side in ("left", step.left), ("right", step.right):
        yield f"{label}: {' '.join(side.text.split())}"
    yield from (f"{label}: {text}" for label, text in words.details(step, verbose=False))
    if step.counterexample:
        yield "counterexample:"
        lines = words.counterexample_lines(step.counterexample, first_index)
        yield from (f"  {line}" for line in words.aligned(lines))


def _command(annotation: _Annotation) -> str:
    file, cell, place = annotation.file, annotation.cell, annotation.place
    properties: dict[str, object] = {"file": _in_repository(Path(file.path))}
    if place and not cell:
        end = place.column + max(len(place.text) - 1, 0)
        properties |= {"line": place.line, "col": place.column, "endColumn": end}
    elif place and cell and (line := _line_in_json(Path(file.path), cell, place)):
        properties["line"] = line
    properties["title"] = f"hmmproof: {annotation.title}"
    written = ",".join(
        f"{key}={words.harmless(str(value)).translate(_IN_PROPERTY)}"
        for key, value in properties.items()
    )
    # The job's log shows only the message, so that names the place as well.
    where = words.location(file, cell, place) if place else file.path
    lines = (f"{where}: {annotation.message}", *annotation.details)
    message = "\n".join(map(words.harmless, lines)).translate(_IN_MESSAGE)
    return f"::{annotation.level} {written}::{message}"


def _in_repository(path: Path) -> str:
    """GitHub wants a path from the repository's root, whatever the job's working directory."""
    with suppress(KeyError, ValueError):
        path = path.resolve().relative_to(Path(os.environ["GITHUB_WORKSPACE"]).resolve())
    return path.as_posix()


def _line_in_json(notebook: Path, cell: int, place: Place) -> int | None:
    """A pull request shows a notebook's JSON, where Jupyter gives each line of a cell its own."""
    with suppress(Unreadable, IndexError, ValueError):
        lines = load(notebook).split("\n")
        number = [n for n, line in enumerate(lines) if _CELL_SOURCE.match(line)][cell - 1]
        if place.text in str(json.loads(lines[number + place.line].rstrip(",\r"))):
            return number + place.line + 1
    return None
