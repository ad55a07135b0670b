"""A cheap look at a claim, to weigh interpretations against each other. Never a verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from zlib import crc32

from flint import ctx

from .. import terms as tm
from ..engines.distribution import Distribution
from ..engines.evaluate import Evaluator, Key
from ..engines.numbers import BALL_BITS, Inexact, Number, Undefined
from ..engines.parameters import Shape
from ..engines.refuter import FINE, Point, differs, drawn, parameter_sets, placings, sizes_to_try
from ..limits import PROBE_STEPS, TIME_SPAN, Budget, TooLarge
from ..model import Model

_PLACINGS = 3


@lru_cache(maxsize=16_384)
def probe(claim: tm.Claim) -> bool | None:
    """Whether it holds at a few points of random models; None if it has a value at none."""
    found = None
    try:
        with ctx.workprec(BALL_BITS):
            for point in _points(claim):
                if differs(point, claim):
                    return False
                found = True
    except (Inexact, RecursionError):
        return None
    except TooLarge:
        pass
    return found


@lru_cache(maxsize=64)
def _world(
    model: Model, shape: Shape, trial: int, sets: int
) -> tuple[list[Distribution], dict[object, Number]]:
    """Some tables, and the values that names have had on them and on their one sequence."""
    return [drawn(model, shape, trial, f"{trial} {n}", FINE) for n in range(sets)], {}


def _points(claim: tm.Claim) -> Iterator[Point]:
    parts, model = list(tm.walk(claim, unfold=True)), claim.model
    folds = [part for part in parts if isinstance(part, tm.Fold)]
    # Two choices, or two sides with an indicator, often agree by chance.
    piecewise = any(fold.op in (tm.Op.MAX, tm.Op.ARGMAX) for fold in folds) or model.assumptions
    chancy = any(isinstance(part, tm.Same | tm.NotAbove | tm.Lit) for part in parts)
    trials = (
        6 if chancy or any(fold.op is tm.Op.ARGMAX for fold in folds) else 2 if piecewise else 1
    )
    wide = any(
        isinstance(f, tm.Fold)
        and isinstance(f.domain, tm.Path)
        and f.domain.stop == tm.LAST != f.domain.start
        for f in tm.walk(claim)
    )
    sizes = sizes_to_try(claim)
    large = (model.is_hmm or len(model.variables) < 2) and not wide
    length = 3 + (large or model.longest_lag > 1) if model.timed else 2
    offsets = [
        0,
        *(p.offset for p in parts if isinstance(p, tm.Time) and p.var not in ("", tm.LENGTH)),
    ]
    reach = 1 + max(offsets) - min(offsets)  # a wide window needs room
    shape = Shape(sizes[min(len(sizes) - 1, large)], max(length, min(reach, TIME_SPAN)))
    # In the middle of the sequence the fewest meanings coincide.
    times = sorted(
        placings(claim, tm.free_times(claim), shape.length),
        key=lambda at: sum(abs(2 * t - 5) for t in at.values()),
    )
    budget = Budget(PROBE_STEPS)
    for trial in range(trials):
        versions, applied = _world(model, shape, trial, parameter_sets(claim))
        found = 0
        for number, at in enumerate(times):
            evaluator = Evaluator(versions, _chooser(shape, trial, number), budget, applied=applied)
            try:
                yield Point(
                    (), at, evaluator.value(claim.left, at), evaluator.value(claim.right, at)
                )
            except Undefined:
                continue
            except (TooLarge, Inexact, RecursionError):
                applied.clear()  # some of its values were left unfinished
                raise
            if (found := found + 1) == _PLACINGS:
                break


def _chooser(shape: Shape, trial: int, number: int) -> Callable[[Key], int]:
    """At the first point the free indices all differ, and after that they are drawn."""
    chosen: dict[Key, int] = {}

    def choose(key: Key) -> int:
        if key not in chosen:
            salt = (trial, number) if isinstance(key[1], str) else trial
            value = crc32(repr((shape.position(key[0]), key[1], salt)).encode()) * 2654435761 >> 20
            if salt == (0, 0):
                value = sum(isinstance(name, str) and sort == key[0] for sort, name in chosen)
            chosen[key] = value % shape.size(key[0])
        return chosen[key]

    return choose
