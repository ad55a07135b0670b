"""Tells a step that only lists numbers or observations. What they mean is for `worked/` to say."""

from __future__ import annotations

from ..notation import shapes
from ..notation.letters import Letters
from ..syntax.nodes import Kind, Nodes, descend


def are_stated(letters: Letters, left: Nodes, right: Nodes) -> bool:
    if not left or not right:
        return False
    kinds = {node.kind for node in descend(right)}
    if Kind.NUMBER in kinds and not kinds & {Kind.LETTER, Kind.TEXT}:
        return True
    named = [item.variable for item in shapes.items(left)]
    observed = named and (letters.chain(named[0]) == letters.symbol or named[0].text == "O")
    return bool(observed) and Kind.LETTER not in kinds
