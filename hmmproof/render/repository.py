"""Where a finding stands for a site that shows a repository's files as they are saved."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from ..symbolic.report import Place
from ..symbolic.sources.document import Unreadable
from ..symbolic.sources.files import load

_CELL_SOURCE = re.compile(r'\s*"source": ')


def in_repository(path: Path) -> Path:
    """GitHub wants a path from the repository's root, whatever the job's working directory."""
    with suppress(KeyError, ValueError, RuntimeError):
        path = path.resolve().relative_to(Path(os.environ["GITHUB_WORKSPACE"]).resolve())
    return path


def line_in_json(notebook: Path, cell: int, place: Place) -> int | None:
    """A pull request shows a notebook's JSON, where Jupyter gives each line of a cell its own."""
    with suppress(Unreadable, IndexError, ValueError):
        lines = load(notebook).split("\n")
        number = [n for n, line in enumerate(lines) if _CELL_SOURCE.match(line)][cell - 1]
        if place.text in str(json.loads(lines[number + place.line].rstrip(",\r"))):
            return number + place.line + 1
    return None
