"""The fixes of a report as a unified diff."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ..symbolic.report import FileReport, Replacement, Step
from ..symbolic.sources.files import project_root

_UNSAFE_IN_NAME = re.compile(rb'[\x00-\x1f"\\\x7f]')


def mendable(files: Iterable[FileReport]) -> dict[Path, list[Step]]:
    """The steps with a fix, by their file's real path: several documents may include one."""
    steps: dict[Path, list[Step]] = {}
    for file in files:
        for step in (step for step in file.steps if step.fix and step.failed):
            steps.setdefault(Path(file.path).resolve(), []).append(step)
    return steps


def folder_to_apply_in(paths: Collection[Path]) -> Path:
    """Neither git nor patch follows a name that leads out of the working folder."""
    if all(path.is_relative_to(Path.cwd()) for path in paths):
        return Path.cwd()
    return Path(os.path.commonpath([project_root(path) for path in paths]))


def patch(name: Path, steps: Iterable[Step], text: str, encoding: str) -> bytes:
    """`text` is the file as saved, with its own line ends and byte order mark."""
    before, after = (_lines(version.encode(encoding)) for version in (text, _fixed(text, steps)))
    old, new = (_quoted(os.fsencode(f"{side}/{name.as_posix()}")) for side in "ab")
    return b"".join(_terminated(difflib.diff_bytes(difflib.unified_diff, before, after, old, new)))


def _fixed(text: str, steps: Iterable[Step]) -> str:
    mark = "\ufeff" * text.startswith("\ufeff")
    starts = [len(mark), *(match.end() for match in re.finditer(r"\r\n|\r|\n", text))]
    newline = "\r\n" if "\r\n" in text else "\n"

    def located(edit: Replacement) -> tuple[int, int, str]:
        start = starts[edit.line - 1] + edit.column - 1
        return start, start + len(edit.old.replace("\n", newline)), edit.new.replace("\n", newline)

    edits: list[tuple[int, int, str]] = []
    for fix in dict.fromkeys(step.fix.replacements for step in steps if step.fix):
        new = list(map(located, fix))
        if not any(a <= d and c <= b for a, b, _ in new for c, d, _ in edits):
            edits += new
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def _quoted(name: bytes) -> bytes:
    """As git writes a name. The tab shows where one with spaces ends."""
    escaped = _UNSAFE_IN_NAME.sub(lambda byte: b"\\%03o" % ord(byte[0]), name)
    return b'"%b"' % escaped if escaped != name else name + b"\t" * (b" " in name)


def _lines(data: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", data)


def _terminated(diff: Iterable[bytes]) -> Iterator[bytes]:
    for line in diff:
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
