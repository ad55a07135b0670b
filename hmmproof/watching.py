"""`--watch`: a new run whenever something has changed that a report depends on."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import watchfiles

from .checking import Run
from .job import Job

_TICK = 1000  # milliseconds
_REST = 50  # times as long as reading the documents takes


def runs(paths: Sequence[Path], start: Callable[[], Run]) -> Iterator[Run]:
    """Events only say when to look. The documents, read again, say whether anything is new.

    Only folders that hold a file of the run are watched, since a whole project can be huge. An
    occasional look finds the rest: a new folder, or a drive that sends no events.
    """
    run = start()
    state = _state(run)
    yield run
    while True:
        folders, due = _folders(paths, run), 0.0
        with suppress(FileNotFoundError):  # a folder has just gone
            for changes in _events(folders):
                if not changes and time.monotonic() < due:
                    continue
                began, run = time.monotonic(), start()
                state, before = _state(run), state
                due = began + _REST * (time.monotonic() - began)
                if state != before:
                    yield run
                if _folders(paths, run) != folders:
                    break


def _events(folders: set[Path]) -> Iterator[object]:
    return watchfiles.watch(
        *folders,
        watch_filter=None,
        recursive=False,
        rust_timeout=_TICK,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )


def _state(run: Run) -> list[object]:
    state: list[object] = [run.settings]
    for document in run.documents:
        job = document.job
        state += document.settings, document.shown, job.digest() if isinstance(job, Job) else job
    for baseline in sorted({d.settings.baseline for d in run.documents if d.settings.baseline}):
        with suppress(OSError):
            state.append(baseline.read_bytes() if baseline.is_file() else None)
    return state


def _folders(paths: Sequence[Path], run: Run) -> set[Path]:
    files = [path / "_" if os.path.isdir(path) else path for path in paths]
    for document in run.documents:
        settings = document.settings
        files += document.path, settings.root / "_", settings.baseline or document.path
        files += *map(Path, document.included), *settings.macros
        files += document.job.macro_files if isinstance(document.job, Job) else ()
    folders = {Path(os.path.realpath(file)).parent for file in files}
    return {folder for folder in folders if os.path.isdir(folder)} or {Path.cwd()}
