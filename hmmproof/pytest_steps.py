"""Documents as pytest's files, and their steps as its tests."""

from __future__ import annotations

import glob
import os
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatch
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

import pytest

from .checking import Report, Run
from .render import terminal
from .render.words import harmless
from .selection import shortest
from .symbolic.report import FileReport, Problem, Remark, Verdict


class DerivationWarning(UserWarning):
    """A slip of writing that cannot change a step's meaning, an idle mark, or a mended finding."""


class Documents:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        here = config.invocation_params.dir
        self._named = [Path(os.path.normpath(here / a.partition("::")[0])) for a in config.args]
        self._met: set[Path] = set()

    @cached_property
    def _reports(self) -> dict[Path, list[Report]]:
        """One for each file, by document. All are checked together, as one may include another."""
        paths = [path for path in self._named if path.is_dir() or self._is_named_document(path)]
        # Each worker of pytest-xdist collects everything, and has a core of its own already.
        flags: dict[str, Any] = {"jobs": 1} if hasattr(self._config, "workerinput") else {}
        if self._config.getoption("hmmproof_no_cache"):
            flags["cache"] = False
        if self._config.getoption("hmmproof_allow_unchecked"):
            flags["allow_unchecked"] = True
        run = Run(list(map(shortest, paths)), flags)
        reports: dict[Path, list[Report]] = {}
        for document, files in zip(run.documents, run.shown(), strict=True):
            path = Path(os.path.normpath(Path(files[0].path).absolute()))
            lenient = document.settings.allow_unchecked
            reports.setdefault(path, []).extend(Report((file,), lenient) for file in files)
        return reports

    def _is_named_document(self, path: Path) -> bool:
        return path in self._named and path.suffix != ".py" and path.is_file()

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> DocumentFile | None:
        """A file that is named, and included by another, is collected with no tests of its own."""
        if file_path not in self._reports and not self._is_named_document(file_path):
            return None
        self._met.add(file_path)
        reports = self._reports.get(file_path, [])
        return DocumentFile.from_parent(parent, path=file_path, reports=reports)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> None:
        """Adds the documents in folders that pytest does not enter, such as `build`."""
        for path, reports in self._reports.items():
            if path not in self._met and not self._is_ignored(path):
                items += session.genitems(
                    DocumentFile.from_parent(session, path=path, reports=reports)
                )

    def _is_ignored(self, path: Path) -> bool:
        here, option = self._config.invocation_params.dir, self._config.getoption
        patterns = [*map(glob.escape, option("ignore") or ()), *(option("ignore_glob") or ())]
        return any(
            fnmatch(str(part), os.path.normpath(Path(glob.escape(str(here))) / pattern))
            for pattern in patterns
            for part in (path, *path.parents)
        )


class DocumentFile(pytest.File):
    def __init__(self, *, reports: list[Report], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._reports = reports
        self.add_marker("hmmproof")

    def collect(self) -> Iterator[Check]:
        seen: Counter[str] = Counter()
        for report in self._reports:
            [file] = report.files
            included = harmless(os.path.relpath(file.path, self.path.parent))
            prefix = "" if report is self._reports[0] else f"{included}-"
            for part, cell, line in _parts(file):
                name = prefix + f"cell{cell}-" * bool(cell) + (f"line{line}" if line else "file")
                seen[name] += 1
                name += f".{seen[name]}" * (seen[name] > 1)
                yield Check.from_parent(
                    self,
                    name=name,
                    part=part,
                    line=None if cell else line,
                    lenient=report.allow_unchecked,
                )


def _parts(file: FileReport) -> Iterator[tuple[FileReport, int | None, int | None]]:
    """A report of its own for each claim and fault, with its cell and line."""
    if file.error:
        yield file, None, None
    for step in file.steps:
        part = replace(file, steps=(step,), problems=(), warnings=())
        if Report((part,)).has_claims or step.warnings:
            yield part, step.cell, step.place.line
    for problem in file.problems:
        part = replace(file, steps=(), problems=(problem,), warnings=())
        yield part, problem.cell, problem.place.line if problem.place else None
    for warning in file.warnings:
        part = replace(file, steps=(), problems=(), warnings=(warning,))
        yield part, warning.cell, warning.place.line if warning.place else None


class _Failure(Exception):
    pass


class Check(pytest.Item):
    def __init__(
        self, *, part: FileReport, line: int | None, lenient: bool, **arguments: Any
    ) -> None:
        super().__init__(**arguments)
        self._part, self._line, self._file = part, line, Path(part.path).absolute()
        self.funcargs: dict[str, object] = {}  # pytest-lsp fails every item that lacks these
        for step in part.steps:
            if step.expected is not None:
                self.add_marker(pytest.mark.xfail(reason=harmless(step.expected), strict=True))
            elif step.in_baseline:
                self.add_marker(pytest.mark.xfail(reason=f"{step.verdict}, and in the baseline"))
            elif step.verdict is Verdict.UNCHECKED and not step.failed and lenient:
                self.add_marker(pytest.mark.skip(reason=harmless(f"unchecked: {step.message}")))

    def runtest(self) -> None:
        remarks = (warning for step in self._part.steps for warning in step.warnings)
        every: list[Remark | Problem] = [*remarks, *self._part.warnings]
        for warning in every:
            line = warning.place.line if warning.place else 0
            message, path = harmless(warning.message), harmless(self._part.path)
            # Python would print the line of a file that it can open, escape codes and all.
            warnings.warn_explicit(message, DerivationWarning, f"<{path}>", line)
        # The mark for an expected failure is pytest's to apply.
        steps = tuple(replace(step, expected=None, in_baseline=False) for step in self._part.steps)
        report = Report((replace(self._part, steps=steps),), allow_empty=True)
        if not report.ok:
            paragraph = takewhile(bool, (line.plain for line in terminal.lines(report)))
            raise _Failure("\n".join(paragraph))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, _Failure):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self._file, (self._line or 1) - 1, harmless(f"{self.path.name}, {self.name}")
