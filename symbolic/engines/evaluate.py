"""The meaning of every term, once, for any kind of number and either source of probabilities."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import product
from math import factorial, prod

from flint import arb, fmpq

from .. import terms as tm
from ..limits import EVALUATION_STEPS, OPEN_OUTCOMES, Budget, TooLarge
from ..model import Site
from ..terms import LENGTH, TIME, Op, Sort
from . import matrices, numbers
from .distribution import END, Distribution, Outcome, eliminated, lift
from .numbers import SMALL_BITS, Dual, Inexact, Number, Outside, Undefined
from .parameters import FunctionKey, Parameters

Key = tuple[Sort, str | int]  # a variable by its name, or a place in a sequence by its time
Bindings = dict[Key, int]
LARGEST_POWER = 200
_ONE = fmpq(1)
_SEQUENCE: Key = (TIME, 0)  # which of several sequences is being read
_SHORTER: Key = (TIME, 1)  # and by how much it is shorter than the first


@dataclass
class Evaluator:
    """Evaluates terms at one point. `choose` gives each free value on first use."""

    versions: Sequence[Distribution]  # one for each parameter set
    choose: Callable[[Key], int]
    budget: Budget
    rounded: Callable[[tm.Const], bool] | None = None  # which decimals stand for an interval
    applied: dict[object, Number] = field(default_factory=dict)
    # By the id of each fold over time that was not empty: whether it has ever had a value so.
    filled: dict[int, bool] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.shape = self.versions[0].parameters.shape
        self.model = self.versions[0].parameters.model

    def value(self, term: tm.Term, scope: Bindings) -> Number:
        self.budget.spend()
        match term:
            case tm.Apply():
                return self.apply(term, scope)
            case tm.Prob():
                return self.probability(term, scope)
            case tm.Mul(factors):
                result: Number = _ONE
                for factor in factors:
                    result = result * self.number(factor, scope)
                return result
            case tm.Entry(factor, _, _, version):
                return lift(
                    self.versions[version].parameters.entry(factor, *self.cell(term, scope))
                )
            case tm.Fold():
                return self.fold(term, scope)
            case tm.Pow(base, exponent):
                return power(self.number(base, scope), self.number(exponent, scope))
            case tm.Const(value, places):
                exact = fmpq(value.numerator, value.denominator)
                if places and self.rounded and self.rounded(term):
                    return arb(exact, fmpq(1, 2 * 10**places))
                return exact
            case tm.Add(terms):
                return sum((self.number(part, scope) for part in terms), fmpq(0))
            case tm.Largest(terms):
                return largest([self.number(part, scope) for part in terms])
            case tm.Same(left, right):
                return fmpq(int(self.index(left, scope) == self.index(right, scope)))
            case tm.NotAbove(left, right):
                return fmpq(int(self.index(left, scope) <= self.index(right, scope)))
            case tm.Size(sort):
                return fmpq(self.shape.size(sort))
            case tm.Count(time):
                return fmpq(self.time(time, scope))
            case tm.Log(body):
                return numbers.log(self.number(body, scope))
            case tm.Exp(body):
                return numbers.exp(self.number(body, scope))
            case tm.When(time, base, then, otherwise):
                now = self.time(time, scope)
                self.require(0 <= now <= self.shape.length + 1)
                return self.value(then if now == self.time(base, scope) else otherwise, scope)
            case tm.With(time, held, body):
                self.exists(held.sort, now := self.time(time, scope), scope)
                return self.value(body, scope | {(held.sort, now): self.index(held, scope)})
            case tm.Derivative():
                return self.derivative(term, scope)
            case tm.Opaque():
                within = term.range if isinstance(term, tm.Unknown) else None
                return self.versions[0].parameters.arbitrary(*self.place(term, scope), within)
            case tm.Law():
                return self.under_a_law(term, scope)
            case tm.Density(_, body):
                return self.number(body, scope)
            case tm.Pi():
                return numbers.PI
            case tm.Factorial(body):
                count = self.number(body, scope)
                self.require(isinstance(count, fmpq) and count.q == 1 and count >= 0)
                self.budget.spend(int(count.p) * 10)
                return fmpq(factorial(int(count.p)))
            case tm.Determinant(matrix):
                return matrices.determinant(self.value(matrix, scope))
            case tm.Inverse(matrix, row, column):
                return self.inverse(matrix, scope)[self.index(row, scope)][
                    self.index(column, scope)
                ]
            case tm.Redrawn(body, table, source):
                old, other = (self.versions[each.version].parameters for each in (table, source))
                return self.having(table.version, old.taking(table.factor, other)).number(
                    body, scope
                )
            case tm.Use() | tm.Optimum() | tm.Constant():
                raise Inexact

    def number(self, term: tm.Term, scope: Bindings) -> Number:
        value = self.value(term, scope)
        if type(value) is not fmpq or value.height_bits() > SMALL_BITS:
            if isinstance(value, frozenset):
                raise Inexact
            self.budget.spend(numbers.bulk(value))
        return value

    @staticmethod
    def require(condition: bool) -> None:
        if not condition:
            raise Undefined

    def time(self, time: tm.Time, scope: Bindings) -> int:
        now = time.offset
        if var := time.var:
            now += self.length(scope) if var == LENGTH else scope[TIME, var]
        return now + time.sign * self.time(tm.Time(time.lag), scope) if time.lag else now

    def length(self, scope: Bindings) -> int:
        return self.shape.length - scope.get(_SHORTER, 0)

    def exists(self, sort: Sort, time: int, scope: Bindings) -> None:
        if time not in self.model.times(sort, self.length(scope)):
            raise Outside

    def place(self, function: tm.Opaque, scope: Bindings) -> FunctionKey:
        return function.name, tuple(self.argument(each, scope) for each in function.arguments)

    def argument(self, argument: tm.Time | tm.Index | tm.Path, scope: Bindings) -> tuple[int, ...]:
        if isinstance(argument, tm.Time):
            return (self.time(argument, scope),)
        if isinstance(argument, tm.Path):
            times = self.span(argument, scope)
            return tuple(self.look_up((argument.sort, time), scope) for time in times)
        return (self.index(argument, scope),)

    def look_up(self, key: Key, scope: Bindings) -> int:
        if key in scope:
            return scope[key]
        if _SEQUENCE in scope and isinstance(key[1], int):
            key = (key[0], key[1] + (self.shape.length + 1) * (1 + scope[_SEQUENCE]))
        return self.choose(key)

    def index(self, index: tm.Index, scope: Bindings) -> int:
        match index:
            case tm.Var(sort, name):
                return self.look_up((sort, name), scope)
            case tm.At(sort, time):
                self.exists(sort, now := self.time(time, scope), scope)
                return self.look_up((sort, now), scope)
            case tm.Lit(sort, number):
                self.require(number < self.shape.size(sort))
                return number % self.shape.size(sort)
            case tm.End():
                return END
            case tm.Chosen(term):
                best = self.value(term, scope)
                if not isinstance(best, frozenset):
                    raise Inexact
                self.require(len(best) == 1)  # a tie leaves the choice open
                return int(min(best)[0])

    def span(self, stretch: tm.Path | tm.Times, scope: Bindings) -> range:
        start, stop = self.time(stretch.start, scope), self.time(stretch.stop, scope)
        if start > stop + 1:
            raise Outside
        if isinstance(stretch, tm.Path):
            times = self.model.times(stretch.sort, self.length(scope))
            if start < times.start or stop >= times.stop:
                raise Outside
        if stop - start > 2:
            self.budget.spend((stop - start + 1) // 4)
        return range(start, stop + 1)

    def record(self, events: tuple[tm.Event, ...], scope: Bindings, outcome: Outcome) -> bool:
        """Add events to an outcome. False if they contradict it or each other."""
        possible = True
        for event in events:
            if isinstance(event, tm.Path):
                for time in self.span(event, scope):
                    place = (event.sort, time)
                    value = scope[place] if place in scope else self.look_up(place, scope)
                    possible &= outcome.setdefault(place, value) == value
            else:
                time, value = self.time(event.time, scope), self.index(event.value, scope)
                self.exists(event.value.sort, time - (value == END), scope)
                possible &= outcome.setdefault((event.value.sort, time), value) == value
        return possible

    def weigh(self, outcome: Outcome, version: int) -> Number:
        for (_, time), value in outcome.items() if END in outcome.values() else ():
            # Only the move into the end state has a meaning here, so it must be the last event.
            later = any(t >= time and v != END for (_, t), v in outcome.items())
            if value == END and (later or all(t != time - 1 for _, t in outcome)):
                raise Inexact
        if not self.model.weight:
            return self.versions[version].probability(outcome, self.budget)
        if version:
            raise Inexact  # there is only one set of potentials
        places = self.model.places(self.shape.length)
        if (count := prod(self.shape.size(name) for name, _ in places)) > OPEN_OUTCOMES:
            raise TooLarge(f"the joint has more outcomes than the limit of {OPEN_OUTCOMES:,}")
        self.budget.spend(count // 8)  # also for known values, so that earlier work changes nothing
        return self.weight(outcome, places) * numbers.reciprocal(self.weight({}, places))

    def weight(self, outcome: Outcome, places: list[Site]) -> Number:
        """An undirected model's product of potentials, summed over what is left open."""
        assert self.model.weight
        known, key = self.versions[0].known, frozenset(outcome.items())
        if key not in known:
            if place := next((place for place in places if place not in outcome), None):
                values = range(self.shape.size(place[0]))
                known[key] = sum(self.weight(outcome | {place: n}, places) for n in values)
            else:
                alone = Evaluator(self.versions, _nothing_free, Budget(EVALUATION_STEPS))
                known[key] = alone.number(self.model.weight, dict(outcome.items()))
        return known[key]

    def probability(self, term: tm.Prob, scope: Bindings) -> Number:
        outcome: Outcome = {}
        if not self.record(term.given, scope, outcome):
            raise Undefined
        scale = numbers.reciprocal(self.weigh(outcome, term.version)) if outcome else _ONE
        if not self.record(term.events, scope, outcome):
            return fmpq(0)
        return self.weigh(outcome, term.version) * scale

    def under_a_law(self, term: tm.Law, scope: Bindings) -> Number:
        given: Outcome = {}
        self.require(self.record(term.given, scope, given))
        both = dict(given)
        if not self.record(term.events, scope, both):
            return fmpq(0)
        if not term.events or END in both.values():
            raise Inexact
        over = tuple(sorted({*term.over, *(tm.extent(event).sort for event in term.events)}))
        outside = sorted(item for item in given.items() if item[0][0] not in over)
        source, key = self.versions[0], frozenset([(term.name, over, *outside)])
        if key not in source.known:
            tables = source.parameters.of_a_law(f"{term.name} {outside}", over)
            source.known[key] = Distribution(tables, eliminated)
        law = source.known[key]
        above, below = (
            law.probability({at: n for at, n in each.items() if at[0] in over}, self.budget)
            for each in (both, given)
        )
        # A counterexample lists the values that were read, as it does of any unknown function.
        asked = [place for place in both if place not in given]
        places = (",".join(f"{sort}{time or ''}" for sort, time in each) for each in (asked, given))
        name = f"{term.name}_{{{'|'.join(filter(None, places))}}}"
        values = tuple((both[place],) for place in (*asked, *given))
        source.parameters.functions[name, values] = value = fmpq(1) * above / below
        return value

    def inverse(self, matrix: tm.Fold, scope: Bindings) -> matrices.NumberMatrix:
        """Kept, since a product asks for each of its entries in turn."""
        free = ((v, self.look_up((v.sort, v.name), scope)) for v in tm.free_variables(matrix))
        places = (item for item in scope.items() if type(item[0][1]) is int)
        key = (matrix, frozenset(free), *places)
        if key not in self.applied:
            self.applied[key] = matrices.inverse(self.value(matrix, scope))
        inverse: matrices.NumberMatrix = self.applied[key]
        return inverse

    def cell(self, entry: tm.Entry, scope: Bindings) -> tuple[list[int], int | None]:
        """An entry's indices, and its time if it has one or its child's index brings one."""
        indices = [self.index(index, scope) for index in entry.indices]
        child = entry.indices[-1]
        if entry.time is None:
            dated = isinstance(child, tm.At) and self.model.is_shared(entry.factor)
            return indices, self.time(child.time, scope) if dated else None  # type: ignore[union-attr]
        time = self.time(entry.time, scope)
        self.exists(entry.factor.child, time - (indices[-1] == END), scope)
        self.require(all(self.model.sources(parent, time) for parent in entry.factor.parents))
        return indices, time

    def apply(self, term: tm.Apply, scope: Bindings) -> Number:
        # Only what the body can read is passed on, so that the paths of a sum share its values.
        read = _sorts_read(term.definition)
        inner = {key: n for key, n in scope.items() if key[0] in read and type(key[1]) is int}
        for parameter, argument in zip(term.definition.parameters, term.arguments, strict=True):
            (inner[parameter.sort, parameter.name],) = self.argument(argument, scope)
        key = (term.definition, *inner.items())
        if (value := self.applied.get(key)) is None:
            self.require(key not in self.applied)  # a recursion that never reaches its base
            self.applied[key] = None
            try:
                value = self.applied[key] = self.body(term.definition, inner)
            except Undefined:
                del self.applied[key]
                raise
        return value

    def body(self, definition: tm.Definition, scope: Bindings) -> Number:
        return self.value(definition.body, scope)

    def bindings(self, domain: tm.Domain, scope: Bindings) -> Iterator[Bindings]:
        keys: list[Key]
        if isinstance(domain, tm.Times):
            keys, values = [(TIME, domain.name)], self.span(domain, scope)
        elif isinstance(domain, tm.Sequences):
            each = range(self.shape.sizes[-1][1])  # so that their number varies too
            most = (self.shape.length - 1) * domain.ragged
            return ({_SEQUENCE: n, _SHORTER: min(n, most)} for n in each)
        elif isinstance(domain, tm.Var):
            keys, values = [(domain.sort, domain.name)], range(self.shape.size(domain.sort))
        else:
            keys = [(domain.sort, time) for time in self.span(domain, scope)]
            values = range(self.shape.size(domain.sort))
        self.budget.spend(len(values) ** len(keys))
        return (dict(zip(keys, row, strict=True)) for row in product(values, repeat=len(keys)))

    def fold(self, term: tm.Fold, scope: Bindings) -> Number:
        bindings = list(self.bindings(term.domain, scope))
        if watched := bool(bindings) and isinstance(term.domain, tm.Times):
            self.filled.setdefault(id(term), False)
        values = [self.number(term.body, scope | binding) for binding in bindings]
        if watched:
            self.filled[id(term)] = True
        if term.op is Op.LIST:
            return values
        if term.op is Op.SUM:
            return sum(values, fmpq(0))
        result: Number = fmpq(1)
        if term.op is Op.PRODUCT:
            for value in values:
                result = result * value
            return result
        result = largest(values)
        if term.op is Op.MAX:
            return result
        pairs = zip(bindings, values, strict=True)
        return frozenset(tuple(b.values()) for b, value in pairs if numbers.equal(value, result))

    def derivative(self, term: tm.Derivative, scope: Bindings) -> Number:
        by, version = term.entry, getattr(term.entry, "version", 0)
        old = self.versions[version].parameters
        if any(each.parameters.nudges for n, each in enumerate(self.versions) if n != version):
            raise Inexact  # the slopes of two sets of parameters would be mixed up
        if isinstance(by, tm.Entry):
            parameters = old.nudged(by.factor, *self.cell(by, scope))
        elif isinstance(by, tm.Opaque):
            parameters = replace(old, nudges=(*old.nudges, self.place(by, scope)))
        else:
            raise Inexact
        self.budget.spend(20 * self.shape.length)
        value = self.having(version, parameters).number(term.body, scope)
        return fmpq(1) * value.slope if isinstance(value, Dual) else fmpq(0)

    def having(self, version: int, parameters: Parameters) -> Evaluator:
        versions = list(self.versions)
        versions[version] = Distribution(parameters, versions[version].method)
        return replace(self, versions=versions, applied={})


