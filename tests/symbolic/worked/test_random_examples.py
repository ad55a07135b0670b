"""Random examples against sums over their paths: true ones pass, and a planted slip is found."""

from fractions import Fraction
from itertools import pairwise, product
from math import prod
from random import Random

import pytest

import hmmproof

STATES, SYMBOLS = ("Red", "Green", "Blue"), ("yes", "no", "maybe")


def _row(random, size):
    cuts = [0, *sorted(random.sample(range(1, 20), size - 1)), 20]
    return [Fraction(b - a, 20) for a, b in pairwise(cuts)]


def _matrix(rows):
    body = r" \\ ".join(" & ".join(str(float(x)) for x in row) for row in rows)
    return rf"\begin{{bmatrix}} {body} \end{{bmatrix}}"


def _as_matrices(start, moves, emissions):
    states, symbols = (", ".join(rf"\text{{{x}}}" for x in xs) for xs in (STATES, SYMBOLS))
    yield rf"$q_t \in \{{{states}\}}$ and $o_t \in \{{{symbols}\}}$"
    yield rf"$$\pi = {_matrix([start])}, A = {_matrix(moves)}, B = {_matrix(emissions)}$$"


def _as_a_table(start, moves, emissions):
    head = ["", "initial", *STATES, *SYMBOLS]
    rows = ([STATES[i], start[i], *moves[i], *emissions[i]] for i in range(len(STATES)))
    yield "\n".join(f"| {' | '.join(map(str, row))} |" for row in (head, "-" * len(head), *rows))


def _as_sentences(start, moves, emissions):
    for i, state in enumerate(STATES):
        yield f"$P({state}) = {start[i] * 100}\\%$"
        for name, x in zip(STATES + SYMBOLS, moves[i] + emissions[i], strict=True):
            yield rf"$P(\text{{{name}}} \mid \text{{{state}}}) = {float(x)}$"


def _example(seed, style):
    """Its opening, and some formulas with their values."""
    random, states = Random(seed), range(len(STATES))
    start = _row(random, len(STATES))
    moves = [_row(random, len(STATES)) for _ in states]
    emissions = [_row(random, len(SYMBOLS)) for _ in states]
    seen = random.choices(range(len(SYMBOLS)), k=3)

    def joints(length, time, state):
        for path in (p for p in product(states, repeat=length) if p[time - 1] == state):
            steps = prod(moves[a][b] for a, b in pairwise(path))
            yield start[path[0]] * steps * prod(emissions[z][seen[t]] for t, z in enumerate(path))

    total, values = sum(sum(joints(3, 1, i)) for i in states), {}
    for t, i in product((1, 2, 3), states):
        at, forward, whole = rf"_{t}(\text{{{STATES[i]}}})", joints(t, t, i), joints(3, t, i)
        values[r"\alpha" + at], values[r"\gamma" + at] = sum(forward), sum(whole) / total
        values[r"\delta" + at] = max(joints(t, t, i))
    listed = ", ".join(rf"\text{{{SYMBOLS[x]}}}" for x in seen)
    opening = ["# An HMM", *style(start, moves, emissions), f"$$O = ({listed})$$"]
    return opening, dict(random.sample(sorted(values.items()), 8)) | {"P(O)": total}


def _verdicts(opening, values):
    lines = (f"$${formula} = {float(value):.6f}$$" for formula, value in values.items())
    found = hmmproof.check("\n\n".join([*opening, *lines])).steps
    assert not any(step.verdict.fails for step in found[: -len(values)])
    return [step.verdict for step in found[-len(values) :]]


@pytest.mark.parametrize("style", [_as_matrices, _as_a_table, _as_sentences])
@pytest.mark.parametrize("seed", range(3))
def test_only_the_planted_slip_is_refuted(seed, style):
    opening, values = _example(seed, style)
    assert set(_verdicts(opening, values)) == {"verified"}
    planted = Random(seed).choice(list(values))
    expected = ["refuted" if formula == planted else "verified" for formula in values]
    assert _verdicts(opening, values | {planted: values[planted] + Fraction(3, 10**6)}) == expected
