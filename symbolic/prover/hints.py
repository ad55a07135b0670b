"""Guesses for the closed form of a product over time. The kernel proves each before it uses it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from .. import terms as tm
from ..engines.refuter import mentioned_times, plausible
from ..limits import HINT_STEPS, Budget
from ..model import Model
from ..terms import LAST, Event, Path, Prob, Time
from .blocks import Causal

_Sides = tuple[list[Event], list[Event]]


def potentials(name: str, body: tm.Term, model: Model) -> Iterator[tm.Term]:
    """Probabilities G(u) for which body(u) seems to be G(u) / G(u-1)."""
    parts = list(tm.walk(body, unfold=True))
    if model.weight or any(isinstance(part, tm.Opaque) for part in parts):
        return
    version = next((part.version for part in parts if isinstance(part, Prob | tm.Entry)), 0)
    match tm.unfolded(body):  # most often it is one of the model's own factors
        case (
            Prob((tm.Is(time, tm.At(sort)) | Path(sort, _, time),))
            | tm.Entry(indices=(*_, tm.At(sort, time)))
        ) if time.var == name:
            yield Causal((Path(sort, Time("", model.named[sort].first), time),), (), version)
    timeless = {variable.name for variable in model.variables if not variable.timed}
    fixed: dict[str, Event] = {}
    for part in tm.walk(tm.unfolded(body)):
        if isinstance(part, tm.Path | tm.Is) and tm.extent(part).sort in timeless:
            fixed.setdefault(tm.extent(part).sort, part)
        elif isinstance(part, tm.At | tm.Var) and part.sort in timeless:
            fixed.setdefault(part.sort, tm.holds_value(tm.ALWAYS, part))
    ahead = any(time.var == name and time.offset > 0 for time in mentioned_times(body, {}))
    divides = any(isinstance(part, tm.Pow) for part in parts)
    work = Budget(HINT_STEPS)
    for shift in (0, 1, -1) if ahead else (0, -1):
        for events, given in _shapes(model, _children(body, model), Time(name, shift)):
            probability = Prob(tuple(events), (*given, *fixed.values()), version)
            for guess in [probability, tm.inverse(probability)][: 1 + divides]:
                before = tm.at_time(guess, name, Time(name, -1))
                if plausible(tm.Claim(tm.times(body, before), guess, model), work):
                    yield guess


def _children(body: tm.Term, model: Model) -> list[str]:
    """The variables with a time that the body is a probability of."""
    named: set[str] = set()
    for part in tm.walk(body, unfold=True):
        if isinstance(part, Prob):
            named.update(tm.extent(event).sort for event in part.events)
        elif isinstance(part, tm.Entry):
            named.add(part.factor.child)
    return [v.name for v in model.variables if v.timed and v.name in named]


def _subsets(names: list[str]) -> list[tuple[str, ...]]:
    """The two extremes first."""
    middle = (subset for size in range(1, len(names)) for subset in combinations(names, size))
    return list(dict.fromkeys([(), tuple(names), *middle]))[:8]


def _shapes(model: Model, children: list[str], u: Time) -> Iterator[_Sides]:
    def until(names: tuple[str, ...] | list[str], stop: Time) -> list[Event]:
        return [Path(name, Time("", model.named[name].first), stop) for name in names]

    for own in [children, *([child] for child in children if children[1:])] if children else ():
        others = [v.name for v in model.variables if v.timed and v.name not in own]
        past = until(own, u)
        following: list[Event] = [tm.one_at(name, u + 1) for name in own]
        future: list[Event] = [Path(name, u + 1, LAST) for name in own]
        for given in _subsets(others):
            yield past, until(given, u)
            yield past, until(given, u + -1)
            yield past, until(given, LAST)
            yield past, following + until(given, u)
        yield past + until(others, u), []
        yield past + following[:1], []
        yield future, []
        yield future, past