@lru_cache(maxsize=4096)
def _sorts_read(definition: tm.Definition) -> frozenset[Sort]:
    """Of the places that its value may depend on. TIME stands for the choice of a sequence."""
    parts = tm.walk(definition, unfold=True)
    return frozenset([TIME, *(part.sort for part in parts if isinstance(part, tm.Path | tm.At))])


def _nothing_free(key: Key) -> int:
    raise Inexact  # a joint that depends on a free index is no one distribution


def largest(values: list[Number]) -> Number:
    if not values:
        raise Undefined
    best = values[0]
    for value in values[1:]:
        rational = type(value) is type(best) is fmpq
        if value > best if rational else numbers.sign(value + best * -1) > 0:
            best = value
    return best


def _is_vast(base: Number, exponent: fmpq) -> bool:
    """Such a power stays exact as the exponential of a log."""
    return abs(exponent) > LARGEST_POWER and (isinstance(base, Dual) or numbers.sign(base) > 0)


def power(base: Number, exponent: Number) -> Number:
    if not isinstance(exponent, fmpq) or exponent.q != 1 or _is_vast(base, exponent):
        if isinstance(base, fmpq) and base == 0 and numbers.sign(exponent) > 0:
            return fmpq(0)
        return numbers.exp(numbers.log(base) * exponent)
    count = abs(int(exponent.p))
    if count > LARGEST_POWER or (isinstance(base, fmpq) and count * base.height_bits() > 10**6):
        raise TooLarge(f"a power is past the limit of {LARGEST_POWER}, or of a million bits")
    factor = numbers.reciprocal(base) if exponent < 0 else base
    if type(factor) is fmpq:
        return factor**count
    result: Number = fmpq(1)
    for _ in range(count):
        result = result * factor
    return result
