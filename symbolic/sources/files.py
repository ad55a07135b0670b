"""Paths to documents: which files to read, and which reader each one gets."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .document import Item, Source
from .markdown import read_markdown, read_snippet, read_text
from .notebooks import read_notebook
from .project import ENCODING, Project, decode, load, project_root, with_plain_newlines
from .rst import read_rst
from .tex import read_latex

__all__ = ["ENCODING", "SUFFIXES", "decode", "documents_in", "load", "project_root", "read"]

MARKDOWN = {".md", ".markdown", ".mdx", ".myst", ".qmd", ".rmd"}
LATEX = {".tex", ".latex", ".ltx", ".rnw"}
SUFFIXES = MARKDOWN | LATEX | {".ipynb", ".rst", ".txt"}
_IGNORED = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]


def read(
    path: str, text: str, project: Project | None = None, *, snippet: bool = False
) -> Iterator[Item]:
    """The items of one document, by the file type that its name or its content shows."""
    suffix, project = "." + path.rpartition(".")[2].lower(), project or Project(path)
    if suffix == ".ipynb":
        yield from read_notebook(path, text, project)
        return
    source = Source(path, text := with_plain_newlines(text))
    if suffix in MARKDOWN:
        yield from read_markdown(source, project)
    elif suffix == ".rst":
        yield from read_rst(source, project)
    elif suffix in LATEX | {".sty", ".cls"} or "\\begin{document}" in text:
        yield from read_latex(source, project)
    else:
        yield from read_snippet(source) if snippet else read_text(source, project)


def documents_in(folder: Path) -> list[Path]:
    """Every document below a folder, but for hidden ones and those that git ignores.

    A folder that cannot be searched is listed too, so that reading it reports the cause.
    """
    found: list[Path] = []
    ignored: set[Path] = set()
    closed: list[OSError] = []
    for top, folders, files in os.walk(folder, onerror=closed.append):
        here = Path(top)
        if here == folder or ".git" in folders + files:  # a submodule has rules of its own
            ignored |= _ignored_in(here)
        folders[:], files = (
            [name for name in names if name[0] != "." and here / name not in ignored]
            for names in (folders, files)
        )
        found += (here / name for name in files if Path(name).suffix.lower() in SUFFIXES)
    return sorted(found + [Path(error.filename) for error in closed])


def _ignored_in(folder: Path) -> set[Path]:
    """Nothing outside a repository, or in an ignored folder that was asked for by name."""
    try:
        command = ["git", "-c", "core.fsmonitor=false", *_IGNORED]
        listed = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return set()
    return {folder / os.fsdecode(name) for name in listed.split(b"\0")}
