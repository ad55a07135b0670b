"""One line for each finding, as compilers print them and editors read them."""

from __future__ import annotations

from ..outcome import Outcome
from . import words
from .annotations import in_order
from .entries import Shown


def as_concise(report: Outcome, *, quiet: bool = False) -> str:
    lines = list(map(_line, in_order(report)))
    if not (quiet and (lines or report.ok)):  # a failure is never left unexplained
        lines.append(words.summary(report))
    return "\n".join(map(words.harmless, lines))


def _line(finding: Shown) -> str:
    fix = finding.step and finding.step.fix
    code = finding.step and finding.step.code
    line = f"{finding.location}: {finding.label}{f'[{code}]' if code else ''}: {finding.message}"
    return f"{line} (fix: {fix.summary})" if fix else line
