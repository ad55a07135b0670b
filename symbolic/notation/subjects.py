"""The index of one individual among many, as the i of `y_{i,t}`. The reader drops it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..syntax.layout import Member
from ..syntax.nodes import Kind, Node, Nodes, descend, spelling
from . import shapes
from .mentions import family


@dataclass(frozen=True)
class Subject:
    letter: str = ""
    variables: frozenset[str] = frozenset()

    def dropped(self, member: Member) -> Member:
        """The member as it reads for one individual. One that ranges over them is not read."""
        if not self.letter:
            return member
        operators = (node for node in descend(member.nodes) if shapes.is_big_operator(node))
        bound = any(spelling(shapes.limits(node).bound) == self.letter for node in operators)

        def plain(node: Node) -> Node:
            parts = tuple(tuple(map(plain, part)) for part in node.parts)
            node = replace(node, parts=parts, sub=tuple(map(plain, node.sub)))
            letter, time = _cut(node)
            if letter != self.letter or family(node) not in self.variables:
                return node
            return replace(node, kind=Kind.UNKNOWN) if bound else replace(node, sub=time)

        return replace(member, nodes=tuple(map(plain, member.nodes)))


def find(members: Iterable[Member]) -> Subject:
    """A letter that never moves, before a time that does, or that two variables share."""
    users: dict[str, dict[shapes.Offset, set[str]]] = defaultdict(lambda: defaultdict(set))
    moving = set()
    for bracket in (b for member in members for b in shapes.probabilities(member.nodes)):
        for node in (n for n in bracket.body if n.kind is Kind.LETTER and n.sub):
            letter, rest = _cut(node)
            if not letter:
                moving.add(node.sub[0].text)
            elif (time := shapes.offset(rest)) and time.letter not in ("", letter):
                users[letter][time].add(family(node))
    for letter, times in users.items():
        if letter not in moving and any(t.by or len(names) > 1 for t, names in times.items()):
            return Subject(letter, frozenset().union(*times.values()))
    return Subject()


def _cut(node: Node) -> tuple[str, Nodes]:
    """The letter that opens a subscript and stands alone, and what follows it."""
    head, rest = node.sub[:1], node.sub[1:]
    if node.kind is not Kind.LETTER or not head or head[0].kind is not Kind.LETTER:
        return "", ()
    if rest and rest[0].kind is Kind.MARK:
        return (head[0].text, rest[1:]) if rest[0].is_mark(",") else ("", ())
    return head[0].text, rest
