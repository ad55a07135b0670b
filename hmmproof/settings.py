"""What is said about documents from outside: `[tool.hmmproof]` in pyproject.toml, and flags."""

from __future__ import annotations

import codecs
import difflib
import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from .symbolic.notation.declarations import Declarations
from .symbolic.sources.document import Unreadable
from .symbolic.sources.project import ENCODING, load, project_root

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

BASELINE = "hmmproof-baseline.toml"
FORMATS = "text", "concise", "json", "github", "html", "sarif"

_SWITCHES = "allow-unchecked", "allow-empty", "verbose", "quiet", "fix", "cache", "force-exclude"
_TYPES: dict[str, Any] = dict.fromkeys(_SWITCHES, bool) | {
    "format": str,
    "encoding": str,
    "jobs": Annotated[int, msgspec.Meta(ge=1)],
    "baseline": str | bool,
    "macros": str | list[str],
    "exclude": str | list[str],
    "main": str | list[str],
}
_NOTATION = "hidden", "observed", "time", "length", "states", "symbols", "first-time"
_STATEMENTS = "let", "model", "assume"
# As settings, these would leave every run green, endless or without its report.
_ONE_RUN = "write-baseline", "watch", "diff", "stdin-filename"

Flags = Mapping[str, Any]  # by the names of the fields of `Settings`, which they outrank


@dataclass(frozen=True)
class Settings:
    """Those of one project."""

    root: Path
    format: str = "text"
    allow_unchecked: bool = False
    allow_empty: bool = False
    verbose: bool = False
    quiet: bool = False
    fix: bool = False
    cache: bool = True
    jobs: int | None = None  # None is one for each core
    encoding: str = ENCODING
    baseline: Path | None = None
    macros: tuple[Path, ...] = ()
    main: tuple[Path, ...] = ()
    exclude: tuple[str, ...] = ()
    force_exclude: bool = False
    stated: Declarations = field(default_factory=Declarations)

    def declarations(self) -> Declarations:
        """What is stated, after the text that the macro files have now."""
        declarations, texts = deepcopy(self.stated), []
        for file in self.macros:
            try:
                texts.append(load(file, self.encoding) + "\n")
            except Unreadable as error:
                raise Unreadable(f"the macro file {file}: {error}") from None
        declarations.latex[:0] = texts
        return declarations


class Projects:
    """The settings of each project that one run meets, under that run's flags."""

    def __init__(self, flags: Flags) -> None:
        self._flags = dict(flags)
        self._macros = tuple(map(Path, self._flags.pop("macros", ())))
        self._exclude = tuple(self._flags.pop("exclude", ()))
        self._read = cache(_read)

    def of(self, path: Path) -> Settings:
        """Those of the project that holds a file or folder. Raises `Unreadable`."""
        return self._flagged(self._read(_root(path)))

    def or_defaults(self, path: Path) -> Settings:
        """For what goes on although the settings are broken, as each document will report."""
        try:
            return self.of(path)
        except Unreadable:
            return self._flagged(Settings(path))

    def excludes(self, path: Path, searched: Path | None = None) -> bool:
        """By the patterns of each project around it, within the repository that is searched."""
        slash = "/" * os.path.isdir(path)
        # A link is matched by its own name, and not by its target's.
        path = Path(os.path.normpath(Path(os.path.realpath(path.parent), path.name)))
        for folder, patterns in self._patterns(path, Path(os.path.realpath(searched or path))):
            start = folder if path.is_relative_to(folder) else path.anchor
            name = path.relative_to(start).as_posix()
            if patterns and name != "." and matcher(patterns).match_file(name + slash):
                return True
        return False

    def _patterns(self, path: Path, searched: Path) -> Iterator[tuple[Path, tuple[str, ...]]]:
        yield Path.cwd(), self._exclude
        for folder in path.parents:
            with suppress(Unreadable):
                yield folder, self._read(folder).exclude
            if searched.is_relative_to(folder) and os.path.isdir(folder / ".git"):
                return

    def _flagged(self, settings: Settings) -> Settings:
        return replace(settings, macros=settings.macros + self._macros, **self._flags)


