"""The report as JSON."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

import msgspec

from ..outcome import Outcome
from ..symbolic.report import FileReport

FORMAT = 1


def as_json(report: Outcome) -> str:
    return json.dumps({"format": FORMAT, "files": list(map(_file, report.files))}, indent=1)


def _file(file: FileReport) -> Any:
    """A step gives its model by its position in `models`, so that each graph is written once."""
    data = msgspec.to_builtins(
        replace(file, steps=tuple(replace(step, model=None) for step in file.steps))
    )
    for written, step in zip(data["steps"], file.steps, strict=True):
        written["model"] = file.models.index(step.model) if step.model in file.models else None
    return data
