"""The numbers of a stated model that is no chain, such as a Bayesian network."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from fractions import Fraction

from flint import arb, fmpq

from .. import terms as tm
from ..engines.distribution import Distribution, eliminated
from ..engines.evaluate import Evaluator, Key
from ..engines.numbers import Inexact, Undefined, ball
from ..engines.parameters import Parameters, Row, RowKey, Shape
from ..interpretation.entries import as_entry
from ..limits import EVALUATION_STEPS, Budget, TooLarge
from ..model import Factor, Model
from .amounts import missing
from .inference import NO_NUMBERS

_MOST_VALUES = 12
Cell = tuple[Factor, tuple[int, ...]]


def cell(term: tm.Term, model: Model) -> Cell | None:
    """Where a term stands in the model's tables, if it is one particular entry."""
    entry = as_entry(term, model)
    at = [i.number for i in entry.indices if isinstance(i, tm.Lit)] if entry else []
    particular = entry and len(at) == len(entry.indices) and min(at) >= 0
    return (entry.factor, tuple(at)) if entry and particular and max(at) < _MOST_VALUES else None


@dataclass
class Network:
    entries: dict[Cell, Fraction] = field(default_factory=dict)

    def value(self, term: tm.Term, model: Model) -> arb:
        odd = any(variable.stops or variable.varying for variable in model.variables)
        if model.weight or odd or not self.entries or tm.free_variables(term):
            raise missing(NO_NUMBERS)
        sizes = {variable.name: variable.size or 2 for variable in model.variables}
        for factor, at in self.entries:
            names = [*(parent.variable for parent in factor.parents), factor.child]
            for name, n in zip(names, at, strict=True):
                sizes[name] = max(sizes.get(name, 0), n + 1)

        def row(key: RowKey) -> Row:
            child = key[0].child
            stated = [self.entries.get((key[0], (*key[2], n))) for n in range(sizes[child])]
            rest = 1 - sum(filter(None, stated), Fraction(0))
            if rest and (stated.count(None) != 1 or rest < 0 or not model.named[child].size):
                raise missing(NO_NUMBERS)
            return tuple(fmpq(*(rest if x is None else x).as_integer_ratio()) for x in stated)

        def choose(key: Key) -> int:
            raise missing("it needs a value that the example does not give")

        times = (part.offset for part in tm.walk(term) if isinstance(part, tm.Time))
        shape = Shape(tuple((name, sizes[name]) for name in model.named), max([1, *times]))
        tables = Parameters(replace(model, assumptions=()), shape, row)
        evaluator = Evaluator([Distribution(tables, eliminated)], choose, Budget(EVALUATION_STEPS))
        try:
            return ball(evaluator.number(term, {}))
        except (Undefined, Inexact, TooLarge, KeyError):
            raise missing("its value on the example could not be calculated") from None
