"""Why a step is unchecked. The codes are stable, and docs/checking.md lists them."""

from __future__ import annotations

from enum import StrEnum
from typing import Self

Span = tuple[int, int]
Edit = tuple[int, int, str]  # replace start..end of the source by a text


class Gap(StrEnum):
    UNREADABLE = "unreadable"
    UNKNOWN_MACRO = "unknown-macro"
    UNUSED_TOKEN = "unused-token"
    UNKNOWN_NAME = "unknown-name"
    WEAK_EVIDENCE = "weak-evidence"
    OTHER_READING = "other-reading"
    CONDITIONAL = "conditional"
    NO_MODEL = "no-model"
    ESTIMATOR = "estimator"
    EXAMPLE = "example"
    UNDECIDED = "undecided"
    SOURCE = "source"
    BUG = "bug"


class _Fault(Exception):
    def again(self) -> Self:
        """A copy without the traceback, which would keep a whole document alive."""
        copy = type(self).__new__(type(self), *self.args)
        vars(copy).update(vars(self))
        return copy


class Unclear(_Fault):
    """The tool cannot tell what something means, or whether it holds. That accuses nobody."""

    def __init__(
        self,
        reason: str,
        span: Span | None = None,
        gap: Gap = Gap.UNREADABLE,
        declare: str | None = None,
    ) -> None:
        super().__init__(reason)
        self.span, self.gap = span, gap
        self.declare = declare  # a declaration that would help


class Slip(_Fault):
    """A fault of writing, with its repair where that is evident."""

    def __init__(
        self, message: str, span: Span, repair: list[Edit] | None = None, of_sets: bool = False
    ) -> None:
        super().__init__(message)
        self.span, self.repair = span, repair
        self.of_sets = of_sets  # it is a slip only if the letters count what they do in an HMM
