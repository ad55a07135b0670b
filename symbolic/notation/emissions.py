"""Infers the family of a part's emissions, and the letters of its parameters."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ..densities import Emission, Family, Parameter, Role
from ..syntax.nodes import Kind, Node, Nodes, descend, spelling, split
from . import shapes
from .letters import Letters
from .mentions import Survey, family

_HEADS = {
    **dict.fromkeys(("N", "Normal", "Gaussian", "Gauss"), Family.NORMAL),
    **dict.fromkeys(("Poisson", "Pois", "Poi"), Family.POISSON),
    **dict.fromkeys(("Bernoulli", "Bern", "Ber"), Family.BERNOULLI),
}
_IN_PROSE = {
    Family.NORMAL: re.compile(r"gauss|normal(?:ly)? (?:distr|dens|emis)|高斯|正态", re.IGNORECASE),
    Family.POISSON: re.compile(r"poisson|泊松", re.IGNORECASE),
    Family.BERNOULLI: re.compile(r"bernoulli|伯努利", re.IGNORECASE),
}
_LOCATIONS = {Family.NORMAL: Role.MEAN, Family.POISSON: Role.RATE, Family.BERNOULLI: Role.CHANCE}
_USUAL = {
    Family.NORMAL: ("\\mu",),
    Family.POISSON: ("\\lambda", "\\mu"),
    Family.BERNOULLI: ("p", "\\mu", "\\theta", "\\rho", "\\phi"),
}


def named(row: Nodes, n: int) -> tuple[Family, list[Nodes]] | None:
    """The family and the arguments of `N(x; mu, sigma^2)` or `Poisson(x | lambda)`."""
    kind = _HEADS.get(row[n].text)
    if not kind or not row[n].bare or not row[n + 1 :] or not row[n + 1].is_group():
        return None
    pieces = split(row[n + 1].body, ",", ";", "|")
    return (kind, pieces) if all(pieces) else None


def infer(survey: Survey, prose: str, letters: Letters, before: Emission | None) -> Emission | None:
    """A named density shows the letters. Else they must be the usual ones, beside the data."""
    observed = letters.symbol if letters.symbol in letters.chains.values() else None
    for row in survey.rows:
        for n in range(len(row)):
            if (found := named(row, n)) and (shown := _shown(*found, letters, observed)):
                return shown
    kinds = [kind for kind, pattern in _IN_PROSE.items() if pattern.search(prose)]
    for kind in kinds + ([before.family] if before else []):
        kept = before if before and before.family is kind else None
        usual = (kept.location.letter,) if kept else _USUAL[kind]
        for location, data in _beside_the_data(survey, letters, usual):
            if kept and kept.data == data:
                return kept
            own = Parameter(location.text, _LOCATIONS[kind], not location.sub)
            spreads = (n for n in survey.nodes if n.text in ("\\sigma", "\\Sigma"))
            spread = next((n for n in spreads if _is_parameter(n, letters)), None)
            return _with_spread(Emission(kind, data, own), spread, bold=location.font == "bold")
    return None


def _is_parameter(node: Node, letters: Letters) -> bool:
    """Whether it is a letter of one state or of all. One with a time is a filter's moment."""
    if node.kind is not Kind.LETTER or letters.chain(node):
        return False
    index = shapes.offset(node.sub)
    if index:
        return bool(index.letter) and not index.by and index.letter not in letters.times
    return not node.sub or (len(node.sub) == 1 and letters.chain(node.sub[0]) == letters.state)


def _shown(
    kind: Family, pieces: list[Nodes], letters: Letters, observed: str | None
) -> Emission | None:
    wanted = 2 if kind is Family.NORMAL else 1
    nodes = [piece[0] for piece in pieces]
    if any(len(piece) > 1 for piece in pieces) or len(nodes) - wanted not in (0, 1):
        return None
    location, *spread = parameters = nodes[-wanted:]
    point = nodes[0] if len(nodes) > wanted else None
    data = (letters.chain(point) or family(point)) if point else observed
    if not data or data == letters.state or not all(_is_parameter(p, letters) for p in parameters):
        return None
    if not point and not location.sub:
        return None  # it may be the law of a noise or of the first state
    own = Parameter(location.text, _LOCATIONS[kind], not location.sub)
    bold = any(node.font == "bold" for node in nodes)
    return _with_spread(Emission(kind, data, own), next(iter(spread), None), bold=bold)


def _with_spread(emission: Emission, spread: Node | None, *, bold: bool) -> Emission:
    if emission.family is not Family.NORMAL:
        return emission
    if not spread:
        return replace(emission, vector=bold)
    matrix = spread.text.lstrip("\\")[0].isupper()
    squared = spread.text == "\\sigma" or spelling(spread.sup) == "2"
    role = Role.DEVIATION if squared else Role.COVARIANCE if matrix else Role.VARIANCE
    own = Parameter(spread.text, role, not spread.sub)
    return replace(emission, spread=own, vector=bold or role is Role.COVARIANCE)


def _beside_the_data(
    survey: Survey, letters: Letters, usual: tuple[str, ...]
) -> Iterator[tuple[Node, str]]:
    """Each usual letter in a chain that calculates with the observations."""
    for chain in survey.chains:
        nodes = tuple(node for member in chain.members for node in member.nodes)
        own = [n for n in descend(nodes) if n.text in usual and n.sub and _is_parameter(n, letters)]
        for node in _numbers(nodes) if own else ():
            unseen = letters.symbol not in letters.chains.values() and family(node) in "xyo"
            if node.sub and (letters.chain(node) == letters.symbol or unseen):
                yield own[0], letters.chain(node) or family(node)


def _numbers(row: Nodes) -> Iterator[Node]:
    """The letters that are calculated with, and are no argument of a name or a probability."""
    for before, node in zip((None, *row), row, strict=False):
        if node.kind is Kind.LETTER:
            yield node
        sums = node.parts and any(part.is_mark("+", "-") for part in node.body)
        applied = node.kind is Kind.GROUP and before and before.kind is Kind.LETTER and not sums
        test = node.parts and any(part.is_mark("=", "|") for part in node.body)
        for part in (node.sup,) if applied or test else (*node.parts, node.sup):
            yield from _numbers(part)
