"""Writes a file whole, or not at all."""

from __future__ import annotations

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path


def save(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Follows a link, and keeps the file's mode and owner. `durable` outlasts a power cut too."""
    path = Path(os.path.realpath(path))
    old = path.stat() if path.exists() else None
    if old and not (os.access(path, os.W_OK) and old.st_mode & 0o222):
        raise PermissionError(errno.EACCES, "it is read-only")
    draft = path.with_name(f".hmmproof-{os.urandom(8).hex()}")
    try:
        with draft.open("xb") as file:
            if old:
                with suppress(OSError, AttributeError):  # not allowed, or not on this system
                    os.chown(draft, old.st_uid, old.st_gid)
                shutil.copymode(path, draft)
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
