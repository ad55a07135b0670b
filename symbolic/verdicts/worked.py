"""Worked examples: the numbers that a document states, and steps that calculate with them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import product

from flint import arb, ctx, fmpq

from .. import terms as tm
from ..engines.distribution import Distribution, eliminated
from ..engines.evaluate import Evaluator, Key, Scope
from ..engines.numbers import BALL_BITS, Inexact, Number, Undefined, ball, equal
from ..engines.parameters import Parameters, Row, RowKey, Shape, random_parameters, row_keys
from ..engines.refuter import Point
from ..gaps import Gap, Unclear
from ..interpretation.claims import Interpretation
from ..interpretation.entries import as_entry
from ..interpretation.glossary import Basis
from ..interpretation.probe import probe
from ..interpretation.solve import Solution
from ..interpretation.versions import with_versions
from ..limits import EVALUATION_STEPS, Budget, TooLarge
from ..model import Factor, Model
from ..notation.sections import Section
from ..reading.relations import ROUGHLY, Relation
from ..report import Verdict
from ..terms import Claim, Lit, Time
from .decide import Holds, decide
from .finding import Finding

_NO_MODEL = random_parameters(Model(()), Shape((), 1), "", 1)
_LARGEST_TABLE, _LONGEST_SEQUENCE = 12, 100


def _decimals(node: object) -> list[tm.Const]:
    return [part for part in tm.walk(node) if isinstance(part, tm.Const) and part.places]


def _missing(reason: str) -> Unclear:
    return Unclear(reason, gap=Gap.EXAMPLE)


@dataclass
class Example:
    """The latest number that the document has given to each entry, and the latest observations."""

    entries: dict[tuple[Factor, tuple[int, ...]], fmpq] = field(default_factory=dict)
    observations: dict[int, int] = field(default_factory=dict)
    confirmed: bool = False  # whether some step has been right on these tables
    # Where the tables were given, as long as they stand in one section and none was replaced.
    homes: list[Section | None] = field(default_factory=list)
    results: set[Fraction] = field(default_factory=set)  # the decimals that steps have arrived at

    def take(self, relation: Relation, interpretation: Interpretation) -> bool:
        """Records what a step states, if it gives numbers to tables or observations."""
        data, model = relation.data, interpretation.setting.model
        if not data or relation.sign == ROUGHLY or not model.stated:
            return False
        if data.observations:
            whole = len(data.observations) > 1 and 1 in data.observations
            self.observations = ({} if whole else self.observations) | data.observations
            return True
        stated = {}
        for term, number in data.cells:
            try:
                entry = as_entry(interpretation.glossary.resolved(_unmarked(term)), model)
                value = _evaluator(_NO_MODEL, {}).value(number, {})
            except (Unclear, Undefined, Inexact, TooLarge):
                return False
            at = (
                [i.number for i in entry.indices if isinstance(i, Lit) and i.number >= 0]
                if entry
                else []
            )
            if not entry or len(at) < len(entry.indices) or not isinstance(value, fmpq):
                return False
            stated[entry.factor, tuple(at)] = value
        # A whole table replaces an earlier example's, which may have been larger.
        whole_tables = {factor for factor, at in stated if at[0] == 1} & {
            f for f, at in stated if not at[0]
        }
        self.confirmed = False
        self.homes.append(None if stated.keys() & self.entries.keys() else relation.passage.section)
        self.entries = {k: x for k, x in self.entries.items() if k[0] not in whole_tables} | stated
        return True

    def parameters(self, model: Model, length: int = 1) -> Parameters | None:
        """None unless the numbers make up the whole model."""
        sizes = dict.fromkeys(model.named, 1)
        for factor, at in self.entries:
            for name, value in zip(
                [*(p.variable for p in factor.parents), factor.child], at, strict=True
            ):
                sizes[name] = max(sizes.get(name, 1), value + 1)
        shape = Shape(tuple((name, sizes[name]) for name in model.named), length)
        if max(sizes.values(), default=0) > _LARGEST_TABLE or length > _LONGEST_SEQUENCE:
            return None
        if not model.stated or model.weight or any(v.stops or v.varying for v in model.variables):
            return None
        rows: dict[RowKey, Row] = {}
        for key in row_keys(model, shape):
            cells = ((key[0], (*key[2], column)) for column in range(sizes[key[0].child]))
            rows[key] = tuple(self.entries.get(cell, 2) for cell in cells)
            if sum(rows[key]) != 1:
                return None
        return Parameters(model, shape, rows.__getitem__)

    def is_calculation(self, claim: Claim) -> bool:
        """Whether a step can only be about particular numbers."""
        numbers = [side for side in (claim.left, claim.right) if tm.is_numeric(side)]
        if len(numbers) == 2 or _decimals(claim):
            return True
        if tm.free_variables(claim) or not (numbers or tm.uses(claim, Lit)):
            return False
        fraction = any(number not in (tm.ZERO, tm.ONE) for number in numbers)
        particular = fraction or (tm.uses(claim, Lit) and self.parameters(claim.model))
        return bool(particular) and not (probe(claim) and isinstance(decide(claim), Holds))

    def may_be_about(self, claim: Claim) -> bool:
        """Whether a failing step has particular times or states, and numbers to use."""
        particular = any(
            isinstance(p, Lit) or (isinstance(p, Time) and not p.var and p.offset > 1)
            for p in tm.walk(claim)
        )
        return particular and not tm.free_times(claim) and bool(self.parameters(claim.model))

    def check_cells(self, relation: Relation, interpretation: Interpretation) -> Finding:
        """A vector or a matrix of numbers, entry by entry."""
        assert relation.data
        finding = None
        for term, number in relation.data.cells:
            left = interpretation.glossary.resolved(term)
            claim = Claim(left, number, interpretation.model_for(relation, left))
            finding = self._checked(relation, claim)
            if finding.witness:
                break
        assert finding
        return finding

    def calculated(self, relation: Relation, solution: Solution, claim: Claim) -> Finding:
        finding = self._checked(relation, claim)
        if not tm.is_numeric(claim.left) or not tm.is_numeric(claim.right):
            evident = self.confirmed or set(self.homes) == {relation.passage.section}
            if finding.witness and not evident:
                raise _missing(
                    "it fails on the latest numbers, but no other step shows that they are meant"
                )
            self.confirmed |= not finding.witness
        for name in solution.glossary.reach(relation.names) if finding.witness else ():
            sense = solution.glossary.senses[name]
            if sense.basis in (Basis.COMMON, Basis.SOLVED) and not solution.support(name):
                raise Unclear(
                    f"it fails if {name.key} is the {sense.meaning.label}, "
                    "but too little shows that it is",
                    gap=Gap.WEAK_EVIDENCE,
                )
        return finding

    def _checked(self, relation: Relation, claim: Claim) -> Finding:
        first = relation.passage.notation.values.first
        try:
            witness = _calculate(claim, self, first, roughly=relation.sign == ROUGHLY)
            for other, reading in _other_logarithms(claim) if witness else ():
                if _is_close(other, self, first):
                    raise Unclear(
                        f"it fails as read, but holds if {reading}", gap=Gap.OTHER_READING
                    )
        except (Undefined, Inexact, TooLarge):
            raise _missing("its value on the example could not be calculated") from None
        if not witness:
            return Finding(Verdict.VERIFIED, "is right to the digits shown", claim, calculated=True)
        if relation.guesses or relation.ranges.unread:
            raise _missing("it fails as read, but it is not clear that it is about this example")
        message = "the two sides are different numbers"
        return Finding(Verdict.REFUTED, message, claim, witness=witness, calculated=True)


def _unmarked(term: tm.Term) -> tm.Term:
    """The numbers of a guess or an estimate are the latest too. A star marks something else."""
    if not isinstance(term, tm.Use) or term.name.mark in ("", "*"):
        return term
    name = term.name
    return replace(term, name=replace(name, key=name.key.replace(name.mark, "", 1), mark=""))


def _other_logarithms(claim: Claim) -> Iterator[tuple[Claim, str]]:
    """Its logarithms to another base, or one of its names for a logarithm."""
    if not tm.uses(claim, tm.Log):
        return
    for base in 10, 2:
        unit = tm.inverse(tm.Log(tm.Const(Fraction(base))))
        logs = {part: tm.times(part, unit) for part in tm.walk(claim) if isinstance(part, tm.Log)}
        yield tm.replaced(claim, logs), f"its logarithms are to the base {base}"
    for part in tm.walk(claim):
        if isinstance(part, tm.Definition) and not tm.uses(part, tm.Log):
            yield (
                tm.redefined(claim, {part: tm.Log(part.body)}),
                f"{part.name} is the log of its definition",
            )


def _evaluator(model: Parameters, values: Scope) -> Evaluator:
    def choose(key: Key) -> int:
        if key not in values:
            raise _missing("it needs a state or an observation that the example does not give")
        return values[key]

    return Evaluator([Distribution(model, eliminated)], choose, Budget(EVALUATION_STEPS))


def _calculate(claim: Claim, example: Example, first: int, *, roughly: bool) -> Point | None:
    """Where the sides differ on the example, or None if they agree to the digits shown."""
    claim = with_versions(claim, {})
    pure = tm.is_numeric(claim.left) and tm.is_numeric(claim.right)
    example.results |= {
        d.value for side in (claim.left, claim.right) if _is_result(side) for d in _decimals(side)
    }
    fixed = [part.offset for part in tm.walk(claim) if isinstance(part, Time) and not part.var]
    length = max([*example.observations, *fixed, 1])
    tables = _NO_MODEL if pure else example.parameters(replace(claim.model, assumptions=()), length)
    if tables is None or tm.free_times(claim) or tm.uses(claim, tm.Opaque):
        raise _missing("it calculates with a particular model, whose numbers were not found")
    if not example.observations and tm.LAST in tm.walk(claim, unfold=True):
        raise _missing("it is about an observed sequence that the document does not state")
    seen: Scope = {}
    if not pure and len(claim.model.variables) > 1:
        symbol = claim.model.variables[-1].name
        seen = {(symbol, time): value for time, value in example.observations.items()}
        if any(value >= tables.shape.size(symbol) for value in seen.values()):
            raise _missing("an observation lies outside the emission table")
    free = sorted(tm.free_variables(claim), key=repr)
    if any(variable.sort not in tables.model.named for variable in free):
        raise _missing("it has an index that is no value of the example's variables")
    stated = {Fraction(str(number)) for number in example.entries.values()}
    with ctx.workprec(BALL_BITS):
        for row in product(*(range(tables.shape.size(variable.sort)) for variable in free)):
            values = seen | {(v.sort, v.name): value for v, value in zip(free, row, strict=True)}
            evaluator = _evaluator(tables, values)
            left, right = (evaluator.value(side, {}) for side in (claim.left, claim.right))
            if isinstance(left, frozenset) and isinstance(right, fmpq):  # a back-pointer
                right = frozenset([(int(right.floor()) - first,)])
                left = right if right <= left else left
            if (
                _agree(claim, evaluator, stated, pure and not roughly)
                if _decimals(claim) and not isinstance(left, frozenset)
                else equal(left, right)
            ):
                continue
            short = {d.value for d in _decimals(claim) if not _is_long(d)}
            if not pure and short - stated - example.results:
                raise _missing("it calculates with numbers that are not in the example's tables")
            return Point((tables,), values, left, right)
    return None


def _is_close(claim: Claim, example: Example, first: int) -> bool:
    """Whether a step is right to four digits: enough to withhold an accusation, never to pass."""
    point = _calculate(claim, example, first, roughly=True)
    if not point or isinstance(point.left, frozenset):
        return not point
    return bool(abs(ball(point.left) - ball(point.right)) * 10**4 < abs(ball(point.right)))


def _is_long(number: tm.Const) -> bool:
    return bool(abs(number.value) * 10 ** (number.places or 0) >= 100)


def _agree(claim: Claim, evaluator: Evaluator, stated: set[Fraction], strictly: bool) -> bool:
    """A decimal that stands alone is a rounded result. A long one in a sum may be one too."""

    def carried(number: tm.Const) -> bool:
        return _is_long(number) and number.value not in stated

    def overlap(inputs: Callable[[tm.Const], bool] | None, cut: fmpq) -> bool:
        sides: list[arb] = []
        for side in claim.left, claim.right:
            rounded = (lambda _: True) if _is_result(side) else inputs
            found = ball(replace(evaluator, rounded=rounded, applied={}).value(side, {}))
            sides.append(found + found.rad() * cut * _is_result(side) * (1 if found > 0 else -1))
        return bool(sides[0].overlaps(sides[1]))

    if overlap(None if strictly else carried, fmpq(0)):
        return True
    rounds_its_terms = not any(map(_is_result, (claim.left, claim.right)))
    if (
        (rounds_its_terms and overlap(lambda _: strictly, fmpq(0)))
        or overlap(carried, fmpq(0))
        or overlap(carried, fmpq(99, 100))
    ):
        raise _missing(
            "its last digit is off, as it would be if digits were cut or rounded on the way"
        )
    return False


def _is_result(term: tm.Term) -> bool:
    """Whether a side is one decimal, perhaps with a sign and a power of ten."""
    factors = term.factors if isinstance(term, tm.Mul) else (term,)
    ten = tm.Const(Fraction(10))
    rest: list[Number] = [
        f for f in factors if f != tm.MINUS_ONE and not (isinstance(f, tm.Pow) and f.base == ten)
    ]
    return rest == _decimals(term) and len(rest) == 1
