"""A model on one timeline: a block for each variable in each cell, and a tensor for each block.

A block's tensor is its law given the blocks that hold its parents. A single time whose parents are
single times has the model's own table. Of any other, only that its rows sum to 1 is assumed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..model import Factor, Model, Place
from ..terms import Op, Sort
from .network import Algebra, Atom, Index, Poly, Unsupported, monomial
from .timeline import Timeline


@dataclass(frozen=True)
class Blocks:
    algebra: Algebra
    model: Model
    timeline: Timeline

    def kind(self, sort: Sort, time: int = 0) -> int:
        """The set that an index runs over. In a gap it is the words of that gap's own length."""
        return self.algebra.kind((sort, self.timeline.gaps.get(time, 0)))

    def parents(self, block: Place) -> list[Place]:
        """Variables that feed one another inside a gap are put in order by the chain rule."""
        name, time = block
        if time not in self.timeline.gaps:
            sources = self.model.parents(block)
            return [(parent, self.timeline.cell(earlier)) for parent, earlier in sources]
        cycle = self.model.cycle(name)
        inside = [(member, time) for member in cycle]
        run = [t for t, first in self.timeline.gaps.items() if first == time]
        sources = [at for member in cycle for t in run for at in self.model.parents((member, t))]
        outside = {(parent, self.timeline.cell(earlier)) for parent, earlier in sources}
        return sorted(outside.difference(inside)) + inside[: cycle.index(name)]

    def table(
        self, factor: Factor, version: int, time: int | None, at: Sequence[Index], *, ends: bool
    ) -> Atom:
        """An entry of one of the model's tables; with `ends`, of its column for stopping."""
        name = (factor, version, None if self.model.is_shared(factor) else time, ends)
        return self.algebra.atom(name, *at, stochastic=self._sums_to_one(factor))

    def probability(self, outcome: dict[Place, Index], version: int, stop: Place | None) -> Poly:
        """The product over the ancestors of an outcome, summed over those that it leaves open.

        `stop` is the place after which the chain is said to stop.
        """
        model, at, atoms = self.model, dict(outcome), []
        if any(v.stops for v in model.variables) and not model.is_hmm and len(model.variables) > 1:
            raise Unsupported  # a gap could hold moves that are no ancestors
        if stop and stop not in at:
            at[stop] = self.algebra.bound_index(self.kind(*stop))
        pending = list(at)
        while pending:
            block = pending.pop()
            parents = self.parents(block)
            for parent in parents:
                if parent not in at:
                    at[parent] = self.algebra.bound_index(self.kind(*parent))
                    pending.append(parent)
            indices, factor = [at[p] for p in (*parents, block)], model.factor(block)
            if any(time in self.timeline.gaps for _, time in (*parents, block)):
                stochastic = self._sums_to_one(factor)
                atoms.append(self.algebra.atom((block, version), *indices, stochastic=stochastic))
            else:
                atoms.append(self.table(factor, version, block[1], indices, ends=False))
        if stop:
            last = model.named[stop[0]].factor
            if model.parents((stop[0], stop[1] + 1)) != [stop]:
                raise Unsupported
            atoms.append(self.table(last, version, stop[1] + 1, [at[stop]], ends=True))
        bound = {index for place, index in at.items() if place not in outcome}
        return self.algebra.fold(Op.SUM, bound, {monomial((atom, 1) for atom in atoms): 1})

    def _sums_to_one(self, factor: Factor) -> bool:
        return not (self.model.named[factor.child].stops and factor.parents)
