"""The author's marks, `ignore` and `expect-fail`, and the steps that each one covers.

A mark after or inside a formula covers the steps whose right side starts on its line. A mark
that opens its line covers the whole of the next formula that has a relation.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from .report import Step
from .sources.document import Directive, Formula, Source
from .syntax.layout import Chain

_MARK = re.compile(r"(ignore|expect-fail)(?:$|[\s:,]+(.*))", re.DOTALL)
_RELATION = re.compile(r"=|\\(propto|approx|equiv|triangleq|gets|leftarrow)|[∝≈≡]")


@dataclass(eq=False)
class _Mark:
    directive: Directive
    ignore: bool
    reason: str
    met: bool = False


@dataclass
class Marks:
    _all: list[_Mark] = field(default_factory=list)
    _waiting: list[_Mark] = field(default_factory=list)
    _covering: dict[Formula | tuple[Source, int], list[_Mark]] = field(
        default_factory=lambda: defaultdict(list)
    )
    _last: Formula | None = None

    def take(self, directive: Directive) -> bool:
        """False if the directive is no mark."""
        if not (match := _MARK.fullmatch(directive.text)):
            return False
        mark = _Mark(directive, match[1] == "ignore", " ".join((match[2] or "").split()))
        self._all.append(mark)
        source, last = directive.source, self._last
        line = source.position(directive.start)[0]
        end = last.start + len(last.text) if last and last.source is source else None
        if last and end is not None and directive.start < end:
            self._covering[source, line + source.opens_line(directive.start)].append(mark)
        elif last and end is not None and source.position(end)[0] == line:
            self._covering[last if "\n" in last.text else (source, line)].append(mark)
        else:
            self._waiting.append(mark)
        return True

    def saw(self, formula: Formula) -> None:
        self._last = formula
        if self._waiting and (
            formula.standalone or formula.problem or _RELATION.search(formula.text)
        ):
            self._covering[formula], self._waiting = self._waiting, []

    def ignores(self, formula: Formula) -> bool:
        line = (formula.source, formula.source.position(formula.start)[0])
        return any(mark.ignore for key in (formula, line) for mark in self._covering.get(key, ()))

    def _on(self, chain: Chain, step: int) -> list[_Mark]:
        if not self._all:
            return []
        member = chain.members[step + 1]
        line = (member.source, member.source.position(member.start)[0])
        return self._covering.get(chain.formulas[step + 1], []) + self._covering.get(line, [])

    def ignored(self, chain: Chain) -> set[int]:
        return {
            n for n in range(len(chain.members) - 1) if any(m.ignore for m in self._on(chain, n))
        }

    def applied(self, chain: Chain, number: int, step: Step) -> Step:
        for mark in self._on(chain, number) if step.verdict.fails else ():
            mark.met, step = True, replace(step, expected=mark.reason)
        return step

    def unmet(self) -> list[Directive]:
        return [mark.directive for mark in self._all if not (mark.ignore or mark.met)]
