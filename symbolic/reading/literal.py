"""The last resort for a step in an unknown notation: each event is taken as it is spelled.

A law of probability that holds for any events holds for these, whatever they mean. So this reading
may pass a step, and says nothing when it fails.
"""

from __future__ import annotations

from .. import terms as tm
from ..gaps import Unclear
from ..notation import shapes
from ..syntax.nodes import DOTS, Kind, Nodes, descend, split
from ..syntax.typeset import typeset

_MOST_EVENTS = 7


def sides(left: Nodes, right: Nodes) -> tuple[tm.Term, tm.Term] | None:
    """For products and quotients of probabilities, all under one letter."""
    heads: set[str] = set()
    try:
        found = _product(left, heads), _product(right, heads)
    except Unclear:
        return None
    events = {part for part in tm.walk(found) if isinstance(part, tm.Path)}
    return found if len(heads) == 1 and len(events) <= _MOST_EVENTS else None


def _product(nodes: Nodes, heads: set[str]) -> tm.Term:
    factors: list[tm.Term] = []
    n = 0
    while n < len(nodes):
        node = nodes[n]
        if shapes.is_probability(nodes, n) and nodes[n + 1].bare:
            heads.add(typeset((node,)))
            factors.append(_probability(nodes[n + 1].body))
            n += 1
        elif node.kind is Kind.FRACTION and node.bare:
            above, below = (_product(part, heads) for part in node.parts)
            factors += above, tm.inverse(below)
        elif not node.is_mark("*") or n + 1 == len(nodes):
            raise Unclear("it is more than a product of probabilities")
        n += 1
    if not factors:
        raise Unclear("it is empty")
    return tm.times(*factors)


def _probability(nodes: Nodes) -> tm.Prob:
    asked, *given = (part for side in split(nodes, "|") for part in split(side, ";"))
    odd = any(node.kind is Kind.UNKNOWN for node in descend(nodes))
    if odd or not asked or len(split(nodes, "|")) > 2:
        raise Unclear("it is not clear what its events are")
    events, conditions = _events(asked), tuple(e for part in given for e in _events(part))
    if set(events) & set(conditions):
        raise Unclear("it may be a move from a value to itself")
    return tm.Prob(events, conditions)


def _events(nodes: Nodes) -> tuple[tm.Path, ...]:
    """Dots make one event with their neighbours."""
    pieces = [piece for piece in split(nodes, ",") if piece]
    names: list[str] = []
    for before, piece in zip([(), *pieces], pieces, strict=False):
        joins = before and (before[-1].is_mark(DOTS) or piece[0].is_mark(DOTS))
        names.append(f"{names.pop()}, {typeset(piece)}" if joins else typeset(piece))
    if pieces and (pieces[0][0].is_mark(DOTS) or pieces[-1][-1].is_mark(DOTS)):
        raise Unclear("it is not clear what the dots leave out")
    if len(set(names)) < len(names):
        raise Unclear("it may list values in a row")
    return tuple(tm.one_at(name, tm.ALWAYS) for name in names)
