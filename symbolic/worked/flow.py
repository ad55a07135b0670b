"""A document's formulas, tables and lists of names, in the order in which a reader meets them."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from ..document import Document
from ..interpretation.scopes import Scope
from ..notation.sections import Section
from ..reading.relations import Relation
from ..syntax.layout import Chain
from ..syntax.nodes import Kind, Node, descend
from . import decimals, labels, sequences
from .grids import Grid
from .labels import Listing

Item = Chain | Grid | Listing | list[str]  # the last: words that may be an observed sequence
_MOST_PROSE = 50_000  # characters of one section


@dataclass(frozen=True, eq=False)
class Context:
    section: Section
    lead: str  # the words before it
    step: Relation  # its own first, or else a neighbour whose notation and model it shares
    scope: Scope


class Flow:
    def __init__(self, document: Document, scopes: list[Scope]) -> None:
        scope_of = {relation: scope for scope in scopes for relation in scope.relations}
        self.steps: dict[Chain, list[Relation]] = defaultdict(list)
        for relation in scope_of:
            self.steps[relation.passage.chain].append(relation)
        self.negating: set[Section] = set()  # where some event is written with ¬, or with a sign
        self.items: list[tuple[Item, Context]] = []
        placed = sorted(self._placed(document), key=lambda each: each[:2])
        firsts = {chain.section: steps[0] for chain, steps in reversed(self.steps.items())}
        step = next(iter(scope_of), None)
        for n, piece, item in placed if step else ():
            own = self.steps.get(item) if isinstance(item, Chain) else None
            step = own[0] if own else firsts.get(n, step)
            assert step
            section = document.sections[n]
            lead = step.passage.lead if own else _lead(section, piece, item)
            self.items.append((item, Context(section, lead, step, scope_of[step])))

    def _placed(self, document: Document) -> Iterator[tuple[int, int, Item]]:
        """Each after the number of its section, and of its piece of that section's prose."""
        numeric = bool(document.tables)
        for chain in document.layout.chains:
            nodes = [node for member in chain.members for node in descend(member.nodes)]
            numeric = numeric or any(map(_is_a_datum, nodes))
            if _negates(nodes):
                self.negating.add(document.sections[chain.section])
            if (piece := document.pieces.get(chain.formulas[0])) is not None:
                yield chain.section, piece, chain
        for table, (n, piece) in document.tables.items():
            if (grid := Grid(table, document.layout.macros)).usable:
                yield n, piece, grid
        for n, section in enumerate(document.sections) if numeric else ():
            ends = list(accumulate(map(len, section.pieces)))
            prose = "".join(section.pieces)[:_MOST_PROSE].replace("\n", " ")
            yield from ((n, bisect_right(ends, at), x) for at, x in labels.listings(prose))
            yield from ((n, bisect_right(ends, at), x) for at, x in sequences.runs(prose))


def _lead(section: Section, piece: int, item: Item) -> str:
    if isinstance(item, Grid):
        return "".join(p[-200:] for p in section.pieces[max(piece - 12, 0) : piece])[-200:]
    related = isinstance(item, Chain) and item.relations
    return section.around(piece).lead if related else ""


def _is_a_datum(node: Node) -> bool:
    point = node.kind is Kind.NUMBER and "." in node.text
    matrix = node.kind is Kind.TABLE and node.text != "cases"
    return point or matrix or node.text == "\\%" or bool(node.parts and decimals.fraction((node,)))


def _negates(nodes: list[Node]) -> bool:
    brackets = (node.body for node in nodes if node.kind is Kind.GROUP and len(node.body) > 1)
    return any(node.text in ("\\neg", "\\lnot") for node in nodes) or any(
        body[0].is_mark("+") and body[1].kind is Kind.LETTER for body in brackets
    )
