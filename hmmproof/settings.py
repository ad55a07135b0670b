"""Declarations from outside a document: `[tool.hmmproof]` in pyproject.toml, and macro files."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable
from pathlib import Path

from .symbolic.notation.declarations import BadDeclaration, Declarations
from .symbolic.sources.document import Unreadable
from .symbolic.sources.files import ENCODING, load, project_root


def declarations_for(
    path: Path, macros: Iterable[Path] = (), encoding: str = ENCODING
) -> Declarations:
    """Those of the project that holds `path`, and then those of the files in `macros`."""
    declarations, root = Declarations(), project_root(path)
    configuration = root / "pyproject.toml"
    if configuration.is_file():
        try:
            table = tomllib.loads(load(configuration)).get("tool", {}).get("hmmproof", {})
            for key, value in table.items():
                values = [str(item) for item in (value if isinstance(value, list) else [value])]
                if key == "let":
                    declarations.latex += (" ".join(text.split()) for text in values)
                elif key in ("model", "assume"):
                    declarations.statements += (f"{key} {text}" for text in values)
                else:
                    declarations.add(key, values)
        except (tomllib.TOMLDecodeError, BadDeclaration, Unreadable, AttributeError) as error:
            raise Unreadable(f"{configuration}: {error}") from None
    texts = []
    for file in (*(root / name for name in declarations.letters.pop("macros", [])), *macros):
        try:
            texts.append(load(file, encoding) + "\n")
        except Unreadable as error:
            raise Unreadable(f"the macro file {file}: {error}") from None
    declarations.latex[:0] = texts
    return declarations
