"""How an author writes times and values: what it takes to show a term in their own letters."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .terms import LENGTH, Sort, Time


@dataclass(frozen=True)
class Lettering:
    time: str = "t"  # the usual letter for a time
    length: str = "T"
    origin: int = 1  # the author's first time
    last: int = 0  # the author's last time is the length's letter plus this
    first_index: int = 1  # the number of a variable's first value
    sizes: Mapping[Sort, str] = field(default_factory=dict)  # the letter that counts its values
    labels: Mapping[Sort, tuple[str, ...]] = field(default_factory=dict)  # named values

    def write(self, time: Time) -> str:
        """A time as the author would write it."""
        letter, by = time.var, time.offset
        if not letter:
            by += self.origin - 1
        elif letter == LENGTH:
            letter, by = self.length, by + self.last
        if time.lag:
            letter += ("+" if time.sign > 0 else "-") + time.lag
            by += time.sign * (1 - self.origin)
        return f"{letter}{by:+d}" if letter and by else letter or str(by)
