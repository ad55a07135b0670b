"""From the paths that a run is given to the documents that it checks, and the files it reports."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from os.path import realpath
from pathlib import Path

from .job import Job, Reports, cause
from .settings import Projects, Settings
from .symbolic.report import FileReport
from .symbolic.sources import files
from .symbolic.sources.document import Unreadable
from .symbolic.sources.project import Project, top_of

# TeX's editors look for this comment at the top of a chapter.
_TEX_ROOT = re.compile(r"^\ufeff?%+ *! *TeX +root *= *(.*?)\s*$", re.IGNORECASE | re.MULTILINE)
_TOP = 2000  # characters


@dataclass(frozen=True)
class Selected:
    """A file that is checked as a whole, with those that it includes."""

    path: Path
    settings: Settings
    job: Job | str  # or why it cannot be read
    # The real path of each included file, and those of the files that led to it.
    included: dict[str, set[str]] = field(default_factory=dict)
    shown: dict[str, str] = field(default_factory=dict)  # real path: name, for the report

    def as_shown(self, reports: Reports) -> Reports:
        """Only the files that were asked for, in the document's order but for the first."""
        first, *_ = self.shown.items()
        if error := reports[0].error:
            through = "" if first[0] == realpath(self.path) else f"its main file {self.path}: "
            return [FileReport(first[1], error=through + error)]
        real = [(realpath(report.path), report) for report in reports]
        shown = [replace(r, path=self.shown[path]) for path, r in real if path in self.shown]
        reported = {path for path, _ in real}
        shown += (FileReport(name) for path, name in self.shown.items() if path not in reported)
        return sorted(shown, key=lambda report: report.path != first[1])


def read(path: Path, projects: Projects) -> Selected:
    settings = projects.or_defaults(path)
    project = Project(str(path), settings.encoding)
    job: Job | str
    try:
        text, declarations = files.load(path, settings.encoding), projects.of(path).declarations()
        project.macros = declarations.latex
        job = Job.of(str(path), list(files.read(str(path), text, project)), declarations)
    except Exception as error:  # one file never stops the others
        job = cause(error)
    included: dict[str, set[str]] = {}
    for *way, file in project.included:
        included.setdefault(realpath(file), set()).update(map(realpath, way))
    return Selected(path, settings, job, included)


def select(paths: Sequence[Path], projects: Projects) -> list[Selected]:
    """A file that another includes is checked there, in its whole document's notation."""
    asked: dict[str, Path] = {}
    for path in (found for named in paths for found in _found(named, projects)):
        asked.setdefault(realpath(path), path)
    read_once = cache(lambda real: read(asked.get(real) or shortest(Path(real)), projects))
    documents: dict[str, Selected] = {}
    for real, path in asked.items():
        documents[real] = read_once(real)
        for main in map(realpath, _main_files(path, documents[real].settings)):
            if real in read_once(main).included:
                documents[main] = read_once(main)
            elif _might_include(read_once(main), path):
                error = f"its main file {read_once(main).path}: {read_once(main).job}"
                documents[real] = replace(documents[real], job=error)
    outermost = _outermost(documents)
    return [
        replace(document, shown=_shown(document, asked, projects))
        for real, document in documents.items()
        if real in outermost
    ]


def shortest(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _found(path: Path, projects: Projects) -> list[Path]:
    """What is named is checked although it is excluded, unless `force-exclude` is set."""
    excluded = projects.excludes(path)
    if excluded and projects.or_defaults(path).force_exclude:
        return []
    with suppress(OSError):  # reading it names the cause
        if path.is_dir():
            return [
                p for p in files.documents_in(path) if excluded or not projects.excludes(p, path)
            ]
    return [path]


def _main_files(path: Path, settings: Settings) -> Iterator[Path]:
    yield from settings.main
    with suppress(Unreadable, ValueError):
        top = top_of(path, settings.encoding, _TOP) if _is_latex(path) else ""
        if named := _TEX_ROOT.search(top):
            main = Path(realpath(path.parent / named[1]))
            if main.is_relative_to(settings.root) and os.path.isfile(main):
                yield main


def _is_latex(path: Path) -> bool:
    return path.suffix.lower() in files.LATEX


def _might_include(main: Selected, path: Path) -> bool:
    """A chapter must not pass alone, in other notation, only because its main file is broken."""
    unread = isinstance(main.job, str) and not main.included
    return unread and main.path.suffix == path.suffix and realpath(main.path) != realpath(path)


def _outermost(documents: dict[str, Selected]) -> set[str]:
    """Of files that include one another in a circle, the one that includes most stays."""
    inner = {real for document in documents.values() for real in document.included}
    kept: set[str] = set()
    covered: set[str] = set()
    for real in sorted(documents, key=lambda real: (real in inner, -len(documents[real].included))):
        if real not in covered:
            kept.add(real)
            covered.update(documents[real].included)
    return kept


def _shown(document: Selected, asked: dict[str, Path], projects: Projects) -> dict[str, str]:
    """The files that were asked for, and those that they include, unless these are excluded."""
    own = realpath(document.path)
    shown = {real: str(asked[real]) for real in (own, *document.included) if real in asked}
    for name in document.job.paths if isinstance(document.job, Job) else ():
        way = {own, *document.included.get(real := realpath(name), ())}
        if way & asked.keys() and not projects.excludes(Path(name)):
            shown.setdefault(real, name)
    return shown
