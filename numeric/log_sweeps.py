"""Sweeps over Gaussian points or given logarithms: on a shared scale if that is safe, else wide."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import shared_scale
from .arrays import Floats, Integers, frozen
from .densities import Whitening, log_densities
from .lanes import WIDTH, aligned_zeros, padded
from .moments import Moments, moments, weights_of
from .observations import LARGEST_LOG_SUM
from .shared_scale import GAMMA_LIFT, LEAST_WEIGHT, PAIR_LIFT, Scaled
from .sweeps import Sweeps, Visits, WideSweeps
from .turning import turn
from .wide import Wide

_SLAB = 2**14  # logarithms at a time, which stay in the cache from one kernel to the next


class TooFar(Exception):
    """Some point is so far from a state that a wide number cannot hold its density."""


@dataclass(frozen=True)
class LogSweeps(Sweeps):
    gaussian: Whitening | None  # if the evidence is points

    @cached_property
    def wide(self) -> WideSweeps:
        if self.gaussian is None:
            return WideSweeps(self.chain, self.evidence)
        table, low = np.empty((2, self.steps, self.states))
        sizes = np.empty(self.steps)
        for steps, highs, lows in self._slabs():
            count = steps.stop - steps.start
            turn(highs, table[steps])
            turn(lows, low[steps])
            sizes[steps] = abs(highs[:, :count]).max(0)
        if not (
            np.add.reduceat(np.minimum(sizes, 1e30), self.evidence.bounds[:-1]) <= LARGEST_LOG_SUM
        ).all():
            raise TooFar
        filled = self.evidence._replace(
            table=frozen(table, np.float64), low=frozen(low, np.float64)
        )
        return WideSweeps(self.chain, filled)

    def alpha(self) -> Wide:
        return self.wide.alpha()

    def beta(self) -> Wide:
        return self.wide.beta()

    def pairs(self, by_step: bool) -> Wide:
        return self.wide.pairs(by_step)

    def viterbi(self, path: Integers) -> Wide:
        return self.wide.viterbi(path)

    def likelihoods(self) -> Wide:
        nothing = np.empty((0, self.states))
        return self._forward(nothing, nothing) or self.wide.likelihoods()

    def smooth(self, gamma: Floats) -> Wide:
        return self._both(gamma, np.empty((0, 0))) or self.wide.smooth(gamma)

    def visits(self) -> tuple[Wide, Visits, Moments | None]:
        if found := self._scaled_visits():
            return found
        totals, slopes, gamma = self.wide.slopes(gamma=True)
        starts = slopes.initial.times(Wide.of(self.chain.initial))
        stops = slopes.end.times(Wide.of(self.chain.end))
        visits = Visits(starts, stops, slopes.transition, Wide.empty(0, self.states))
        return totals, visits, self.moments(gamma)

    def moments(self, gamma: Wide) -> Moments | None:
        points = self.evidence.points
        return self.gaussian and moments(points, weights_of(gamma, points), self.gaussian)

    def _scaled_visits(self) -> tuple[Wide, Visits, Moments | None] | None:
        n, bounds = self.states, self.evidence.bounds
        gamma, sums = np.empty((self.steps, n)), aligned_zeros(1 + 2 * n, padded(n))
        if not (totals := self._both(gamma, sums)):
            return None
        pairs = Wide.of(sums[None, 1 : n + 1, :n] + sums[None, n + 1 :, :n], -PAIR_LIFT)
        weights = [(pairs.floats() * self.chain.transition).sum(2)]
        spread = None
        if self.gaussian:
            lifted = Wide(gamma, np.full(n, -GAMMA_LIFT))
            with np.errstate(over="ignore", invalid="ignore"):
                spread = moments(self.evidence.points, lifted, self.gaussian)
            weights.append(spread.weight.floats() * np.isfinite(spread.covariance).all())
        if min(map(np.min, weights)) < LEAST_WEIGHT:
            return None
        starts, stops = (
            Wide.of(np.ascontiguousarray(gamma[steps].T).sum(1), -GAMMA_LIFT)  # pairwise
            for steps in (bounds[:-1], bounds[1:] - 1)
        )
        return totals, Visits(starts, stops, pairs, Wide.empty(0, n)), spread

    def _both(self, gamma: Floats, pairs: Floats) -> Wide | None:
        table = np.empty(gamma.shape)
        if not (totals := self._forward(table, gamma)):
            return None
        sweep = Scaled.of(self.chain.transposed[0])
        done = shared_scale.backward(self.chain, self.evidence.bounds, table, sweep, gamma, pairs)
        return totals if done else None

    def _forward(self, table: Floats, predicted: Floats) -> Wide | None:
        """Fills both arrays, unless they have no rows."""
        if len(self.chain.transition) != 1:
            return None
        sweep, totals = Scaled.of(self.chain.transition[0]), Wide.zeros(self.sequences)
        for steps, high, low in self._slabs():
            count = steps.stop - steps.start
            rows = table[steps] if len(table) else np.empty((count, self.states))
            shared_scale.scale_rows(high, low, rows, exponents := np.empty(count, np.int64))
            given = self.chain, self.evidence.bounds, steps.start, rows, exponents
            if not shared_scale.forward(*given, sweep, predicted[steps], totals):
                return None
        return totals

    def _slabs(self) -> Iterator[tuple[slice, Floats, Floats]]:
        """Some steps, and their logarithms [i, t] as pairs of doubles, in reused arrays."""
        length = padded(min(self.steps, max(64, _SLAB // self.states)))
        # Rows that were a power of two apart would evict each other from the cache.
        high, low = aligned_zeros(2, self.states, length | WIDTH)
        for first in range(0, self.steps, length):
            steps = slice(first, min(first + length, self.steps))
            if self.gaussian:
                log_densities(self.gaussian, self.evidence.points[steps], high, low)
            else:
                turn(self.evidence.table[steps], high)
                low.fill(0)
            yield steps, high, low
