"""A report in SARIF 2.1.0, for GitHub's code scanning and other viewers of static analysis."""

from __future__ import annotations

import json
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..editing import end_of
from ..outcome import UNREADABLE, Outcome
from ..symbolic.report import Fix, Replacement
from . import words
from .annotations import details, in_order, kind, level
from .entries import Shown
from .repository import in_repository, line_in_json

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_RULES = {
    "refuted": "The step is false, and has an exact counterexample.",
    "malformed": "The step has a fault of writing, such as an unbound index.",
    "unchecked": "The step looks like a claim about a model, but could not be read or decided.",
    "unmet mark": "A mark expects a step to fail, and none does.",
    "unreadable": "The file could not be read.",
    "warning": "A slip that cannot change the meaning, an idle mark, or a mended finding.",
}

_Json = dict[str, Any]


def as_sarif(report: Outcome) -> str:
    found = in_order(report)
    rules = {_rule(finding): _RULES[kind(finding)] for finding in found}
    driver = {
        "name": "hmmproof",
        "version": version("hmmproof"),
        "rules": [
            {"id": rule, "shortDescription": {"text": text}, "help": {"text": text}}
            for rule, text in rules.items()
        ],
    }
    invocation = {
        "executionSuccessful": report.exit_code != UNREADABLE,
        "exitCode": report.exit_code,
        "exitCodeDescription": words.summary(report),
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, level(finding, report), list(rules)) for finding in found],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1)


def _rule(finding: Shown) -> str:
    code = finding.step and finding.step.code
    return kind(finding).replace(" ", "-") + f"/{code}" * bool(code)


def _result(finding: Shown, severity: str, rules: list[str]) -> _Json:
    artifact, place = {"uri": _uri(Path(finding.file.path))}, finding.place
    cell = f"cell {finding.cell}, line {place.line}: " if finding.cell and place else ""
    lines = map(_as_text, (cell + finding.message, *details(finding)))
    location = {"artifactLocation": artifact, "region": _region(finding)}
    result: _Json = {
        "ruleId": _rule(finding),
        "ruleIndex": rules.index(_rule(finding)),
        "level": severity,
        "message": {"text": "\n".join(lines)},
        "locations": [{"physicalLocation": location}],
    }
    if finding.step and finding.step.fix and not finding.cell:
        result["fixes"] = [_fix(finding.step.fix, artifact)]
    return result


def _as_text(line: str) -> str:
    """In a message, `[text](address)` is a link, and a single brace is a placeholder."""
    return words.harmless(line).replace("](", "] (").replace("{", "{{").replace("}", "}}")


def _uri(path: Path) -> str:
    path = in_repository(path)
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))


def _region(finding: Shown) -> _Json:
    """GitHub wants one for every result."""
    if not (place := finding.place):
        return {"startLine": 1}
    if finding.cell:
        return {"startLine": line_in_json(Path(finding.file.path), finding.cell, place) or 1}
    return _span(Replacement(place.line, place.column, place.text, ""))


def _span(text: Replacement) -> _Json:
    line, column = end_of(text)
    return {
        "startLine": text.line,
        "startColumn": text.column,
        "endLine": line,
        "endColumn": column,
    }


def _fix(fix: Fix, artifact: _Json) -> _Json:
    # The last goes first, so that it moves none of the others.
    replacements = [
        {"deletedRegion": _span(each), "insertedContent": {"text": each.new}}
        for each in reversed(fix.replacements)
    ]
    return {
        "description": {"text": _as_text(fix.summary)},
        "artifactChanges": [{"artifactLocation": artifact, "replacements": replacements}],
    }
