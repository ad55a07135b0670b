"""`--fix`: of the fixes in a report, those that are safe to write without asking.

A fix has passed the check for its own step, and no other small edit would do. It is safe if,
besides, nothing casts doubt on where the slip is, and a new check of every document that holds it
shows the step mended and nothing else made worse.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from os.path import realpath
from pathlib import Path

from .checking import Run
from .editing import CHANGED, Saved, TextEdit, Uneditable, edited, overlap
from .job import Reports
from .saving import save
from .selection import read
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
class FixedFile:
    """One file."""

    name: str
    saved: Saved
    text: str
    steps: list[Step] = field(default_factory=list)  # as they were before their fixes

    def with_edits(self, edits: Iterable[TextEdit]) -> str:
        """Its text after more edits. Raises `Uneditable`, also if that could not be saved."""
        text = edited(self.text, edits)
        self.saved.encoded(text)
        return text

    def write(self) -> None:
        """Raises `Uneditable`."""
        path = Path(self.name)
        try:
            if path.read_bytes() != self.saved.data:
                raise Uneditable(CHANGED)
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
        self._files: dict[str, FixedFile] = {}  # by real path
        self.refused: dict[str, str] = {}  # why a file cannot take its fixes

    def mend(self) -> list[FixedFile]:
        """The safe fixes. One may reveal another."""
        wanted = list(self._wanted())
        while self._attempt_in_parts(wanted):
            pass
        return [file for file in self._files.values() if file.steps]

    def suggest(self) -> list[FixedFile]:
        """For a patch that a person will read: every fix, and of two that overlap the first."""
        chosen: dict[str, list[TextEdit]] = {}
        for address in self._wanted():
            step = self._file(address).steps[address.step]
            if step.fix and (file := self._opened(address)):
                edits = chosen.setdefault(realpath(file.name), [])
                if not any(overlap(new, old) for new in _edits(step) for old in edits):
                    edits += _edits(step)
                    file.steps.append(step)
        for real, edits in chosen.items():
            try:
                self._files[real].text = self._files[real].with_edits(edits)
            except Uneditable as error:
                self.refused[self._files.pop(real).name] = str(error)
        return list(self._files.values())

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

    def _attempt_in_parts(self, addresses: list[_Address]) -> bool:
        """All at once, which is one check, and else each half. Whether any was kept."""
        ready = list(filter(self._is_ready, addresses))
        if ready and self._attempt(ready):
            return True
        halves = [ready[: len(ready) // 2], ready[len(ready) // 2 :]] if len(ready) > 1 else []
        return sum(map(self._attempt_in_parts, halves)) > 0

    def _attempt(self, addresses: list[_Address]) -> bool:
        """Keeps the fixes if they are safe together."""
        fixes: dict[str, dict[tuple[TextEdit, ...], Step]] = {}
        for address in addresses:
            if not (file := self._opened(address)):
                return False
            step = self._file(address).steps[address.step]
            fixes.setdefault(realpath(file.name), {}).setdefault(_edits(step), step)
        texts = {real: file.text for real, file in self._files.items()}
        try:
            for real, found in fixes.items():
                texts[real] = self._files[real].with_edits(chain.from_iterable(found))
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

    def _opened(self, address: _Address) -> FixedFile | None:
        name = self._file(address).path
        if (real := realpath(name)) not in self._files:
            encoding = self._run.documents[address.document].settings.encoding
            try:
                data = self._piped[real] if real in self._piped else Path(name).read_bytes()
                saved = Saved.of(Path(name), data, encoding)
            except (OSError, Unreadable):
                self.refused[name] = CHANGED
                return None
            self._files[real] = FixedFile(name, saved, saved.text)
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


def _edits(step: Step) -> tuple[TextEdit, ...]:
    assert step.fix
    return tuple((step.cell, replacement) for replacement in step.fix.replacements)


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
