"""A bar on standard error while documents are checked. It leaves nothing behind."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ..job import Job, Progress
from .words import harmless

_PAUSE = 0.1  # seconds between two drawings


class Bar(Progress):
    """It is drawn by its callers, because a thread of its own would forbid the workers' fork."""

    def __init__(self) -> None:
        self._live = Live(console=Console(stderr=True), auto_refresh=False, transient=True)
        self._sizes: dict[Job, int] = {}
        self._finished: set[Job] = set()
        self._running: dict[Job, tuple[int, int]] = {}
        self._drawn = 0.0

    @contextmanager
    def of(self, jobs: Sequence[Job]) -> Iterator[None]:
        self._sizes, self._finished, self._running = {job: job.size for job in jobs}, set(), {}
        try:
            yield
        finally:
            self._live.stop()

    def advance(self, job: Job, done: int, total: int) -> None:
        self._running[job] = done, total
        if time.monotonic() > self._drawn + _PAUSE:
            self._live.start()
            self._live.update(self._table(), refresh=True)
            self._drawn = time.monotonic()

    def finish(self, job: Job) -> None:
        self._running.pop(job, None)
        self._finished.add(job)

    def _table(self) -> Table:
        table = Table.grid(padding=(0, 1))
        shares = {job: done / (total or 1) for job, (done, total) in self._running.items()}
        shares |= dict.fromkeys(self._finished, 1.0)
        if len(self._sizes) > 1:
            work = sum(self._sizes[job] * share for job, share in shares.items())
            bar = ProgressBar(sum(self._sizes.values()), work, width=30)
            table.add_row("Checking", bar, f"{len(self._finished)}/{len(self._sizes)} files")
        for job, (done, total) in self._running.items():
            name = Text(harmless(Path(job.name).name), no_wrap=True, overflow="ellipsis")
            steps = f"{done}/{total} steps" if total else "reading its notation"
            table.add_row(name, ProgressBar(total or 1, done, width=30), steps)
        return table
