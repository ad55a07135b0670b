"""What in a report needs attention: one entry for each cause, and false steps first."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby

from ..outcome import Outcome
from ..symbolic.report import FileReport, Place, Step
from . import words


class Rank(IntEnum):
    FALSE = 0
    ERROR = 1
    UNCHECKED = 2
    WARNING = 3


@dataclass(frozen=True)
class Shown:
    """A step that did not pass, a warning, or a fault of a file."""

    rank: Rank
    message: str
    file: FileReport
    cell: int | None = None
    place: Place | None = None
    step: Step | None = None

    @property
    def label(self) -> str:
        return self.step.verdict if self.step else self.rank.name.lower()

    @property
    def location(self) -> str:
        return words.location(self.file, self.cell, self.place) if self.place else self.file.path


Group = list[Shown]


def findings(file: FileReport) -> Iterator[Shown]:
    if file.error:
        yield Shown(Rank.ERROR, file.error, file)
    for step in file.steps:
        if step.needs_attention:
            rank = Rank.FALSE if step.failed else Rank.UNCHECKED
            yield Shown(rank, step.message, file, step.cell, step.place, step)
        for warning in step.warnings:
            yield Shown(Rank.WARNING, warning.message, file, step.cell, warning.place)
    for rank, problems in (Rank.ERROR, file.problems), (Rank.WARNING, file.warnings):
        yield from (Shown(rank, each.message, file, each.cell, each.place) for each in problems)


def entries(report: Outcome) -> list[Group]:
    """False steps keep their order. Of the others, the cause with most steps comes first."""
    found: dict[Hashable, Group] = {}
    for finding in (finding for file in report.files for finding in findings(file)):
        own = cause(finding.step) if finding.step else finding.message
        shared = finding.place and finding.rank is not Rank.FALSE
        found.setdefault((finding.rank, own, None if shared else finding.file.path), []).append(
            finding
        )
    return sorted(found.values(), key=lambda e: (e[0].rank, -len(e) * (e[0].rank > Rank.FALSE)))


def cause(step: Step) -> Hashable:
    """False steps share one only if one edit mends them, or if they repeat each other."""
    if not step.verdict.fails:
        return step.code, step.message, step.help
    if step.fix:
        return step.cell, step.fix.replacements
    return step.message, step.left.latex, step.relation, step.right.latex, step.condition


def places(found: Group) -> str:
    """Such as `a.md lines 3, 9; b.ipynb cell 2 line 1`."""
    parts = []
    for (path, cell), group in groupby(found, lambda each: (each.file.path, each.cell)):
        lines = list(dict.fromkeys(str(each.place.line) for each in group if each.place))
        where = path + f" cell {cell}" * bool(cell)
        parts.append(f"{where} line{'s' * (len(lines) > 1)} {', '.join(lines)}" if lines else where)
    return "; ".join(parts)
