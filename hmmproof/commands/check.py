"""`hmmproof check`"""

from __future__ import annotations

import atexit
import gc
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ..checking import Progress, Report, Run
    from ..fixing import Mended
    from ..settings import Settings
    from ..symbolic.report import FileReport

FORMATS = ("text", "concise", "json", "github", "html", "sarif")
STDIN = "<stdin>"
_DASH = Path("-")
_Command = Callable[..., None]
_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)


def _codec(_context: click.Context, _parameter: click.Parameter, name: str | None) -> str | None:
    from ..settings import codec

    try:
        return None if name is None else codec(name)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _patterns(_context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]) -> Any:
    from ..settings import matcher

    try:
        return given and matcher(given) is not None and given
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _switch(name: str, text: str, *short: str) -> Callable[[_Command], _Command]:
    """Left out, it is as the settings say."""
    return click.option(*short, f"--{name}/--no-{name}", default=None, help=text)


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, allow_dash=True, readable=False))
@click.option("--format", type=click.Choice(FORMATS), help="[default: text]")
@_switch("verbose", "List every step, and how it was read.", "-v")
@_switch("quiet", "Print the findings, and nothing else.", "-q")
@_switch("fix", "Write the fixes that are safe.")
@click.option("--diff", is_flag=True, help="Print the fixes as a patch, and nothing else.")
@click.option("--watch", is_flag=True, help="Check again after every change.")
@click.option("--write-baseline", is_flag=True, help="Accept today's failing and unchecked steps.")
@click.option("--baseline", type=_FILE, help="[default: hmmproof-baseline.toml in the project]")
@click.option("--no-baseline", is_flag=True, help="Report the accepted steps too.")
@_switch("allow-unchecked", "Let steps that cannot be checked pass.")
@_switch("allow-empty", "Let files that hold no claim pass.")
@click.option("--encoding", callback=_codec, metavar="NAME", help="[default: utf-8]")
@click.option(
    "--macros",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A LaTeX file of macro definitions. May be repeated.",
)
@click.option(
    "--exclude",
    multiple=True,
    callback=_patterns,
    metavar="PATTERN",
    help="Leave out files, as in .gitignore. May be repeated.",
)
@_switch("force-exclude", "Leave out excluded files even if they are named.")
@click.option("--stdin-filename", type=_FILE, help="Check standard input as if it were this file.")
@click.option("-j", "--jobs", type=click.IntRange(1), metavar="N", help="[default: one per core]")
@_switch("cache", "Reuse the results of unchanged documents.  [default: cache]")
def check(
    paths: tuple[Path, ...],
    diff: bool,
    watch: bool,
    write_baseline: bool,
    no_baseline: bool,
    stdin_filename: Path | None,
    **options: Any,
) -> None:
    """Decide every step of the derivations in PATHS: files, folders, or - for standard input.

    Options that are left out are as [tool.hmmproof] in pyproject.toml says.

    Exits with 0 if every claim passed, 1 if a step is refuted or malformed, 2 if a file is
    unreadable, and 3 if a step is unchecked or there is no claim.
    """
    flags = {name: value for name, value in options.items() if value is not None}
    piped = _DASH in paths or bool(stdin_filename)
    nameless = piped and not stdin_filename
    for wrong, message in [
        (not (paths or piped), "Missing argument 'PATHS...'."),
        (stdin_filename and set(paths) - {_DASH}, "--stdin-filename takes no other paths"),
        (diff and (nameless or flags.get("format", "text") != "text"), _DIFF),
        (diff and (watch or write_baseline), "--diff changes nothing, and runs once"),
        (watch and piped, "--watch needs files"),
        (write_baseline and (piped or watch), "--write-baseline needs files, and runs once"),
        (no_baseline and (write_baseline or "baseline" in flags), "--no-baseline allows none"),
        (nameless and flags.get("fix"), "--fix needs files, or --stdin-filename"),
        (flags.get("quiet") and flags.get("verbose"), "--quiet and --verbose do not go together"),
    ]:
        if wrong:
            raise click.UsageError(message)
    if no_baseline:
        flags["baseline"] = None
    for one, other in ("quiet", "verbose"), ("verbose", "quiet"):
        flags |= {other: False} if flags.get(one) else {}
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    named = [stdin_filename] if stdin_filename else [path for path in paths if path != _DASH]
    with _less_collecting(), ExitStack() as stack:
        session = _Session(named, flags, diff, write_baseline, stack)
        if watch:
            session.watch()
        elif piped:
            session.take_input(stdin_filename)
        sys.exit(session.finish(session.start()))


_DIFF = "--diff needs files, and takes no --format"


