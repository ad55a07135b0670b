"""Draws steps from families.txt, with slips and in varied spellings, and says which are true."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from ..verdicts import last_step, trial_of
from . import world as oracle

WORLDS = 60
_SLOT = re.compile(r"«(?:(\d):)?([^»]*)»")
_AVERAGES = (
    r"\mathbb{{E}}_{{{0}}}\left[{1}\right]",
    r"\left(\mathbb{{E}}_{{{0}}} {1}\right)",
    r"E_{{Z \sim {0}}}[{1}]",
    r"\left\langle {1} \right\rangle_{{{0}}}",
    r"\left(\sum_{{Z}} {0} {1}\right)",
)
_DIVERGENCES = (
    r"\mathrm{{KL}}({0} \| {1})",
    r"D_{{KL}}\left[{0} || {1}\right]",
    r"\left(\sum_{{Z}} {0} \log \frac{{{0}}}{{{1}}}\right)",
)


@dataclass(frozen=True)
class Case:
    construct: str
    page: str
    formula: str
    condition: str  # in Python

    @property
    def text(self):
        return f"{self.page}\n\n$${self.formula}$$\n"


@cache
def families():
    """For each name, its page and its steps."""
    found = {}
    text = (Path(__file__).parent / "families.txt").read_text(encoding="utf-8")
    for block in text.split("\n== ")[1:]:
        name, *lines = block.strip().splitlines()
        page = "\n\n".join(line[2:] for line in lines if line.startswith(">"))
        steps = [line.strip() for line in lines if not line.startswith(">")]
        found[name] = page, list(zip(steps[::2], steps[1::2], strict=True))
    return found


def _filled(template, choices):
    order = count()
    return _SLOT.sub(
        lambda slot: slot[2].split("¦")[choices[int(slot[1]) if slot[1] else next(order)]], template
    )


def _spelled(latex, random):
    for pattern, spellings in (r"⟦(.*?);(.*?)⟧", _AVERAGES), (r"⟪(.*?);(.*?)⟫", _DIVERGENCES):
        latex = re.sub(pattern, lambda m, s=spellings: random.choice(s).format(*m.groups()), latex)
    return re.sub(r"\b[XZ]\b|(?<=_)Z", lambda m: f"{{{m[0].lower()}_{{1:T}}}}", latex)


def cases(random, names=None, most=None):
    """From the first `most` steps of each of some families."""
    while True:
        name = random.choice(names or list(families()))
        page, steps = families()[name]
        latex, python = random.choice(steps[:most])
        sizes = [len(options.split("¦")) for _, options in _SLOT.findall(latex)]
        slips = random.sample(range(len(sizes)), min(len(sizes), random.choice((0, 0, 1, 1, 2))))
        choices = [random.randrange(1, size) if n in slips else 0 for n, size in enumerate(sizes)]
        formula = _spelled(_filled(latex, choices), random)
        yield Case(f"learning: {name}", page, formula, _filled(python, choices))


@cache
def _names(seed):
    return oracle.world(seed) | {
        "le": lambda left, right: oracle.ge(right, left),
        "Q": lambda new, old: old.post @ np.log(new.joint),
        "F": lambda q, chain: q @ np.log(chain.joint / q),
        "ranks_alike": oracle.ranks_alike,
        "is_best": oracle.is_best,
        "is_best_row": oracle.is_best_row,
    }


@cache
def is_true(condition):
    with np.errstate(all="ignore"):
        return all(eval(condition, _names(seed)) for seed in range(WORLDS))


def by_reader(case):
    step = last_step(case.text)
    return trial_of(case, is_true(case.condition), "bug" if step.bug else str(step.verdict))
