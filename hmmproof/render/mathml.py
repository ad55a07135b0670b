"""LaTeX as MathML, which browsers typeset with no script and no network.

Browsers never break a formula. So a wide one is cut into nested boxes, which wrap like words.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from .markup import Content, Markup, drawn, tag

# latex2mathml can also make links and styles, and lets HTML through. So its tree is written out
# again here, with these parts only.
_STACKED = {"munder", "mover", "munderover"}
_SCRIPTED = _STACKED | {"msub", "msup", "msubsup"}
_TAGS = _SCRIPTED | {"mi", "mn", "mo", "mtext", "mrow", "mfrac", "msqrt", "mtable", "mtr", "mtd"}
_ATTRIBUTES = {"accent", "fence", "form", "mathvariant", "stretchy"}
_CHARACTER = re.compile(r"&#x(0?[0-9A-F]{4,5});")
_SPACES = {"∣": "0.17em", "…": "0.08em"}
_OPENERS, _CLOSERS, _BETWEEN_TERMS, _IN_LISTS = map(frozenset, ("([{", ")]}", "+−=", "∣,;"))
_PHONE = 18  # letters that fit on a line of a phone, beside the margins


def typeset(latex: str, written: str = "") -> Content:
    """Where it cannot be set, it is shown as code: as it was `written`, if that is known."""
    code = tag("code", written or latex)
    try:
        (row,) = convert_to_element(latex, display="block")
        return drawn(_wrapping(list(row)), code)
    except Exception:  # the converter's errors have no common base
        return code


def _wrapping(row: Sequence[Element]) -> Content:
    if sum(map(_width, row)) > _PHONE:
        row = [part for element in row for part in _opened(element)]
        if cuts := _cuts(row):
            for element in (row[n] for cut in cuts for n in (cut - 1, cut)):
                if _text(element) in _BETWEEN_TERMS | _IN_LISTS | {"·", "×"}:
                    element.set("form", "infix")  # or at the edge of a box it loses its spaces
            ends = pairwise([0, *cuts, len(row)])
            return [tag("span.box", _wrapping(row[start:end])) for start, end in ends]
        for n, element in enumerate(row):
            if element.tag == "mfrac" and _width(element) > _PHONE:
                parts = (tag("span", _wrapping([part])) for part in element)
                return _math(row[:n]), tag("span.fraction", parts), _math(row[n + 1 :])
            if element.tag == "mtable" and _width(element) > _PHONE:
                return _array(row[:n], element, row[n + 1 :])
    return _math(row)


def _array(before: Sequence[Element], table: Element, after: Sequence[Element]) -> Content:
    """Borders stand for its brackets, which could not stretch around boxes."""
    left = bool(before) and _own_text(before[-1]) in _OPENERS
    right = bool(after) and _own_text(after[0]) in _CLOSERS
    lines = (tag("span", (tag("span", _wrapping(list(cell))) for cell in line)) for line in table)
    array = tag("span.array" + ".opened" * left + ".closed" * right, lines)
    return _math(before[: len(before) - left]), array, _math(after[right:])


def _math(row: Sequence[Element]) -> Content:
    return tag("math", map(_element, row), displaystyle="true") if row else None


def _opened(element: Element) -> Iterator[Element]:
    """The parts of a wide group or text. A group's scripts move to its closing bracket."""
    if _width(element) <= _PHONE:
        yield element
    elif element.tag == "mrow":
        for part in element:
            if part.get("fence"):  # each would stretch to the height of its own box
                part.set("stretchy", "false")
            yield from _opened(part)
    elif element.tag == "mtext":
        for text in re.findall(r"\S+\s*", _text(element)):
            word = Element("mtext")
            word.text = text
            yield word
    elif element.tag in _SCRIPTED - _STACKED and element[0].find("mo[@fence]") is not None:
        *parts, element[0] = _opened(element[0])
        yield from (*parts, element)
    else:
        yield element


def _cuts(row: Sequence[Element]) -> list[int]:
    """The best places for a break: in the fewest brackets, and there at the loosest joint."""
    depth, costs = 0, {}
    for n, (before, after) in enumerate(pairwise(map(_text, row)), 1):
        depth += (before in _OPENERS) - (before in _CLOSERS)
        tied = before in _OPENERS | _BETWEEN_TERMS or after in _CLOSERS | _IN_LISTS | {"="}
        argument = after in _OPENERS and before not in _CLOSERS
        joints = (after in _BETWEEN_TERMS, before == "∣", before in _IN_LISTS, before in _CLOSERS)
        if not tied and not argument:
            costs[n] = depth, (*joints, True).index(True)
    least = min(costs.values(), default=None)
    return [n for n, cost in costs.items() if cost == least]


def _width(element: Element) -> float:
    """Roughly, in letters."""
    widths = list(map(_width, element))
    if element.tag in _SCRIPTED and len(widths) > 1:
        base, scripts = widths[0], 0.7 * max(widths[1:])
        return max(base, scripts) if element.tag in _STACKED else base + scripts
    if element.tag in ("mfrac", "mtable"):
        return max(widths, default=0)
    return sum(widths) + len(_own_text(element))


def _text(element: Element) -> str:
    """Of a symbol, whether or not it has scripts."""
    return _own_text(element[0] if element.tag in _SCRIPTED and len(element) else element)


def _own_text(element: Element) -> str:
    return _CHARACTER.sub(lambda code: chr(int(code[1], 16)), element.text or "")


def _element(element: Element, in_script: bool = False) -> Markup:
    name, text = element.tag if element.tag in _TAGS else "mrow", _own_text(element)
    attributes = {key: value for key, value in element.attrib.items() if key in _ATTRIBUTES}
    if name == "mo" and in_script:  # Chromium would space t+1 as widely as on the main line
        attributes |= {"lspace": "0", "rspace": "0"}
    elif name == "mo" and text in _SPACES:
        attributes |= dict.fromkeys(("lspace", "rspace"), _SPACES[text])
    elif name == "mo" and text.isalpha():  # log and max, which are no binary operators
        attributes |= {"lspace": "0.1em", "rspace": "0.17em"}
    children = (
        _element(child, in_script or (name in _SCRIPTED and n > 0))
        for n, child in enumerate(element)
    )
    return tag(name, text, children, **attributes)
