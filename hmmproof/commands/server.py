"""`hmmproof server`"""

from __future__ import annotations

import gc
import sys

import click


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # VS Code passes this
def server() -> None:
    """Serve an editor by the Language Server Protocol, on standard input and output.

    It checks Markdown and LaTeX as they are typed, with the settings of each file's project.
    """
    from ..server.protocol import serve

    if sys.stdin.isatty():
        raise click.UsageError("an editor starts this; in a terminal, try `hmmproof check --watch`")
    gc.set_threshold(200_000, 20, 20)  # a check makes many objects, and few cycles
    serve()
