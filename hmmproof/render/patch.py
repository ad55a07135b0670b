"""The fixes of a report as a unified diff."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ..symbolic.sources.files import project_root

_UNSAFE_IN_NAME = re.compile(rb'[\x00-\x1f"\\\x7f]')


def folder_to_apply_in(paths: Collection[Path]) -> Path:
    """Neither git nor patch follows a name that leads out of the working folder."""
    if all(path.is_relative_to(Path.cwd()) for path in paths):
        return Path.cwd()
    return Path(os.path.commonpath([project_root(path) for path in paths]))


def patch(name: Path, before: bytes, after: bytes) -> bytes:
    old, new = (_quoted(os.fsencode(f"{side}/{name.as_posix()}")) for side in "ab")
    diff = difflib.diff_bytes(difflib.unified_diff, _lines(before), _lines(after), old, new)
    return b"".join(_terminated(diff))


def _quoted(name: bytes) -> bytes:
    """As git writes a name. The tab shows where one with spaces ends."""
    escaped = _UNSAFE_IN_NAME.sub(lambda byte: b"\\%03o" % ord(byte[0]), name)
    return b'"%b"' % escaped if escaped != name else name + b"\t" * (b" " in name)


def _lines(data: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", data)


def _terminated(diff: Iterable[bytes]) -> Iterator[bytes]:
    for line in diff:
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
