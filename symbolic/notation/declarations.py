"""What an author may state where inference is not enough."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

_LETTER = r"(\\[A-Za-z]+|[A-Za-z])"
_VALUES = {
    "hidden": _LETTER,
    "observed": _LETTER,
    "time": _LETTER,
    "length": _LETTER,
    "states": _LETTER + r"|[1-9]\d?",
    "symbols": _LETTER + r"|[1-9]\d?",
    "first-time": "[01]",
    "macros": r".+",
}


class BadDeclaration(ValueError):
    pass


@dataclass
class Declarations:
    letters: dict[str, list[str]] = field(default_factory=dict)
    latex: list[str] = field(default_factory=list)  # macro definitions, and formulas that define
    statements: list[str] = field(default_factory=list)  # each starts with `model` or `assume`

    def add(self, key: str, values: list[str]) -> None:
        if key not in _VALUES:
            raise BadDeclaration(f"unknown setting {key!r}; the settings are {', '.join(_VALUES)}")
        for value in values:
            if not re.fullmatch(_VALUES[key], value):
                raise BadDeclaration(f"{value!r} is not a value for {key}")
        self.letters[key] = values
        if set(self.letters.get("hidden", ())) & set(self.letters.get("observed", ())):
            raise BadDeclaration("one letter cannot be both hidden and observed")

    def add_settings(self, text: str) -> None:
        """From `hidden=z observed=x,y`."""
        for setting in re.sub(r"\s*([=,])\s*", r"\1", text).split() or [""]:
            key, equals, values = setting.partition("=")
            if not equals:
                marks = "ignore, ignore-section, ignore-file, expect-fail"
                known = f"{marks}, let, model, assume, or a setting like hidden=z"
                raise BadDeclaration(f"unknown mark {setting!r}; write {known}")
            self.add(key, [value for value in values.split(",") if value] or [""])
