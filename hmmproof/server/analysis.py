"""One file of an editor, checked as `hmmproof check` would check it if all were saved."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ..checking import Run
from ..fixing import FixedFile, Fixer
from ..job import Job, Reports
from ..selection import Selected
from ..symbolic.report import FileReport
from ..symbolic.sources.project import unsaved

_KEPT = 32  # results, enough for the open documents and a few steps of undo


class Superseded(BaseException):
    """The text has changed. It is no `Exception`, which a check would report as its own bug."""


class Results:
    """The latest ones. A job's digest covers all that they depend on, so none can be stale."""

    def __init__(self) -> None:
        self._known: OrderedDict[str, Reports] = OrderedDict()
        self.count = 0  # of the jobs that have been started

    def of(self, job: Job, go_on: Callable[[], None]) -> Reports:
        digest = job.digest()
        if digest not in self._known:
            self.count += 1
            self._known[digest] = job.run(lambda done, total: go_on())
        self._known.move_to_end(digest)
        if len(self._known) > _KEPT:
            self._known.popitem(last=False)
        return self._known[digest]


class Analysis(Run):
    """It reads the settings and every file anew. `go_on` may raise `Superseded`."""

    def __init__(
        self, path: Path, texts: Mapping[Path, str], results: Results, go_on: Callable[[], None]
    ) -> None:
        self._path, self._texts, self._known, self._go_on = path, texts, results, go_on
        go_on()
        with unsaved(texts):
            super().__init__([path], {"force_exclude": True})
            # There is none if it is excluded, and several if several main files include it.
            self.files = [file for file in self.report().files if file.path == str(path)]

    def decide(self, documents: Sequence[Selected]) -> list[Reports]:
        return [
            self._known.of(document.job, self._go_on)
            if isinstance(document.job, Job)
            else [FileReport(str(document.path), error=document.job)]
            for document in documents
        ]

    def mended(self) -> FixedFile | None:
        """The file as `--fix` would leave it, if that changes it."""
        try:
            data = self._texts[self._path].removeprefix("\ufeff").encode(self.settings.encoding)
        except UnicodeError:
            return None
        with unsaved(self._texts):
            return next(iter(Fixer(self, {self._path: data}).mend()), None)
