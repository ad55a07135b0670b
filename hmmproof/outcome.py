"""What the reports of some files add up to."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from .symbolic.report import FileReport, Step, Verdict

PASSED, FAILED, UNREADABLE, UNDECIDED = 0, 1, 2, 3


@dataclass(frozen=True, repr=False)
class Outcome:
    files: tuple[FileReport, ...]
    allow_unchecked: bool = False
    allow_empty: bool = False  # whether it passes with no claim at all

    @property
    def steps(self) -> list[Step]:
        return [step for file in self.files for step in file.steps]

    @property
    def failures(self) -> list[Step]:
        """The refuted and malformed steps, with those that a mark or the baseline excuses."""
        return [step for step in self.steps if step.verdict.fails]

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(step.verdict for step in self.steps)

    @property
    def has_claims(self) -> bool:
        return any(
            step.verdict not in (Verdict.SKIPPED, Verdict.DEFINITION) or step.checked
            for step in self.steps
        )

    @property
    def exit_code(self) -> int:
        if any(file.error for file in self.files):
            return UNREADABLE
        if any(step.failed for step in self.steps) or any(file.problems for file in self.files):
            return FAILED
        undecided = not self.allow_unchecked and any(step.needs_attention for step in self.steps)
        return UNDECIDED if undecided or not (self.has_claims or self.allow_empty) else PASSED

    @property
    def ok(self) -> bool:
        """Whether there is a claim, and every claim passed."""
        return self.exit_code == PASSED
