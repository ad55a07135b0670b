"""Settles what the writing leaves open, such as a log's base, by what makes several steps right."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from flint import ctx

from ..document import Document
from ..interpretation.scopes import Scope
from ..syntax.nodes import Kind, descend, spelling
from .comparison import Match
from .desk import Topic
from .flow import Flow
from .sheet import Line, Sheet

BITS = 256
_MOST_PASSES = 6
ENOUGH = 2  # steps, since one alone may be a slip that happens to fit


def worked_through(document: Document, scopes: list[Scope]) -> Sheet:
    flow, tried = Flow(document, scopes), set[tuple[Topic, Hashable]]()
    with ctx.workprec(BITS):
        best = Sheet(flow, {})
        while len(tried) < _MOST_PASSES and (rival := _likeliest(best, tried)):
            tried.add(rival)
            other = Sheet(flow, {**best.chosen, rival[0]: rival[1]})
            if _agreeing(other) >= _agreeing(best) + ENOUGH:
                best = other
    return best


def is_telling(line: Line) -> bool:
    """Whether agreement is unlikely to be luck, as it is on 0, on 1 or on a single digit."""
    nodes = descend(line.equation.right.nodes)
    return sum(len(node.text.strip("0.")) for node in nodes if node.kind is Kind.NUMBER) > 1


def _likeliest(sheet: Sheet, tried: set[tuple[Topic, Hashable]]) -> tuple[Topic, Hashable] | None:
    votes: dict[tuple[Topic, Hashable], set[str]] = defaultdict(set)
    for line in filter(is_telling, sheet.lines):
        for rival in line.rivals:
            votes[rival].add(spelling(line.equation.right.nodes))
    backed = [rival for rival in votes if len(votes[rival]) >= ENOUGH and rival not in tried]
    return max(backed, key=lambda rival: len(votes[rival]), default=None)


def _agreeing(sheet: Sheet) -> int:
    return sum(line.found.match is Match.AGREES for line in sheet.lines)
