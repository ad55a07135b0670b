"""Checks text, files and folders, and sums the result up."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from os.path import realpath
from pathlib import Path

from .settings import declarations_for
from .symbolic.check import check as check_items
from .symbolic.notation.declarations import Declarations
from .symbolic.report import FileReport, Step, Verdict
from .symbolic.sources import files
from .symbolic.sources.document import Unreadable
from .symbolic.sources.project import ENCODING, Project

StrPath = str | PathLike[str]
TEXT = "<text>"
PASSED, FAILED, UNREADABLE, UNDECIDED = 0, 1, 2, 3


class DerivationError(AssertionError):
    """A derivation did not pass. The message is its report."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of the frames, which say nothing about the derivation."""
        return f"{type(self).__name__}: {self}".splitlines()


@dataclass(frozen=True, repr=False)
class Report:
    files: tuple[FileReport, ...]
    allow_unchecked: bool = False
    allow_empty: bool = False  # whether it passes with no claim at all

    @property
    def steps(self) -> list[Step]:
        return [step for file in self.files for step in file.steps]

    @property
    def failures(self) -> list[Step]:
        """The refuted and malformed steps, with those that are marked as expected to fail."""
        return [step for step in self.steps if step.verdict.fails]

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(step.verdict for step in self.steps)

    @property
    def has_claims(self) -> bool:
        return any(
            step.verdict not in (Verdict.SKIPPED, Verdict.DEFINITION) or step.checked
            for step in self.steps
        )

    @property
    def exit_code(self) -> int:
        if any(file.error for file in self.files):
            return UNREADABLE
        if any(step.failed for step in self.steps) or any(file.problems for file in self.files):
            return FAILED
        undecided = self.counts[Verdict.UNCHECKED] and not self.allow_unchecked
        return UNDECIDED if undecided or not (self.has_claims or self.allow_empty) else PASSED

    @property
    def ok(self) -> bool:
        """Whether there is a claim, and every claim passed."""
        return self.exit_code == PASSED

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
    return Report(tuple(check_text(TEXT, text, declarations)), allow_unchecked)


def check_file(
    path: StrPath,
    *,
    macros: Iterable[StrPath] = (),
    encoding: str = ENCODING,
    allow_unchecked: bool = False,
) -> Report:
    """Checks a file, or every document in a folder. An unreadable one is an error in the report."""
    return Report(
        tuple(check_paths([Path(path)], list(map(Path, macros)), encoding)), allow_unchecked
    )


def check_text(name: str, text: str, declarations: Declarations) -> list[FileReport]:
    items = files.read(name, text, snippet=True)
    return _guarded(name, lambda: check_items(name, items, declarations, on_topic=True))


def _guarded(name: str, work: Callable[[], list[FileReport]]) -> list[FileReport]:
    """One file never stops the others."""
    try:
        return work()
    except Unreadable as error:
        return [FileReport(name, error=str(error))]
    except Exception as error:
        return [FileReport(name, error=f"BUG in hmmproof: it raised {error!r}. Please report it")]


def check_paths(
    paths: Sequence[Path],
    macros: Sequence[Path] = (),
    encoding: str = ENCODING,
    track: Callable[[list[Path]], Iterable[Path]] = iter,
) -> list[FileReport]:
    documents = check_documents(paths, macros, encoding, track)
    return [report for reports in documents.values() for report in reports]


def check_documents(
    paths: Sequence[Path],
    macros: Sequence[Path] = (),
    encoding: str = ENCODING,
    track: Callable[[list[Path]], Iterable[Path]] = iter,
) -> dict[Path, list[FileReport]]:
    """For each document its own report, and then those of the files that it includes."""
    names: dict[str, Path] = {}
    for path in _documents(paths):
        names.setdefault(realpath(path), path)
    documents = list(names.values())
    reports = {path: _check_path(path, macros, encoding) for path in track(documents)}
    # A file that another includes has been checked there, in its whole document's notation.
    done: set[str] = set()
    kept = set()
    for path in sorted(reports, key=lambda path: -len(reports[path])):
        if realpath(path) not in done:
            kept.add(path)
            done.update(realpath(report.path) for report in reports[path][1:])
    return {path: reports[path] for path in documents if path in kept}


def _documents(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        try:
            yield from files.documents_in(path) if path.is_dir() else [path]
        except OSError:
            yield path  # reading it names the cause


def _check_path(path: Path, macros: Sequence[Path], encoding: str) -> list[FileReport]:
    def work() -> list[FileReport]:
        items = files.read(str(path), files.load(path, encoding), Project(str(path), encoding))
        return check_items(str(path), items, declarations_for(path, macros, encoding))

    return _guarded(str(path), work)
