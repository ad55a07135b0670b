"""What the formats share that put each finding on its own line of the source."""

from __future__ import annotations

from collections.abc import Iterator

from ..outcome import Outcome
from . import words
from .entries import Rank, Shown, findings


def in_order(report: Outcome) -> list[Shown]:
    """What is surely wrong goes first, since GitHub shows only the first ten of each level."""
    found = (finding for file in report.files for finding in findings(file))
    return sorted(found, key=lambda finding: finding.rank)


def level(finding: Shown, report: Outcome) -> str:
    lenient = finding.rank is Rank.UNCHECKED and report.allow_unchecked
    return "warning" if lenient or finding.rank is Rank.WARNING else "error"


def kind(finding: Shown) -> str:
    if finding.rank is Rank.ERROR:
        return "unmet mark" if finding.place else "unreadable"
    return finding.label


def details(finding: Shown) -> Iterator[str]:
    if not (step := finding.step):
        return
    for label, side in ("left", step.left), ("right", step.right):
        yield f"{label}: {' '.join(side.text.split())}"
    yield from (f"{label}: {text}" for label, text in words.details(step, verbose=False))
    if step.counterexample:
        yield "counterexample:"
        lines = words.counterexample_lines(step.counterexample, finding.file.first_index)
        yield from (f"  {line}" for line in words.aligned(lines))
