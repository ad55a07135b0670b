"""`--fix`: of the fixes in a report, those that are safe to write without asking.

A fix has passed the check for its own step, and no other small edit would do. It is safe if,
besides, nothing casts doubt on where the slip is, and a new check of every document that holds it
shows the step mended and nothing else made worse.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from os.path import realpath
from pathlib import Path

from .checking import Run
from .editing import Edit, Saved, Uneditable, edited, overlap
from .job import Reports
from .saving import save
from .selection import Document, read
from .symbolic.report import FileReport, Step, Verdict
from .symbolic.sources.document import Unreadable
from .symbolic.sources.project import unsaved


@dataclass(frozen=True)
class _Address:
    """Of a step among a run's results. A safe fix changes none."""

    document: int
    file: int
    step: int


@dataclass
class Mended:
    """One file."""

    name: str
    saved: Saved
    text: str
    steps: list[Step] = field(default_factory=list)  # as they were before their fixes

    def write(self) -> None:
        """Raises `Uneditable`."""
        path = Path(self.name)
        try:
            if path.read_bytes() != self.saved.data:
                raise Uneditable("it has changed since it was checked")
            if path.stat().st_nlink > 1:
                raise Uneditable("it has a second hard link, which would keep the old text")
            save(path, self.saved.encoded(self.text))
        except OSError as error:
            raise Uneditable((error.strerror or str(error)).lower()) from None


class Fixer:
    """Works in memory. `piped` has the bytes of files that do not come from the disk."""

    def __init__(self, run: Run, piped: Mapping[Path, bytes]) -> None:
        self._run, self._results = run, list(run.results())
        self._piped = {realpath(path): data for path, data in piped.items()}
        self._files: dict[str, Mended] = {}  # by real path
        self.refused: dict[str, str] = {}  # why a file cannot take its fixes

    def mend(self) -> list[Mended]:
        """Tries all at once, which is one check, and else each alone. One fix may reveal more."""
        wanted = list(self._wanted())
        while ready := [address for address in wanted if self._is_ready(address)]:
            if not self._attempt(ready):
                alone = [self._is_ready(each) and self._attempt([each]) for each in ready]
                if not any(alone):
                    break
        return [file for file in self._files.values() if file.steps]

    def _wanted(self) -> Iterator[_Address]:
        """The steps that fail the run: not those in other files, or that the baseline excuses."""
        for d, shown in enumerate(self._run.shown()):
            failing = {realpath(file.path): file.steps for file in shown}
            if self._piped:  # what it includes is on the disk, where a pipe writes nothing
                failing = {real: failing[real] for real in failing.keys() & self._piped}
            for f, file in enumerate(self._results[d]):
                for s, step in enumerate(failing.get(realpath(file.path), ())[: len(file.steps)]):
                    if step.failed:
                        yield _Address(d, f, s)

    def _file(self, address: _Address) -> FileReport:
        return self._results[address.document][address.file]

    def _is_ready(self, address: _Address) -> bool:
        """A step's help says that it holds as written, on another reading."""
        file = self._file(address)
        step = file.steps[address.step]
        if not (step.fix and step.failed) or step.help or file.path in self.refused:
            return False
        return all(
            other.fix.replacements == step.fix.replacements
            for reports in self._results
            for same in reports
            if realpath(same.path) == realpath(file.path)
            for other in same.steps
            if other.fix and _member(other) == _member(step)
        )

    def _attempt(self, addresses: list[_Address]) -> bool:
        fixes: dict[str, dict[tuple[Edit, ...], Step]] = {}
        texts = {real: file.text for real, file in self._files.items()}
        for address in addresses:
            step, mended = self._file(address).steps[address.step], self._opened(address)
            if not mended:
                return False
            assert step.fix
            edits = tuple((step.cell, replacement) for replacement in step.fix.replacements)
            fixes.setdefault(realpath(mended.name), {}).setdefault(edits, step)
        try:
            for real, found in fixes.items():
                texts[real] = edited(texts[real], (edit for edits in found for edit in edits))
                self._files[real].saved.encoded(texts[real])
        except Uneditable as error:
            if len(addresses) == 1:
                self.refused[self._file(addresses[0]).path] = str(error)
            return False
        results = self._checked_again(texts, set(fixes))
        if not all(_is_mended(results, each) for each in addresses):
            return False
        if not all(_is_no_worse(self._results[d], after) for d, after in results.items()):
            return False
        for d, after in results.items():
            self._results[d] = after
        for real, found in fixes.items():
            self._files[real].text = texts[real]
            self._files[real].steps += found.values()
        return True

    def _opened(self, address: _Address) -> Mended | None:
        name = self._file(address).path
        if (real := realpath(name)) not in self._files:
            try:
                self._files[real] = _open(name, self._run.documents[address.document], self._piped)
            except Uneditable as error:
                self.refused[name] = str(error)
                return None
        return self._files[real]

    def _checked_again(self, texts: dict[str, str], changed: set[str]) -> dict[int, Reports]:
        run = self._run
        with unsaved({Path(real): text.removeprefix("\ufeff") for real, text in texts.items()}):
            documents = {
                d: read(document.path, run.projects)
                for d, document in enumerate(run.documents)
                if changed & {realpath(document.path), *document.included}
            }
        return dict(zip(documents, run.decide(list(documents.values())), strict=True))


