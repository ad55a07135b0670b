"""Puts one case to the product and to the oracle, and names the fault where they disagree."""

import re
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction

from hmmproof.symbolic.prover.hints import potentials
from hmmproof.symbolic.prover.kernel import prove
from hmmproof.symbolic.verdicts.decide import Fails, decide

from .convert import TABLES, claim_of
from .oracle import TOLERANCE, Evaluation, Model, transcendental, truth
from .verdicts import last_step, trial_of, verdict_of


@dataclass(frozen=True)
class Witness:
    """A counterexample of the product's, in the oracle's form."""

    models: list
    at: dict
    left: str
    right: str

    def fault(self, step):
        sides = Evaluation(*self.models).sides(step, defaultdict(int, self.at))
        if sides is None or step.agree(*sides):
            return "no counterexample"
        reported = (self.left, self.right)
        return None if all(map(shows, reported, sides)) else "wrong values"


def shows(text, value):
    """Whether the product's exact text, or its interval, is the oracle's value."""
    if isinstance(value, frozenset):
        return {
            tuple(map(int, re.findall(r"\d+", c))) for c in text.split(", ") if c != "})"
        } == value
    if text.startswith("["):
        middle, _, radius = text.strip("[]").partition("+/-")
        return abs(Fraction(middle or 0) - value) <= Fraction(radius) + TOLERANCE
    total = 0
    for term in text.replace(" - ", " + -").split(" + "):
        weight, _, argument = term.rstrip(")").partition("log(")
        weight = Fraction({"": "1", "-": "-1"}.get(weight, weight.rstrip("*")))
        total += weight * (transcendental("log", Fraction(argument)) if argument else 1)
    return abs(total - value) < TOLERANCE


def exact(rows):
    return tuple(map(exact, rows)) if isinstance(rows, tuple) else Fraction(str(rows))


def model_from(parameters):
    """The product's tables, in the oracle's form."""
    length, states = parameters.shape.length, range(parameters.shape.size("z"))

    def matrix(name, time):
        return exact(tuple(parameters.row(TABLES[name], (state,), time) for state in states))

    first = parameters.model.first
    moves = tuple(matrix("a", left + 1) for left in range(length + 1))
    return Model(
        exact(parameters.row(TABLES["pi"], (), first)), moves, matrix("b", 1), length, first
    )


def from_point(point):
    at = {
        key if isinstance(key, str) else (sort, key): n for (sort, key), n in point.values.items()
    }
    return Witness(list(map(model_from, point.versions)), at, str(point.left), str(point.right))


def from_report(example):
    length, first = len(example.observations), 0 if example.silent_start else 1

    def model(tables):
        moves, stops = exact(tables.transition), exact(tables.end or ())
        if not moves or isinstance(moves[0][0], tuple):
            # No move leaves the last time, or time 0 unless it is silent: only its stop matters.
            unused = tuple((1 - stop, *[0] * (len(stops) - 1)) for stop in stops) or ((0,),)
            moves = (unused,) * first + moves + (unused,)
        else:
            moves = (moves,) * (length + 1)
        if stops:
            moves = tuple(tuple((*row, 1 - sum(row)) for row in matrix) for matrix in moves)
        return Model(exact(tables.initial), moves, exact(tables.emission), length, first)

    at = {("x", time): symbol for time, symbol in enumerate(example.observations, 1)}
    for name, value in example.at.items():
        state = re.fullmatch(r"\w_\{?(\d+)\}?", name)
        at[("z", int(state[1])) if state else {"row": "i"}.get(name, name)] = value
    return Witness(list(map(model, (example, *example.others))), at, example.left, example.right)


def judged(case, verdict, witness=None):
    step = None if case.known is not None else case.step()
    true = truth(step) if step else case.known
    fault = witness.fault(step) if witness and step else None
    if witness and step and not fault:
        true = False  # perhaps only at a size that the oracle does not try by itself
    return trial_of(case, true, verdict, fault)


def by_reader(case):
    """The whole way, from the text."""
    step = last_step(case.text)
    example = step.counterexample if case.known is None else None
    return judged(case, "bug" if step.bug else str(step.verdict), example and from_report(example))


def by_engines(case):
    decision = decide(claim_of(case.step()))
    witness = from_point(decision.witness) if isinstance(decision, Fails) else None
    return judged(case, verdict_of(decision), witness)


def by_prover(case):
    """The prover with no other engine to catch it. A step that seems true goes on to them."""
    trial = judged(case, "proved" if prove(claim_of(case.step()), potentials) else "not proved")
    return by_engines(case) if trial.true and trial.verdict != "proved" else trial
