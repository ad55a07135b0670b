"""A step as text, with the definitions before it; and the steps of proofs/ in that form."""

import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

from .latex import STATE_LETTERS, Notation, Reader, Unreadable, free_letters, read
from .oracle import Step

PROOFS = Path(__file__).parents[2] / "proofs"
HMM_PAGES = (
    "backward-and-xi", "baum-welch", "forward-backward", "gradients", "matrices", "mistakes",
    "paths", "scaling", "silent-start", "sum-product", "variants", "viterbi",
)  # fmt: skip
LETTERS = {
    "backward-and-xi": ("i", "o", "T"),
    "forward-backward": ("x", "o", "T"),
    "sum-product": ("z", "x", "N"),
}
# The relations of a chain stand outside all brackets.
PIECE = re.compile(r"[({\[]|[)}\]]|=|\\propto|\\approx")


@dataclass(frozen=True)
class Page:
    """Prose that names the letters, and definitions."""

    prose: str
    definitions: tuple = ()
    letters: tuple = ("z", "x", "T")

    def plus(self, *definitions):
        return replace(self, definitions=self.definitions + definitions)

    def text(self, formula):
        return "\n\n".join([self.prose, *(f"$${f}$$" for f in (*self.definitions, formula))])


PLAIN = Page(
    r"The states are $z_t \in \{1, \dots, N\}$ and the symbols are $x_t \in \{1, \dots, M\}$.",
    (
        r"\pi_i = p(z_1 = i)",
        r"a_{ij} = p(z_{t+1} = j \mid z_t = i)",
        r"b_j(k) = p(x_t = k \mid z_t = j)",
    ),
)
SILENT = Page(PLAIN.prose, (r"\pi_i = p(z_0 = i)", *PLAIN.definitions[1:]))
VARYING = Page(PLAIN.prose, tuple(d.replace("{ij}", "{ij}^{(t)}") for d in PLAIN.definitions))
ENDING = PLAIN.plus(r"e_t(i) = p(z_{t+1} = \mathrm{END} \mid z_t = i)")


@dataclass(frozen=True)
class Case:
    """`plain` is the step in the oracle's language, where `formula` is not.

    `known` is the truth of a step about one particular model, which has no such form.
    """

    construct: str
    page: Page
    formula: str
    plain: str | None = None
    known: bool | None = None

    @property
    def text(self):
        return self.page.text(self.formula)

    def step(self):
        notation = notation_of(self.page)
        formula, _, stated = (self.plain or self.formula).partition(r", \quad")
        (left, right), (relation,) = members(formula)
        sides = read(left, notation), read(right, notation)
        if relation == r"\propto":
            sides = normalised(sides)
        return Step(*sides, notation, stated_range(stated, notation))


def members(formula):
    found, relations, depth, start = [], [], 0, 0
    for piece in PIECE.finditer(formula):
        depth += (piece[0] in "({[") - (piece[0] in ")}]")
        if not depth and piece[0] not in ")}]":
            found.append(formula[start : piece.start()].strip())
            relations.append(piece[0])
            start = piece.end()
    return [*found, formula[start:].strip()], relations


def normalised(sides):
    """Proportional sides are equal once each sums to 1 over the states that the left is about."""
    about = sides[0][1] if sides[0][0] == "prob" else sides[0]
    if not (letters := sorted(free_letters(about) & STATE_LETTERS)):
        raise Unreadable("proportional over nothing")
    totals = sides
    for letter in letters:
        totals = [("fold", "sum", ("var", letter), total) for total in totals]
    return [("mul", (side, ("inv", total))) for side, total in zip(sides, totals, strict=True)]


def stated_range(text, notation):
    if not text:
        return ()
    time, start, stop = (Reader(t, notation).time() for t in re.split(r"=|, \\dots,", text))
    return ((start, time), (time, stop))


@lru_cache(maxsize=256)
def notation_of(page):
    written = " ".join(page.definitions)
    notation = Notation(*page.letters, "z_0" in written, "END" in written, "^{(t)}" in written)
    for definition in page.definitions:
        notation.define(*members(definition)[0])
    return notation


@cache
def handbook():
    """The steps of proofs/ that the oracle reads, and how many other steps there are."""
    cases, unread = [], 0
    for path in (PROOFS / f"{name}.md" for name in HMM_PAGES):
        source = path.read_text(encoding="utf-8")
        # Without its headings a page is one section, in which no name can be defined anew.
        prose = re.sub(r"(?m)^#.*", "", source.partition("$$")[0]).strip()
        page = Page(prose, (), LETTERS.get(path.stem, Page.letters))
        blocks = re.findall(r"(?s)\$\$(.*?)\$\$", source.partition("## Slips of writing")[0])
        for block in blocks:
            block = " ".join(re.sub(r"\\(begin|end|tag)\{.*?\}|&|\\\\", " ", block).split())
            block, comma, stated = block.partition(r", \quad")
            chain, relations = members(block)
            for left, relation, right in zip(chain, relations, chain[1:], strict=False):
                case = Case(path.stem, page, f"{left} {relation} {right}{comma}{stated}")
                if left is chain[0] and relation == "=" and is_definition(page, left, right):
                    page = page.plus(case.formula)
                    continue
                try:
                    case.step()
                except Unreadable:
                    unread += 1
                else:
                    cases.append(case)
    return cases, unread


def is_definition(page, left, right):
    """A name's first formula defines it. That of a new estimate is an update, which is a claim."""
    if re.fullmatch(r"(\\pi|[aAbe])_\S+( o_t\))?", left) and re.match(r"[pP]\(", right):
        return not any(known.startswith(left[:2]) for known in page.definitions)
    try:
        fresh = notation_of.__wrapped__(page)
        return not left.startswith(r"\bar") and fresh.define(left, right)
    except Unreadable:
        return False
