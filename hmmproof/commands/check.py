"""`hmmproof check`"""

from __future__ import annotations

import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..cli import collect_less
from ..settings import FORMATS, codec, matcher

_DASH = Path("-")
_Command = Callable[..., None]
_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)


def _codec(_context: click.Context, _parameter: click.Parameter, name: str | None) -> str | None:
    try:
        return None if name is None else codec(name)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _patterns(_context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]) -> Any:
    try:
        if given:
            matcher(given)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    return given


def _switch(name: str, text: str, *short: str) -> Callable[[_Command], _Command]:
    """Left out, it is as the settings say."""
    return click.option(*short, f"--{name}/--no-{name}", default=None, help=text)


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, allow_dash=True, readable=False))
@click.option("--format", type=click.Choice(FORMATS), help="Of the report.  [default: text]")
@_switch("verbose", "List every step, and how it was read.", "-v")
@_switch("quiet", "Print the findings, and nothing else.", "-q")
@_switch("fix", "Write the fixes that are safe.")
@click.option("--diff", is_flag=True, help="Print the fixes as a patch, and nothing else.")
@click.option("--watch", is_flag=True, help="Check again after every change.")
@click.option("--write-baseline", is_flag=True, help="Accept today's failing and unchecked steps.")
@click.option(
    "--baseline", type=_FILE, help="Of accepted steps.  [default: hmmproof-baseline.toml]"
)
@click.option("--no-baseline", is_flag=True, help="Report the accepted steps too.")
@_switch("allow-unchecked", "Let steps that cannot be checked pass.")
@_switch("allow-empty", "Let files that hold no claim pass.")
@click.option("--encoding", callback=_codec, metavar="NAME", help="Of the files.  [default: utf-8]")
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
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Processes.  [default: one for each core]",
)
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
        (diff and nameless, "--diff needs files, or --stdin-filename"),
        (diff and flags.get("format", "text") != "text", "--diff takes no --format"),
        (diff and (watch or write_baseline), "--diff changes nothing, and runs once"),
        (piped and not sys.stdin, "standard input is closed"),
        (watch and piped, "--watch needs files"),
        (write_baseline and (piped or watch), "--write-baseline needs files, and runs once"),
        (
            no_baseline and (write_baseline or "baseline" in flags),
            "--no-baseline leaves no baseline to name or write",
        ),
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
    collect_less()
    from ..invocation import Invocation

    named = [stdin_filename] if stdin_filename else [path for path in paths if path != _DASH]
    with Invocation(named, flags) as invocation:
        if piped:
            invocation.take_input(stdin_filename)
        if watch:
            invocation.watch()
        sys.exit(invocation.diff() if diff else invocation.check(write_baseline=write_baseline))
