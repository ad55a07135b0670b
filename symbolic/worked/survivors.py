"""A maximum over paths, without listing them: an example's sequence is too long for that."""

from __future__ import annotations

from .. import terms as tm
from ..engines.distribution import Outcome
from ..engines.evaluate import Bindings, Evaluator
from ..engines.numbers import Number
from ..terms import Op

_Best = tuple[Number, list[tuple[int, ...]]]  # a score, and the paths that tie for it


class Surviving(Evaluator):
    """Viterbi's recursion only picks the path. The term itself is then evaluated on it."""

    def fold(self, term: tm.Fold, scope: Bindings) -> Number:
        path, joint = term.domain, _growing_with(term.body)
        maximum = term.op in (Op.MAX, Op.ARGMAX) and joint and path in joint.events
        if not (maximum and joint and isinstance(path, tm.Path)):
            return super().fold(term, scope)
        fixed: Outcome = {}
        possible = self.record(tuple(e for e in joint.events if e != path), scope, fixed)
        given: Outcome = {}
        possible &= self.record(joint.given, scope, given) and not given.keys() & fixed.keys()
        fixed |= given
        times = self.span(path, scope)
        whole = range(self.model.first, max([times.stop - 1, *(t for _, t in fixed)]) + 1)
        covered = all((t in times) != ((path.sort, t) in fixed) for t in whole)
        if not (possible and covered and times and path.sort == self.model.variables[0].name):
            return super().fold(term, scope)
        best = [
            each[times.start - whole.start :][: len(times)] for each in self._best(whole, fixed)
        ]
        if term.op is Op.ARGMAX:
            return frozenset(best)
        chosen = {(path.sort, time): state for time, state in zip(times, best[0], strict=True)}
        return self.number(term.body, scope | dict(chosen.items()))

    def _best(self, times: range, fixed: Outcome) -> list[tuple[int, ...]]:
        tables, (state, symbol) = self.versions[0].parameters, self.model.variables
        column: list[_Best] = [(1, [()])]
        for time in times:
            factor, seen = self.model.factor((state.name, time)), fixed.get((symbol.name, time))
            known = fixed.get((state.name, time))
            following = []
            for j in range(self.shape.size(state.name)) if known is None else [known]:
                emitted = 1 if seen is None else tables.entry(symbol.factor, (j, seen), time)
                arrivals = (
                    (score * tables.entry(factor, (*paths[0][-1:], j), time) * emitted, paths)
                    for score, paths in column
                )
                score, paths = _top(list(arrivals))
                self.budget.spend(len(column) + len(paths))
                following.append((score, [(*each, j) for each in paths[: None if score else 1]]))
            column = following
        score, paths = _top(column)
        self.require(bool(score) or len(column) == 1)  # else every path ties, at 0
        return paths


def _top(options: list[_Best]) -> _Best:
    top = max(score for score, _ in options)
    return top, [path for score, paths in options if score == top for path in paths]


def _growing_with(body: tm.Term) -> tm.Prob | None:
    """The probability that a term is, or is a logarithm of."""
    match body:
        case tm.Prob():
            return body
        case tm.Log(tm.Prob() as joint):
            return joint
        case tm.Mul((tm.Log(tm.Prob() as joint), tm.Pow(tm.Log(tm.Const(base)), _))) if base > 1:
            return joint
    return None
