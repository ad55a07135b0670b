"""A cheap look at a claim, to weigh interpretations against each other. Never a verdict."""

from __future__ import annotations

from functools import lru_cache

from flint import ctx

from .. import terms as tm
from ..engines.numbers import BALL_BITS, Inexact
from ..engines.parameters import Shape
from ..engines.refuter import Sampler, differs, sizes_to_try
from ..limits import PROBE_STEPS, Budget, TooLarge


@lru_cache(maxsize=16_384)
def probe(claim: tm.Claim) -> bool | None:
    """Whether it holds at a few points of one random model; None if it has a value at none."""
    parts = list(tm.walk(claim, unfold=True))
    folds = [part for part in parts if isinstance(part, tm.Fold)]
    wide = any(isinstance(f.domain, tm.Path) and f.domain.start != f.domain.stop for f in folds)
    piecewise = any(f.op in (tm.Op.MAX, tm.Op.ARGMAX) for f in folds) or bool(claim.model.assumptions)
    piecewise |= any(isinstance(part, tm.Same | tm.NotAbove | tm.Lit) for part in parts)
    model, found = claim.model, None
    length = 3 + (model.longest_lag > 1 or (model.is_hmm and not wide)) if model.timed else 2
    try:
        sizes = sizes_to_try(claim)
        shape = Shape(sizes[min(len(sizes) - 1, model.is_hmm or len(model.variables) < 2)], length)
        sampler, budget = Sampler(claim), Budget(PROBE_STEPS)
        with ctx.workprec(BALL_BITS):
            for trial in range(1, 7 if piecewise else 2):  # two choices often agree by chance
                for point in sampler.points(shape, trial, budget):
                    if differs(point, claim):
                        return False
                    found = True
    except (Inexact, RecursionError):
        return None
    except TooLarge:
        pass
    return found