def declarations_for(path: Path, macros: Iterable[Path] = ()) -> Declarations:
    """Those of the project that holds `path`, and then those of the files in `macros`."""
    return Projects({"macros": macros}).of(path).declarations()


def codec(name: str) -> str:
    """The codec with which to read files in an encoding. Raises ValueError."""
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"{name!r} is not the name of a text encoding") from None
    return ENCODING if codecs.lookup(name).name == "utf-8" else name


@cache
def matcher(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    """For patterns as in .gitignore, which may also start with `./`. Raises ValueError."""
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(p[p.startswith("./") :] for p in patterns)


def _root(path: Path) -> Path:
    try:
        return project_root(path / "_" if path.is_dir() else path)
    except (OSError, RuntimeError) as error:  # a closed folder, or a circle of links
        raise Unreadable(str(getattr(error, "strerror", error)).lower()) from None


def _read(root: Path) -> Settings:
    file, settings = root / "pyproject.toml", Settings(root, baseline=root / BASELINE)
    if not os.path.isfile(file):
        return settings
    try:
        tool = tomllib.loads(load(file).removeprefix("\ufeff")).get("tool", {})
        table = tool.get("hmmproof", {}) if isinstance(tool, dict) else None
        if not isinstance(table, dict):
            raise ValueError("[tool.hmmproof] must be a table")
        for key, value in table.items():
            if key in _TYPES:
                settings = replace(settings, **{key.replace("-", "_"): _flag(root, key, value)})
            else:
                _state(settings.stated, key, value)
    except (ValueError, RecursionError, Unreadable) as error:
        raise Unreadable(f"{file}: {error}") from None
    return settings


def _flag(root: Path, key: str, value: Any) -> Any:
    try:
        msgspec.convert(value, _TYPES[key])
        listed = value if isinstance(value, list) else [value]
        if any("\0" in item for item in listed if isinstance(item, str)):
            raise ValueError("it holds a NUL character")
        match key:
            case "format" if value not in FORMATS:
                raise ValueError(f"{value!r} is not one of {', '.join(FORMATS)}")
            case "encoding":
                return codec(value)
            case "exclude":
                matcher(tuple(listed))
                return tuple(listed)
            case "macros":
                return tuple(root / name for name in listed)
            case "main":
                return tuple(_main(root, name) for name in listed)
            case "baseline":
                return None if value is False else _in(root, BASELINE if value is True else value)
        return value
    except (ValueError, msgspec.ValidationError) as error:
        raise ValueError(f"{key}: {error}") from None


def _in(root: Path, name: str) -> Path:
    if not Path(os.path.realpath(root / name)).is_relative_to(root):
        raise ValueError(f"{name} is outside the project's folder")
    return Path(os.path.normpath(root / name))


def _main(root: Path, name: str) -> Path:
    if not os.path.isfile(path := _in(root, name)):
        raise ValueError(f"there is no file {name}")
    return path


def _state(declarations: Declarations, key: str, value: Any) -> None:
    values = [str(item) for item in (value if isinstance(value, list) else [value])]
    if key == "let":
        declarations.latex += (" ".join(text.split()) for text in values)
    elif key in _STATEMENTS:
        declarations.statements += (f"{key} {text}" for text in values)
    elif key in _NOTATION:
        declarations.add(key, values)
    elif key in _ONE_RUN:
        raise ValueError(f"{key} is no setting; give --{key} to the run that needs it")
    else:
        known = sorted([*_TYPES, *_NOTATION, *_STATEMENTS])
        near = difflib.get_close_matches(key, known, 1)
        advice = f"did you mean {near[0]}?" if near else f"the settings are {', '.join(known)}"
        raise ValueError(f"unknown setting {key!r}; {advice}")
