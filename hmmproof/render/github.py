"""A report as the workflow commands with which GitHub Actions annotates a pull request."""

from __future__ import annotations

from pathlib import Path

from ..outcome import Outcome
from . import words
from .annotations import details, in_order, kind, level
from .entries import Shown
from .repository import in_repository, line_in_json

_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def as_github(report: Outcome, *, quiet: bool = False) -> str:
    lines = [f"::{level(each, report)} {_command(each)}" for each in in_order(report)]
    if not report.ok and not any(line.startswith("::error") for line in lines):
        lines.append(f"::error title=hmmproof::{words.summary(report)}")
    elif not quiet:
        lines.append(words.summary(report))
    return "\n".join(lines)


def _command(finding: Shown) -> str:
    path, cell, place = Path(finding.file.path), finding.cell, finding.place
    properties: dict[str, object] = {"file": in_repository(path).as_posix()}
    if place and not cell:
        end = place.column + max(len(place.text) - 1, 0)
        properties |= {"line": place.line, "col": place.column, "endColumn": end}
    elif place and cell and (line := line_in_json(path, cell, place)):
        properties["line"] = line
    properties["title"] = f"hmmproof: {kind(finding)}"
    written = ",".join(
        f"{key}={words.harmless(str(value)).translate(_IN_PROPERTY)}"
        for key, value in properties.items()
    )
    # The job's log shows only the message, so that names the place as well.
    lines = (f"{finding.location}: {finding.message}", *details(finding))
    message = "\n".join(map(words.harmless, lines)).translate(_IN_MESSAGE)
    return f"{written}::{message}"
