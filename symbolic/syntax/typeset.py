"""A syntax tree back to plain LaTeX, with only commands that the reader knows."""

from __future__ import annotations

import re
from functools import lru_cache

from .nodes import OPENERS, Kind, Node, Nodes
from .vocabulary import ACCENTS

_FONTS = {"bold": "\\boldsymbol", "script": "\\mathcal", "blackboard": "\\mathbb"}
_ACCENTS = {mark: command for command, mark in sorted(ACCENTS.items(), key=lambda a: -len(a[0]))}
_MARKS = {"*": "\\cdot", "|": "\\mid", "{": "\\{", "}": "\\}"} | dict.fromkeys('#%$\\"`@', "?")


@lru_cache(maxsize=4096)
def typeset(nodes: Nodes) -> str:
    return " ".join(map(_node, nodes))


def _node(node: Node) -> str:
    words = re.sub(r"[^\w ,.-]|_", " ", node.text)
    match node.kind:
        case Kind.GROUP if node.text == "{":
            text = f"{{{typeset(node.body)}}}"
        case Kind.GROUP:
            tall = any(
                part.kind is Kind.FRACTION or part.is_mark("\\sum", "\\prod") for part in node.body
            )
            left, right = ("\\left", "\\right") if tall else ("", "")
            text = f"{left}{node.text} {typeset(node.body)} {right}{OPENERS[node.text]}"
        case Kind.FRACTION:
            text = "\\frac" + "".join(f"{{{typeset(part)}}}" for part in node.parts)
        case Kind.TABLE:
            name = "cases" if node.text == "cases" else "bmatrix"
            text = f"\\begin{{{name}}} {typeset(node.body)} \\end{{{name}}}"
        case Kind.WORD:
            text = f"\\operatorname{{{words}}}" + "".join(f"({typeset(p)})" for p in node.parts)
        case Kind.TEXT | Kind.UNKNOWN:
            text = f"\\text{{{words}{' ' * (node.kind is Kind.UNKNOWN)}}}"
        case _:
            text = _MARKS.get(node.text, node.text) if node.kind is Kind.MARK else node.text
            text = f"{_FONTS[node.font]}{{{text}}}" if node.font else text
    for mark in node.accent:
        text = f"{_ACCENTS[mark]}{{{text}}}" if mark in _ACCENTS else text
    above = " ".join(
        {"'": "\\prime", "*": "\\ast"}.get(mark, "") for mark in node.accent
    ) + typeset(node.sup)
    return (
        text + f"_{{{typeset(node.sub)}}}" * bool(node.sub) + f"^{{{above}}}" * bool(above.strip())
    )