def every_fix(run: Run, piped: Mapping[Path, bytes]) -> list[Mended]:
    """For a patch that a person will read: also those that are not safe. Of two, the first."""
    given = {realpath(path): data for path, data in piped.items()}
    found: dict[str, tuple[Document, list[Edit]]] = {}
    for document, files in zip(run.documents, run.shown(), strict=True):
        for name, step in ((file.path, step) for file in files for step in file.steps):
            if step.fix and step.failed:
                edits = found.setdefault(realpath(name), (document, []))[1]
                taken = [replacement for cell, replacement in edits if cell == step.cell]
                if not any(overlap(new, old) for new in step.fix.replacements for old in taken):
                    edits += ((step.cell, replacement) for replacement in step.fix.replacements)
    mended = []
    for real, (document, edits) in found.items():
        with suppress(Uneditable):
            opened = _open(real, document, given)
            opened.text = edited(opened.text, edits)
            opened.saved.encoded(opened.text)
            mended.append(opened)
    return mended


def _open(name: str, document: Document, piped: Mapping[str, bytes]) -> Mended:
    try:
        data = piped[real] if (real := realpath(name)) in piped else Path(name).read_bytes()
        saved = Saved.of(Path(name), data, document.settings.encoding)
    except (OSError, Unreadable):
        raise Uneditable("it has changed since it was checked") from None
    return Mended(name, saved, saved.text)


def _member(step: Step) -> tuple[int | None, int, int]:
    assert step.fix
    side = step.left if step.fix.side == "left" else step.right
    return step.cell, side.line, side.column


def _is_mended(results: dict[int, Reports], address: _Address) -> bool:
    """Beside a step that still fails, the fix may only have copied that one's slip."""
    try:
        steps = results[address.document][address.file].steps
        step = steps[address.step]
    except LookupError:
        return False
    before = steps[address.step - 1 : address.step] if step.continues else ()
    after = [each for each in steps[address.step + 1 : address.step + 2] if each.continues]
    holds = step.verdict.passes or step.verdict is Verdict.DEFINITION
    return holds and not any(each.verdict.fails for each in (*before, *after))


def _is_no_worse(before: Reports, after: Reports) -> bool:
    def shape(reports: Reports) -> list[object]:
        return [(file.path, file.error, len(file.steps), len(file.problems)) for file in reports]

    return shape(before) == shape(after) and all(
        not new.bug
        and (
            new.verdict.passes
            or new.verdict is old.verdict
            or (old.verdict.fails and new.verdict is Verdict.DEFINITION)
        )
        for one, other in zip(before, after, strict=True)
        for old, new in zip(one.steps, other.steps, strict=True)
    )
