"""One call of `hmmproof check`: its input, what it writes, and what it prints."""

from __future__ import annotations

import sys
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import click

from .checking import Report, Run, check_snippet
from .editing import Saved, Uneditable
from .fixing import FixedFile, Fixer
from .outcome import UNREADABLE
from .render.words import counted, harmless, location
from .selection import shortest
from .settings import Flags, Projects, Settings
from .symbolic.limits import FILE_BYTES
from .symbolic.report import FileReport
from .symbolic.sources.document import Unreadable
from .symbolic.sources.project import unsaved

STDIN = "<stdin>"


class Invocation(ExitStack):
    def __init__(self, paths: list[Path], flags: Flags) -> None:
        super().__init__()
        self._paths, self._flags = paths, flags
        self._piped: dict[Path, bytes] = {}
        self._others: list[FileReport] = []  # of input that is no document

    def take_input(self, path: Path | None) -> None:
        """Standard input: as the file at `path`, or as a snippet."""
        data, name = sys.stdin.buffer.read(FILE_BYTES + 1), path or Path(STDIN)
        self._piped = {path: data} if path else {}
        try:
            settings = Projects(self._flags).of(name)
            text = Saved.of(name, data, settings.encoding).text
            if path:
                self._stand_in(path, text)
            else:
                self._others = check_snippet(STDIN, text, settings.declarations())
        except Unreadable as error:
            self._others = [FileReport(str(name), error=str(error))]
            self._paths = [each for each in self._paths if each != path]

    def check(self, *, write_baseline: bool = False) -> int:
        """Gives the exit code."""
        return self._finish(self._start(), write_baseline)

    def watch(self) -> NoReturn:
        from .watching import runs

        for run in runs(self._paths, self._start):
            if sys.stdout.isatty():
                click.clear()
            self._finish(run, write_baseline=False)
            sys.stdout.flush()
            _note(run.settings, "Watching for changes. Ctrl-C stops.")
        raise KeyboardInterrupt  # nothing else ends it

    def diff(self) -> int:
        """Prints the fixes, with `--fix` only the safe ones, and gives the exit code."""
        from .render import patch

        run = self._start()
        report, fixer = run.report(*self._others), Fixer(run, self._piped)
        found = fixer.mend() if self._flags.get("fix") else fixer.suggest()
        _print_errors(report)
        for name, reason in fixer.refused.items():
            _say(f"{name} gets no patch: {reason}")
        files = {Path(file.name).resolve(): file for file in found}
        if (folder := patch.folder_to_apply_in(files)) != Path.cwd():
            _say(f"apply this patch in {folder}")
        for path, file in files.items():
            inside, saved = path.relative_to(folder), file.saved
            if sys.stdout.isatty():
                data = patch.patch(inside, saved.text.encode(), file.text.encode())
                click.echo("\n".join(map(harmless, data.decode(errors="replace").splitlines())))
            else:
                sys.stdout.buffer.write(patch.patch(inside, saved.data, saved.encoded(file.text)))
        return report.exit_code

    def _stand_in(self, path: Path, text: str) -> None:
        self.enter_context(unsaved({path: text.removeprefix("\ufeff")}))

    def _start(self) -> Run:
        run = Run(self._paths, self._flags)
        if sys.stderr.isatty() and not run.settings.quiet:
            from .render.progress import Bar

            run.progress = Bar()
        return run

    def _finish(self, run: Run, write_baseline: bool) -> int:
        # Only the flag, and no setting, makes a pipe print a file in place of its report.
        fix, written = self._flags.get("fix") if self._piped else run.allows("fix"), True
        if fix:
            run, written = self._fix(run)
        if write_baseline:
            written &= _write_baselines(run)
        report = run.report(*self._others)
        _print(report, run.settings, err=bool(fix and self._piped))
        return report.exit_code if written else UNREADABLE

    def _fix(self, run: Run) -> tuple[Run, bool]:
        """The run on the mended files, and whether all of them could be written."""
        fixer = Fixer(run, self._piped)
        mended = fixer.mend()
        for path, data in self._piped.items():
            for file in mended:
                data = file.saved.encoded(file.text)
                self._stand_in(path, file.text)
            sys.stdout.buffer.write(data)
        for file in mended:
            try:
                if not self._piped:
                    file.write()
                _print_fixes(file, run.settings)
            except Uneditable as error:
                fixer.refused[file.name] = str(error)
        for name, reason in fixer.refused.items():
            _say(f"error: {name} was not fixed: {reason}")
        run = self._start() if mended else run
        left = sum(bool(step.fix and step.failed) for step in run.report().steps)
        if left and not fixer.refused:
            unsafe = counted(left, "step")
            _note(run.settings, f"left to you: {unsafe} whose fix is not safe; --diff shows it")
        return run, not fixer.refused


def _write_baselines(run: Run) -> bool:
    try:
        if any(not document.settings.baseline for document in run.documents):
            raise Unreadable("the settings say `baseline = false`")
        for path, count in run.write_baselines():
            _note(run.settings, f"{shortest(path)} now records {counted(count, 'step')}")
    except Unreadable as error:
        _say(f"error: --write-baseline failed: {error}")
        return False
    return True


def _say(text: str) -> None:
    click.echo(harmless(text), err=True)


def _note(settings: Settings, text: str) -> None:
    if not settings.quiet:
        _say(text)


def _print_fixes(file: FixedFile, settings: Settings) -> None:
    for step in file.steps:
        assert step.fix
        where = location(FileReport(file.name), step.cell, step.place)
        _note(settings, f"{where}: fixed: {step.fix.summary}")


def _print_errors(report: Report) -> None:
    for file in (file for file in report.files if file.error):
        _say(f"error: {file.path}: {file.error}")


def _print(report: Report, settings: Settings, *, err: bool) -> None:
    style, quiet = settings.format, settings.quiet
    if style == "text":
        from rich.console import Console

        from .render import terminal

        console = Console(stderr=err, markup=False, highlight=False, emoji=False, soft_wrap=True)
        width = console.width if console.is_terminal else terminal.WIDTH
        for line in terminal.lines(report, verbose=settings.verbose, quiet=quiet, width=width):
            console.print(line)
        return
    if style != "concise":
        _print_errors(report)
    render = getattr(import_module(f"hmmproof.render.{style}"), f"as_{style}")
    if text := render(report, quiet=quiet) if style in ("concise", "github") else render(report):
        click.echo(text, err=err)
