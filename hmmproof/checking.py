"""Checks text, files and folders, with their projects' settings and baselines."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from .baseline import Baseline
from .job import Job, Progress, Reports, cause
from .outcome import Outcome
from .selection import Selected, select
from .settings import Flags, Projects, codec, declarations_for
from .symbolic.notation.declarations import Declarations
from .symbolic.report import FileReport
from .symbolic.sources import files
from .symbolic.sources.document import Unreadable
from .symbolic.sources.project import unsaved

StrPath = str | PathLike[str]
TEXT = "<text>"
# A library call starts no process and leaves no file behind, unless it is asked to.
_IN_PROCESS: Flags = {"jobs": 1, "cache": False}


class DerivationError(AssertionError):
    """A derivation did not pass. The message is its report."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of the frames, which say nothing about the derivation."""
        return f"{type(self).__name__}: {self}".splitlines()


@dataclass(frozen=True, repr=False)
class Report(Outcome):
    """An outcome that shows itself, in a console or a notebook."""

    def assert_ok(self) -> None:
        """Raises an AssertionError that holds the report, unless it is `ok`."""
        __tracebackhide__ = True  # pytest then points at the caller
        if not self.ok:
            raise DerivationError(f"the derivation did not pass\n\n{self}")

    def __repr__(self) -> str:
        from .render.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from .render.html import as_output

        return as_output(self)


def check(text: str, *, macros: Iterable[StrPath] = (), allow_unchecked: bool = False) -> Report:
    """Checks LaTeX: bare formulas, or Markdown with formulas in it."""
    declarations = declarations_for(Path(TEXT), map(Path, macros))
    return Report(tuple(check_snippet(TEXT, text, declarations)), allow_unchecked)


def check_file(
    path: StrPath,
    *,
    macros: Iterable[StrPath] = (),
    encoding: str | None = None,
    allow_unchecked: bool | None = None,
) -> Report:
    """Checks a file, or every document in a folder. An unreadable one is an error in the report.

    What is left at None is as the project's settings say.
    """
    given = {
        "macros": macros,
        "encoding": encoding and codec(encoding),
        "allow_unchecked": allow_unchecked,
    }
    flags = {name: value for name, value in given.items() if value is not None}
    return Run([Path(path)], {**_IN_PROCESS, **flags}).report()


def check_source(
    path: Path, text: str, others: Mapping[Path, str] | None = None, **flags: Any
) -> Report:
    """Checks a text as if it were saved at `path`: with its settings, main file and baseline.

    `others` are the texts of further unsaved files, and `flags` outrank the fields of `Settings`.
    The report starts with the file itself, under the name `str(path)`, and goes on with those that
    it includes. It has no files if `path` is excluded.
    """
    with unsaved({**(others or {}), path: text}):
        return Run([path], {**_IN_PROCESS, "force_exclude": True, **flags}).report()


def check_snippet(name: str, text: str, declarations: Declarations) -> Reports:
    """Text that is in no file, and so is about an HMM even if nothing in it shows that."""
    try:
        items = files.read(name, text, snippet=True)
        return Job.of(name, items, declarations, on_topic=True).run()
    except Exception as error:
        return [FileReport(name, error=cause(error))]


class Run:
    """One check of some paths. Their documents are read at once, and decided when first needed."""

    def __init__(self, paths: Sequence[Path], flags: Flags) -> None:
        self.projects = Projects(flags)
        self.progress = Progress()
        # What is said once for a whole run, such as its format, is the first path's project's.
        self.settings = self.projects.or_defaults(paths[0] if paths else Path())
        self.documents = select(paths, self.projects)
        self._results: list[Reports] | None = None

    def results(self) -> list[Reports]:
        """For each document all its files, also those that were not asked for."""
        if self._results is None:
            self._results = self.decide(self.documents)
        return self._results

    def decide(self, documents: Sequence[Selected]) -> list[Reports]:
        jobs = [document.job for document in documents if isinstance(document.job, Job)]
        found = self._run(jobs)
        return [
            found[d.job] if isinstance(d.job, Job) else [FileReport(str(d.path), error=d.job)]
            for d in documents
        ]

    def shown(self) -> list[Reports]:
        """For each document the files that were asked for, under its project's baseline."""
        shown = self._without_baselines()
        for path, numbers in self._by_baseline().items():
            try:
                applied = iter(Baseline(path).applied([f for n in numbers for f in shown[n]]))
                for n in numbers:
                    shown[n] = [next(applied) for _ in shown[n]]
            except Unreadable as error:
                for n in numbers:
                    shown[n] = [FileReport(shown[n][0].path, error=str(error))]
        return shown

    def report(self, *others: FileReport) -> Report:
        shown = (*others, *(file for reports in self.shown() for file in reports))
        return Report(shown, self.allows("allow_unchecked"), self.allows("allow_empty"))

    def allows(self, switch: str) -> bool:
        """One project's settings never loosen the check of another, or write in it."""
        every = [document.settings for document in self.documents] or [self.settings]
        return all(getattr(settings, switch) for settings in every)

    def write_baselines(self) -> Iterator[tuple[Path, int]]:
        """Each as it is written, with its number of entries. Raises `Unreadable`."""
        shown = self._without_baselines()
        for path, numbers in self._by_baseline().items():
            if readable := [file for n in numbers for file in shown[n] if not file.error]:
                try:
                    yield path, Baseline(path).write(readable)
                except OSError as error:
                    raise Unreadable(f"{path}: {error.strerror}") from None

    def _without_baselines(self) -> list[Reports]:
        return [d.as_shown(found) for d, found in zip(self.documents, self.results(), strict=True)]

    def _by_baseline(self) -> dict[Path, list[int]]:
        numbers: dict[Path, list[int]] = {}
        for number, document in enumerate(self.documents):
            if path := document.settings.baseline:
                numbers.setdefault(path, []).append(number)
        return numbers

    def _run(self, jobs: list[Job]) -> dict[Job, Reports]:
        cache = None
        if self.settings.cache and jobs:
            from .cache import Cache

            cache = Cache.for_documents(document.path for document in self.documents)
        found = {job: reports for job in jobs if cache and (reports := cache.get(job))}
        if pending := [job for job in jobs if job not in found]:
            from . import workers

            finished = workers.run(pending, self.settings.jobs, self.progress.advance)
            with self.progress.of(pending), closing(finished):
                for job, reports in finished:
                    found[job] = reports
                    self.progress.finish(job)
                    if cache:
                        cache.put(job, reports)
        return found