@contextmanager
def _less_collecting() -> Iterator[None]:
    """A check builds millions of terms with few cycles, and the system frees them at its end."""
    before = gc.get_threshold()
    gc.set_threshold(200_000, 20, 20)
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@dataclass
class _Session:
    """One call of the command."""

    paths: list[Path]
    flags: dict[str, Any]
    diff: bool
    write_baseline: bool
    stack: ExitStack
    piped: dict[Path, bytes] = field(default_factory=dict)
    others: list[FileReport] = field(default_factory=list)  # of input that is no document

    def take_input(self, path: Path | None) -> None:
        from ..checking import check_snippet
        from ..editing import Saved
        from ..settings import Projects
        from ..symbolic.limits import FILE_BYTES
        from ..symbolic.report import FileReport
        from ..symbolic.sources.document import Unreadable
        from ..symbolic.sources.project import unsaved

        data, name = sys.stdin.buffer.read(FILE_BYTES + 1), path or Path(STDIN)
        self.piped = {path: data} if path else {}
        try:
            settings = Projects(self.flags).of(name)
            text = Saved.of(name, data, settings.encoding).text.removeprefix("\ufeff")
            if path:
                self.stack.enter_context(unsaved({path: text}))
            else:
                self.others = check_snippet(STDIN, text, settings.declarations())
        except Unreadable as error:
            self.others = [FileReport(str(name), error=str(error))]
            self.paths = [each for each in self.paths if each != path]

    def start(self) -> Run:
        from ..checking import Run

        run = Run(self.paths, self.flags)
        if sys.stderr.isatty() and not run.settings.quiet:
            run.progress = self._bar()
        return run

    def _bar(self) -> Progress:
        from rich.console import Console

        from ..render.progress import Bar

        bar = Bar(Console(stderr=True))
        self.stack.callback(bar.close)
        return bar

    def watch(self) -> None:
        from ..watching import runs

        for run in runs(self.paths, self.start):
            if sys.stdout.isatty():
                click.clear()
            self.finish(run)
            self.stack.close()
            sys.stdout.flush()
            _say(run.settings, "Watching for changes. Ctrl-C stops.")

    def finish(self, run: Run) -> int:
        """Does what was asked with a run, prints its report, and gives the exit code."""
        from ..outcome import UNREADABLE

        # A setting must not turn the report of a pipe or a patch into something else.
        fix = self.flags.get("fix") if self.piped or self.diff else run.settings.fix
        if self.diff:
            report = run.report(*self.others)
            _print_errors(report)
            self._print_patches(run, report, only_safe=bool(fix))
            return report.exit_code
        whole = True
        if fix:
            run, whole = self._fix(run)
        if self.write_baseline:
            whole &= _write_baselines(run)
        report = run.report(*self.others)
        _print(report, run.settings, err=bool(fix and self.piped))
        return report.exit_code if whole else UNREADABLE

    def _fix(self, run: Run) -> tuple[Run, bool]:
        """The run on the mended files, and whether all of them could be written."""
        from ..editing import Uneditable
        from ..fixing import Fixer
        from ..render.words import location
        from ..symbolic.report import FileReport
        from ..symbolic.sources.project import unsaved

        fixer, written = Fixer(run, self.piped), []
        mended = fixer.mend()
        if self.piped:
            [(path, data)] = self.piped.items()
            for file in mended:
                data = file.saved.encoded(file.text)
                self.stack.enter_context(unsaved({path: file.text.removeprefix("\ufeff")}))
            sys.stdout.buffer.write(data)
        for file in mended:
            try:
                if not self.piped:
                    file.write()
                written.append(file)
            except Uneditable as error:
                fixer.refused[file.name] = str(error)
        for file in written:
            for step in file.steps:
                where = location(FileReport(file.name), step.cell, step.place)
                _say(run.settings, f"{where}: fixed: {step.fix and step.fix.summary}")
        for name, reason in fixer.refused.items():
            _say(None, f"error: {name} was not fixed: {reason}")
        run = self.start() if written else run
        if left := sum(bool(step.fix and step.failed) for step in run.report().steps):
            count = "1 fix is" if left == 1 else f"{left} fixes are"
            _say(run.settings, f"{count} left for you to judge")
        return run, not fixer.refused

    def _print_patches(self, run: Run, report: Report, *, only_safe: bool) -> None:
        from ..fixing import Fixer, every_fix
        from ..render import patch
        from ..render.words import harmless

        found: list[Mended] = (
            Fixer(run, self.piped).mend() if only_safe else every_fix(run, self.piped)
        )
        files = {Path(file.name).resolve(): file for file in found}
        if (folder := patch.folder_to_apply_in(files)) != Path.cwd():
            _say(None, f"apply this patch in {folder}")
        for path, file in files.items():
            name, saved = path.relative_to(folder), file.saved
            if sys.stdout.isatty():
                data = patch.patch(name, saved.text.encode(), file.text.encode())
                click.echo("\n".join(map(harmless, data.decode(errors="replace").splitlines())))
            else:
                sys.stdout.buffer.write(patch.patch(name, saved.data, saved.encoded(file.text)))


def _write_baselines(run: Run) -> bool:
    from ..selection import shortest
    from ..symbolic.sources.document import Unreadable

    try:
        if any(not document.settings.baseline for document in run.documents):
            raise Unreadable("the settings say `baseline = false`")
        for path, count in run.write_baselines().items():
            _say(run.settings, f"{shortest(path)} now records {count} step{'s' * (count != 1)}")
    except Unreadable as error:
        _say(None, f"error: no baseline was written: {error}")
        return False
    return True


def _say(settings: Settings | None, text: str) -> None:
    """Beside the report. With the settings, it is something that `quiet` leaves out."""
    from ..render.words import harmless

    if not (settings and settings.quiet):
        click.echo(harmless(text), err=True)


def _print_errors(report: Report) -> None:
    for file in (file for file in report.files if file.error):
        _say(None, f"error: {file.path}: {file.error}")


def _print(report: Report, settings: Settings, *, err: bool) -> None:
    style, quiet = settings.format, settings.quiet
    if style == "text":
        from rich.console import Console

        from ..render import terminal

        console = Console(stderr=err, markup=False, highlight=False, emoji=False, soft_wrap=True)
        width = console.width if console.is_terminal else terminal.WIDTH
        for line in terminal.lines(report, verbose=settings.verbose, width=width):
            console.print(line)
        return
    if style != "concise":
        _print_errors(report)
    render = getattr(import_module(f"hmmproof.render.{style}"), f"as_{style}")
    if text := render(report, quiet=quiet) if style in ("concise", "github") else render(report):
        click.echo(text, err=err)
