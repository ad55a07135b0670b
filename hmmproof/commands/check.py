"""`hmmproof check`"""

from __future__ import annotations

import codecs
import io
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..checking import Report
    from ..symbolic.report import FileReport

FORMATS = ("text", "json", "github", "html")
STDIN = "<stdin>"


def _codec(_context: click.Context, _parameter: click.Parameter, name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise click.BadParameter(f"{name!r} is not the name of a text encoding") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


@click.command()
@click.argument(
    "paths",
    nargs=-1,
    required=True,
    type=click.Path(path_type=Path, allow_dash=True, readable=False),
)
@click.option("--format", "style", type=click.Choice(FORMATS), default="text", show_default=True)
@click.option("--allow-unchecked", is_flag=True, help="Let steps that cannot be checked pass.")
@click.option("--allow-empty", is_flag=True, help="Let files that hold no claim pass.")
@click.option("--encoding", default="utf-8", show_default=True, callback=_codec, metavar="NAME")
@click.option(
    "--macros",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A LaTeX file of macro definitions. May be repeated.",
)
@click.option("--diff", is_flag=True, help="Print the fixes as a patch, and nothing else.")
@click.option("-v", "--verbose", is_flag=True, help="List every step, and how it was read.")
def check(
    paths: tuple[Path, ...],
    style: str,
    allow_unchecked: bool,
    allow_empty: bool,
    encoding: str,
    macros: tuple[Path, ...],
    diff: bool,
    verbose: bool,
) -> None:
    """Decide every step of the derivations in PATHS: files, folders, or - for standard input.

    Exits with 0 if every claim passed, 1 if a step is refuted or malformed, 2 if a file is
    unreadable, and 3 if a step is unchecked or there is no claim.
    """
    from rich.console import Console

    from ..checking import Report, check_paths
    from ..render import terminal
    from ..render.words import harmless

    if diff and (style != "text" or Path("-") in paths):
        raise click.UsageError("--diff needs files, and takes no --format")
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    reports = _standard_input(macros, encoding) if Path("-") in paths else []
    reports += check_paths([p for p in paths if p != Path("-")], macros, encoding, _with_progress)
    report = Report(tuple(reports), allow_unchecked, allow_empty)

    if style == "text" and not diff:
        console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        width = console.width if console.is_terminal else terminal.WIDTH
        for line in terminal.lines(report, verbose=verbose, width=width):
            console.print(line)
    else:
        for file in (file for file in report.files if file.error):
            click.echo(harmless(f"error: {file.path}: {file.error}"), err=True)
        if diff:
            _print_patches(report, encoding)
        else:
            click.echo(getattr(import_module(f"hmmproof.render.{style}"), f"as_{style}")(report))
    sys.exit(report.exit_code)


def _standard_input(macros: tuple[Path, ...], encoding: str) -> list[FileReport]:
    from ..checking import check_text
    from ..settings import declarations_for
    from ..symbolic.limits import FILE_BYTES
    from ..symbolic.report import FileReport
    from ..symbolic.sources.document import Unreadable
    from ..symbolic.sources.files import decode

    try:
        text = decode(sys.stdin.buffer.read(FILE_BYTES + 1), encoding)
        return check_text(STDIN, text, declarations_for(Path(STDIN), macros, encoding))
    except Unreadable as error:
        return [FileReport(STDIN, error=str(error))]


def _with_progress(paths: list[Path]) -> Iterable[Path]:
    if not sys.stderr.isatty():
        return paths
    from rich.console import Console
    from rich.progress import track

    return track(paths, "Checking", console=Console(stderr=True), transient=True)


def _print_patches(report: Report, encoding: str) -> None:
    from ..render import patch
    from ..render.words import harmless
    from ..symbolic.sources.files import load

    saved, files = encoding.removesuffix("-sig"), patch.mendable(report.files)
    for path in [path for path, steps in files.items() if steps[0].cell]:
        click.echo(
            harmless(f"{path.name}: a notebook gets no patch; the report has its fixes"), err=True
        )
        del files[path]
    if (folder := patch.folder_to_apply_in(files)) != Path.cwd():
        click.echo(harmless(f"apply this patch in {folder}"), err=True)
    on_screen = sys.stdout.isatty()
    for path, steps in files.items():
        data = patch.patch(
            path.relative_to(folder), steps, load(path, saved), "utf-8" if on_screen else saved
        )
        if on_screen:
            click.echo("\n".join(map(harmless, data.decode(errors="replace").splitlines())))
        else:
            sys.stdout.buffer.write(data)
