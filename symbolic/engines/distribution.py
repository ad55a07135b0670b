"""The two ways to get a probability from a model's tables.

Both leave out the variables that nothing in the outcome depends on, since their rows sum to 1.
Where a chain may stop, or an entry carries a derivative, that is what the probability means.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from math import prod

from ..limits import OPEN_OUTCOMES, Budget, TooLarge
from ..model import Factor, Model, Place
from .factored import Factored, Polynomial
from .numbers import Dual, Number
from .parameters import Parameters, Shape

END = -1  # the value of the end state
MOST_PATHS = 70_000
Outcome = dict[Place, int]


@dataclass(frozen=True)
class _Move:
    """One variable joins the sum."""

    place: Place
    factor: Factor
    parents: list[Place]
    kept: list[Place]  # the open variables that later ones still depend on


@lru_cache(maxsize=8192)
def _moves(model: Model, known: frozenset[Place]) -> list[_Move]:
    places, needed, moves = model.ancestors(known), set[Place](), []
    for place in reversed(places):
        parents = model.parents(place)
        moves.append(_Move(place, model.factor(place), parents, sorted(needed)))
        needed = (needed | set(parents)) - known - {place}
    return moves[::-1]


@lru_cache(maxsize=8192)
def _effort(model: Model, shape: Shape, known: frozenset[Place]) -> int:
    return sum(prod(shape.size(name) for name, _ in move.kept) for move in _moves(model, known))


def _sum(parameters: Parameters, outcome: Outcome, *, merge: bool) -> Number:
    paths: list[tuple[Outcome, Number]] = [({}, 1)]
    for move in _moves(parameters.model, frozenset(outcome)):
        place, longer = move.place, []
        for path, weight in paths:
            values = tuple([path[at] if at in path else outcome[at] for at in move.parents])
            row = parameters.row(move.factor, values, place[1])
            if place in outcome:
                longer.append((path, weight * row[outcome[place]]))
            else:
                size = parameters.shape.size(place[0])
                longer += [(path | {place: n}, weight * row[n]) for n in range(size)]
        if len(longer) > (OPEN_OUTCOMES if merge else MOST_PATHS):
            raise TooLarge("the joint has too many paths to sum")
        paths = (
            _merged(longer, move.kept) if merge and len(longer[0][0]) > len(move.kept) else longer
        )
    return sum(weight for _, weight in paths)


def _merged(paths: list[tuple[Outcome, Number]], kept: list[Place]) -> list[tuple[Outcome, Number]]:
    totals: dict[tuple[int, ...], Number] = {}
    for path, weight in paths:
        key = tuple([path[place] for place in kept])
        totals[key] = totals[key] + weight if key in totals else weight
    return [(dict(zip(kept, key, strict=True)), total) for key, total in totals.items()]


def summed_joint(parameters: Parameters, outcome: Outcome) -> Number:
    """The definition of a probability: the joint, summed over every path that fits."""
    return _sum(parameters, outcome, merge=False)


def eliminated(parameters: Parameters, outcome: Outcome) -> Number:
    """The same by variable elimination, which for an HMM is the forward pass."""
    return _sum(parameters, outcome, merge=True)


def lift(number: Number) -> Number:
    """Make a polynomial in the parameters into a number that can be divided."""
    if isinstance(number, Dual):
        return Dual(lift(number.value), lift(number.slope))
    return Factored.of(number) if isinstance(number, Polynomial) else number


@dataclass(frozen=True, eq=False)
class Distribution:
    """Some tables, a method, and the probabilities that it has given so far."""

    parameters: Parameters
    method: Callable[[Parameters, Outcome], Number]
    known: dict[frozenset[object], Number] = field(default_factory=dict)

    def probability(self, outcome: Outcome, budget: Budget | None = None) -> Number:
        """The budget pays even for a known value, so that no verdict depends on earlier work."""
        model = self.parameters.model
        if budget and not model.is_hmm:
            budget.spend(_effort(model, self.parameters.shape, frozenset(outcome)) // 16)
        key = frozenset(outcome.items())
        if key not in self.known:
            if len(self.known) > 20_000:
                self.known.clear()
            self.known[key] = lift(self.method(self.parameters, outcome))
        return self.known[key]
