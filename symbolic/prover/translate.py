"""A term on one timeline, as a normal form."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

from .. import terms as tm
from ..engines.numbers import Undefined
from ..model import Model, Site
from ..terms import TIME, Op, Sort
from .blocks import Blocks, Causal
from .network import UNIT, Algebra, Poly, Unsupported, Wire, add, renamed
from .rewrite import exponential, never_negative
from .timeline import Timeline

Environment = dict[tm.Var | Site, tm.Time | Wire | int]
LARGEST_POWER = 8


@dataclass
class Translator:
    algebra: Algebra
    model: Model
    timeline: Timeline
    free: Callable[[object, int], Wire]  # the index of a free variable, given its kind
    potential: Callable[[str, tm.Term], tm.Term]  # G with body(u) = G(u) / G(u-1), proved
    networks: dict[object, Poly] = field(default_factory=dict)  # shared by one claim's timelines

    def __post_init__(self) -> None:
        self.blocks = Blocks(self.algebra, self.model, self.timeline)

    def value(self, term: tm.Term, scope: Environment) -> Poly:
        algebra = self.algebra
        algebra.budget.spend()
        match term:
            case tm.Const(number):
                return {(): number} if number else {}
            case tm.Size(sort):
                return {((algebra.atom(("size", self.blocks.kind(sort))), 1),): 1}
            case Causal():
                return self.causal(term, scope)
            case tm.Prob(events, given, version):
                below = algebra.reciprocal(self.joint(given, version, scope)) if given else UNIT
                return algebra.multiply(self.joint(given + events, version, scope), below)
            case tm.Entry():
                return self.entry(term, scope)
            case tm.Opaque():
                return self.opaque(term, scope)
            case tm.Same(one, other) if one.sort == other.sort:
                return algebra.delta(self.index(one, scope), self.index(other, scope))
            case tm.Add(terms):
                return add(*(self.value(part, scope) for part in terms))
            case tm.Mul(factors):
                return algebra.multiply(*(self.value(factor, scope) for factor in factors))
            case tm.Pow(base, tm.Const(n)) if n.denominator == 1 and abs(n) <= LARGEST_POWER:
                poly = self.value(base, scope)
                return algebra.multiply(
                    *[algebra.reciprocal(poly) if n < 0 else poly] * abs(int(n))
                )
            case tm.Apply(definition, arguments):
                inner: Environment = {
                    key: at for key, at in scope.items() if isinstance(key, tuple)
                }
                for parameter, argument in zip(definition.parameters, arguments, strict=True):
                    inner[parameter] = (
                        self.resolved(argument, scope)
                        if isinstance(argument, tm.Time)
                        else self.index(argument, scope)
                    )
                return self.value(definition.body, inner)
            case tm.With(time, held, body):
                place = (held.sort, self.existing(held.sort, time, scope))
                return self.value(body, scope | {place: self.index(held, scope)})
            case tm.Log(body) if never_negative(body):
                return algebra.log(self.value(body, scope))
            case tm.Exp(body):
                return self.value(exponential(body), scope)
            case tm.Fold(Op.PRODUCT, tm.Times() as times, body):
                return self.product(times, body, scope)
            case tm.Fold(Op.SUM, tm.Times()):
                return self.value(tm.Log(exponential(term)), scope)
            case tm.Fold(Op.MAX, tm.Var() | tm.Path(), body) if not never_negative(body):
                return self.value(tm.Log(exponential(term)), scope)
            case tm.Fold(Op.SUM | Op.MAX as op, tm.Var(sort) as var, body):
                index = algebra.bound_index(self.blocks.kind(sort))
                return algebra.fold(op, {index}, self.value(body, scope | {var: index}))
            case tm.Fold(Op.SUM | Op.MAX as op, tm.Path() as path, body):
                bound = {
                    p: algebra.bound_index(self.blocks.kind(*p)) for p in self.places(path, scope)
                }
                return algebra.fold(op, set(bound.values()), self.value(body, scope | bound))
        raise Unsupported

    def resolved(self, time: tm.Time, scope: Environment) -> tm.Time:
        if time.lag:
            raise Unsupported
        bound = scope.get(tm.Var(TIME, time.var))
        return bound + time.offset if isinstance(bound, tm.Time) else time

    def time(self, time: tm.Time, scope: Environment) -> int:
        if isinstance(placed := scope.get(tm.Var(TIME, time.var)), int):
            return placed + time.offset  # by `opaque_run`, clear of every gap
        return self.timeline.place(self.resolved(time, scope))

    def places(self, path: tm.Path, scope: Environment) -> list[Site]:
        """One for each cell that the path covers."""
        if not self.model.named[path.sort].timed:
            if not path.start == path.stop == tm.ALWAYS:
                raise Unsupported
            return [(path.sort, 0)]
        start, stop = self.time(path.start, scope), self.time(path.stop, scope)
        if not self.model.named[path.sort].first <= start <= stop + 1 <= self.timeline.length + 1:
            raise Undefined
        return [(path.sort, t) for t in range(start, stop + 1) if self.timeline.cell(t) == t]

    def existing(self, sort: Sort, time: tm.Time, scope: Environment) -> int:
        return self.places(tm.one_at(sort, time), scope)[0][1]

    def held(self, key: tm.Var | Site, kind: int, scope: Environment) -> Wire:
        bound = scope.get(key)
        return bound if isinstance(bound, tuple) else self.free(key, kind)

    def word(self, block: Site, scope: Environment) -> Wire:
        return self.held(block, self.blocks.kind(*block), scope)

    def index(self, index: tm.Index, scope: Environment) -> Wire:
        match index:
            case tm.Var(sort):
                return self.held(index, self.blocks.kind(sort), scope)
            case tm.Lit(sort):
                return self.free(index, self.blocks.kind(sort))
            case tm.At(sort, time):
                return self.word((sort, self.existing(sort, time, scope)), scope)
        raise Unsupported

    def entry(self, entry: tm.Entry, scope: Environment) -> Poly:
        factor, time, ends = entry.factor, None, isinstance(entry.indices[-1], tm.End)
        if entry.time is not None:
            time = self.existing(factor.child, entry.time + -ends, scope) + ends
            if not all(self.model.sources(parent, time) for parent in factor.parents):
                raise Undefined
        if any(parent.past for parent in factor.parents):
            raise Unsupported
        at = [self.index(index, scope) for index in entry.indices[: len(entry.indices) - ends]]
        return {((self.blocks.table(factor, entry.version, time, at, ends=ends), 1),): 1}

    def opaque(self, term: tm.Opaque, scope: Environment) -> Poly:
        """A tensor of its own for each choice of its times, so that nothing ties two of them."""
        name: list[object] = ["opaque", term.name]
        at: list[Wire] = []
        for argument in term.arguments:
            if isinstance(argument, tm.Time):
                name.append(self.time(argument, scope))
            elif isinstance(argument, tm.Path):
                name.append(tuple(places := self.places(argument, scope)))
                at += (self.word(place, scope) for place in places)
            else:
                name.append(argument.sort)
                at.append(self.index(argument, scope))
        return {((self.algebra.atom(tuple(name), *at), 1),): 1}

    def opaque_run(self, term: tm.Opaque, name: str, run: list[int], scope: Environment) -> Poly:
        """The product of a function over the times `name` of one cell.

        Where it reaches into or across a gap, it is a tensor of its own of all that it may read.
        """
        reached, read = set(run), set[Site]()
        for argument in term.arguments:
            time = argument.time if isinstance(argument, tm.At) else argument
            if not isinstance(time, tm.Time) or (time.var, time.lag) != (name, ""):
                raise Unsupported
            window = range(run[0] + min(0, time.offset), run[-1] + max(0, time.offset) + 1)
            reached.update(window)
            if isinstance(argument, tm.At):
                read.update((argument.sort, self.timeline.cell(t)) for t in window)
        if reached.isdisjoint(self.timeline.gaps):
            return self.opaque(term, scope | {tm.Var(TIME, name): run[0]})
        at = (self.word(place, scope) for place in sorted(read))
        return {((self.algebra.atom((tm.at_time(term, name, tm.ALWAYS), run[0]), *at), 1),): 1}

    def causal(self, term: Causal, scope: Environment) -> Poly:
        (path,), held = map(tm.extent, term.events), partial(self.word, scope=scope)
        cells = self.places(path, scope)
        return self.algebra.multiply(
            *(self.blocks.own_factors(cell, term.version, held) for cell in cells)
        )

    def joint(self, events: tuple[tm.Event, ...], version: int, scope: Environment) -> Poly:
        outcome: dict[Site, Wire] = {}
        agreements, stops = [], set()
        for event in events:
            if isinstance(event, tm.Path):
                pairs = [(place, self.word(place, scope)) for place in self.places(event, scope)]
            elif isinstance(end := event.value, tm.End) and self.model.named[end.sort].stops:
                pairs = []
                stops.add((end.sort, self.existing(end.sort, event.time + -1, scope)))
            else:
                place = (event.value.sort, self.existing(event.value.sort, event.time, scope))
                pairs = [(place, self.index(event.value, scope))]
            for place, index in pairs:
                if outcome.setdefault(place, index) != index:
                    agreements.append(self.algebra.delta(outcome[place], index))
        self.algebra.budget.spend(len(outcome))
        last = max((time for _, time in outcome), default=-1)
        if len(stops) > 1 or any(time != last for _, time in stops):
            raise Unsupported
        if not outcome:
            return UNIT
        if self.model.weight:
            weight = self.model.weight
            if version or tm.free_variables(weight) or not never_negative(weight):
                raise Unsupported
            total = self.algebra.reciprocal(self.weight({}))
            return self.algebra.multiply(self.weight(outcome), total, *agreements)
        # A network depends only on which indices repeat, so it is built once, over stand-ins.
        places, stop = sorted(outcome), min(stops, default=None)
        indices = dict.fromkeys(outcome[place] for place in places)
        stand_ins = {index: (index[0], -n) for n, index in enumerate(indices, 1)}
        pattern = {place: stand_ins[outcome[place]] for place in places}
        key = (*pattern.items(), version, stop, *(t for t in self.timeline.gaps if t <= last))
        if key not in self.networks:
            self.networks[key] = self.blocks.probability(pattern, version, stop)
        names = {stand_in: index for index, stand_in in stand_ins.items()}
        network = {renamed(factors, names): c for factors, c in self.networks[key].items()}
        return self.algebra.multiply(network, *agreements)

    def weight(self, outcome: dict[Site, Wire]) -> Poly:
        """An undirected model's product of potentials, summed over what is left open."""
        assert self.model.weight
        cells = ((n, self.timeline.cell(t)) for n, t in self.model.places(self.timeline.length))
        bound = {
            p: self.algebra.bound_index(self.blocks.kind(*p)) for p in cells if p not in outcome
        }
        body = self.value(self.model.weight, dict((outcome | bound).items()))
        return self.algebra.fold(Op.SUM, set(bound.values()), body)

    def product(self, times: tm.Times, body: tm.Term, scope: Environment) -> Poly:
        """A product over time telescopes, factor by factor where it can."""
        start, stop = self.time(times.start, scope), self.time(times.stop, scope)
        if start > stop + 1:
            raise Undefined
        if start > stop:
            return UNIT
        match body:
            case tm.Mul(factors):
                with suppress(Unsupported):  # factors that feed one another telescope only together
                    return self.algebra.multiply(*(self.product(times, f, scope) for f in factors))
            case tm.Pow(base, tm.Const() as n) if n.value.denominator == 1:
                return self.value(tm.Pow(tm.Fold(Op.PRODUCT, times, base), n), scope)

        def at(term: tm.Term, time: tm.Time) -> Poly:
            bound = self.resolved(time, scope)
            return self.value(term, scope | {tm.Var(TIME, times.name): bound})

        for end in times.start, times.stop:
            at(body, end)  # the product exists only where its factors do
        if isinstance(body, tm.Opaque):
            cells = groupby(range(start, stop + 1), self.timeline.cell)
            runs = (self.opaque_run(body, times.name, list(run), scope) for _, run in cells)
            return self.algebra.multiply(*runs)
        # The potential is proved only for times inside the sequence.
        others = [self.time(tm.Time(n), scope) for n in tm.free_times(body) if n != times.name]
        if not all(self.model.first <= t <= self.timeline.length for t in (start, stop, *others)):
            raise Unsupported
        potential = self.potential(times.name, body)
        below = self.algebra.reciprocal(at(potential, times.start + -1))
        return self.algebra.multiply(at(potential, times.stop), below)
