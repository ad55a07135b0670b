"""Results of earlier runs, in the user's own folder, where no project can plant one."""

from __future__ import annotations

import hashlib
import io
import os
import pickle
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from os.path import realpath
from pathlib import Path
from typing import Any

import platformdirs

from .job import Job, Reports
from .saving import save
from .symbolic import report

_PACKAGE = Path(__file__).parent
_ENGINES = "sympy", "mpmath", "python-flint"
_KEPT = 30 * 24 * 3600  # seconds since an entry was last used
_ENTRY = "[0-9a-f]" * 64 + ".result"


def _tool() -> bytes:
    """Its code, and not its version number, which an install from git does not change."""
    digest = hashlib.sha256(sys.version.encode())
    for name in _ENGINES:
        with suppress(PackageNotFoundError):
            digest.update(f"{name} {version(name)}\n".encode())
    for path in sorted([*_PACKAGE.glob("*.py"), *(_PACKAGE / "symbolic").rglob("*.py")]):
        with suppress(OSError):
            digest.update(repr(path.relative_to(_PACKAGE).parts).encode() + path.read_bytes())
    return digest.digest()


_AT_IMPORT = _tool()


class _OnlyReports(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = getattr(report, name) if module == report.__name__ else None
        if not (isinstance(found, type) and found.__module__ == module):
            raise pickle.UnpicklingError(f"{module}.{name} is no part of a report")
        return found


class Cache:
    """A fault of the cache is never an error: the document is then checked again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writable: bool | None = None

    @classmethod
    def for_documents(cls, paths: Iterable[Path]) -> Cache | None:
        """None if it would lie in their project, as where a CI job has its home in the checkout."""
        try:
            name = os.environ.get("HMMPROOF_CACHE_DIR") or platformdirs.user_cache_dir("hmmproof")
        except RuntimeError:  # the user has no home
            return None
        folder, real = Path(realpath(name)), [Path(realpath(path)) for path in paths]
        for above in folder, *folder.parents:
            marked = any(os.path.lexists(above / mark) for mark in (".git", "pyproject.toml"))
            if marked and any(path.is_relative_to(above) for path in real):
                return None
        return cls(folder) if Path(name).is_absolute() else None

    def get(self, job: Job) -> Reports | None:
        entry = self._entry(job)
        try:
            data = entry.read_bytes()
            if data[:32] != _seal(entry, data[32:]):
                return None
            reports: Reports = _OnlyReports(io.BytesIO(data[32:])).load()
        except Exception:
            return None
        with suppress(OSError):
            os.utime(entry)
        return reports

    def put(self, job: Job, reports: Reports) -> None:
        """An error or a bug may come from the machine, such as a lack of memory."""
        if any(file.error or any(step.bug for step in file.steps) for file in reports):
            return
        with suppress(OSError):
            if self._writable is None:
                # A process that outlives an upgrade may run a mixture of the two versions.
                self._writable = _tool() == _AT_IMPORT
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._prune()
            if self._writable:
                entry, data = self._entry(job), pickle.dumps(reports)
                save(entry, _seal(entry, data) + data, durable=False)

    def _entry(self, job: Job) -> Path:
        key = hashlib.sha256(_AT_IMPORT + job.digest().encode())
        return self._folder / f"{key.hexdigest()}.result"

    def _prune(self) -> None:
        for entry in self._folder.glob(_ENTRY):
            with suppress(OSError):
                if entry.stat().st_mtime < time.time() - _KEPT:
                    entry.unlink()


def _seal(entry: Path, data: bytes) -> bytes:
    """Shows that an entry is whole, and stands under its own name."""
    return hashlib.sha256(entry.name.encode() + data).digest()
