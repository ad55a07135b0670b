"""A point at which two sides differ, as the plain data of a report."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import prod

from flint import arb

from .. import terms as tm
from ..engines.joint import recompute
from ..engines.numbers import Number
from ..engines.parameters import Parameters, tables
from ..engines.refuter import Point
from ..model import Factor
from ..report import Counterexample, FactorTable, FunctionValue, Rows, Tables
from ..terms import TIME, Claim, Time
from .show import Printer, first_time, plain

_MOST_ROWS = 32


def counterexample(point: Point, printer: Printer, claim: Claim | None = None) -> Counterexample:
    """Claims share their random tables. With its own, it lists only the values that it reads."""
    if claim:
        point = replace(
            point, versions=tuple(replace(each, rows={}, functions={}) for each in point.versions)
        )
        recompute(claim, point)
    first = point.versions[0]
    printer = replace(printer, model=first.model)
    at, times = _values(point, printer)
    factors = (t for n, each in enumerate(point.versions) for t in _factors(each, n, printer))
    example = Counterexample(
        (), (), (), None, (), at, _exact(point.left), _exact(point.right), times,
        factors=tuple(factors),
        functions=tuple(_functions(first, claim, printer)),
    )  # fmt: skip
    if not first.model.is_hmm:
        return example
    state, symbol = first.model.variables
    own, *others = map(_hmm_tables, point.versions)
    return replace(
        example,
        **vars(own),
        observations=tuple(
            point.values.get((symbol.name, t), 0) for t in range(1, first.shape.length + 1)
        ),
        silent_start=not state.first,
        others=tuple(others),
    )


def _values(point: Point, printer: Printer) -> tuple[dict[str, int], tuple[str, ...]]:
    """The free letters and the variables, and which of them are times."""
    model, shape = printer.model, point.versions[0].shape
    order = [TIME, *(sort for sort, _ in shape.sizes)]
    at, times = {}, []
    for sort, key in sorted(point.values, key=lambda key: (order.index(key[0]), repr(key[1]))):
        value = point.values[sort, key]
        if isinstance(key, str):
            at[plain(key)] = value + (printer.lettering.origin - 1) * (sort == TIME)
            times += [plain(key)] * (sort == TIME)
        elif not (model.is_hmm and sort == model.variables[1].name):
            sequence, time = divmod(key, shape.length + 1)
            name = printer.variable(sort, Time("", time))
            at[name + f" of sequence {sequence}" * bool(sequence)] = value
    if model.timed and not model.is_hmm:  # an HMM's observations show its length
        times.append(plain(printer.lettering.length))
        at[times[-1]] = shape.length - printer.lettering.last + printer.lettering.origin - 1
    return at, tuple(times)


def _factors(parameters: Parameters, version: int, printer: Printer) -> Iterator[FactorTable]:
    model, shape = parameters.model, parameters.shape
    for (factor, time), sorts in () if model.weight else tables(model, shape).items():
        variable, when = model.named[factor.child], time or first_time(model, factor)
        now = Time("", when)
        if time is None and factor == variable.factor:
            now = Time(printer.lettering.time)
        elif when > shape.length:
            continue
        parents = tuple(
            printer.variable(name, now + (at - when))
            for name, at in model.parents((factor.child, when))
        )
        complete = prod(map(shape.size, sorts)) <= _MOST_ROWS
        given = tuple(
            product(*(range(shape.size(sort)) for sort in sorts))
            if complete
            else sorted(key[2] for key in parameters.rows if key[:2] == (factor, time))
        )
        rows = tuple(tuple(map(str, parameters.row(factor, values, time))) for values in given)
        bar = f" | {', '.join(parents)}" * bool(parents)
        name = f"P{chr(39) * version}({printer.variable(factor.child, now)}{bar})"
        yield FactorTable(name, parents, given, rows, complete)


def _functions(
    parameters: Parameters, claim: Claim | None, printer: Printer
) -> Iterator[FunctionValue]:
    parts = tm.walk((claim, parameters.model.weight), unfold=True)
    written = {part.name: part.arguments for part in parts if isinstance(part, tm.Opaque)}
    for (name, groups), value in sorted(parameters.functions.items()):
        timed = {
            n for n, argument in enumerate(written.get(name, ())) if isinstance(argument, Time)
        }
        flat = [(number, n in timed) for n, group in enumerate(groups) for number in group]
        yield FunctionValue(
            plain(name),
            tuple(number + (printer.lettering.origin - 1) * is_time for number, is_time in flat),
            _exact(value),
            tuple(n for n, (_, is_time) in enumerate(flat) if is_time),
        )


def _hmm_tables(parameters: Parameters) -> Tables:
    (state, symbol), shape = parameters.model.variables, parameters.shape
    states = shape.size(state.name)

    def rows(factor: Factor, time: int | None = None, width: int | None = None) -> Rows:
        whole = (parameters.row(factor, (i,), time) for i in range(states))
        return tuple(tuple(map(str, row[:width])) for row in whole)

    moves = (rows(state.factor, t, states) for t in range(state.first + 1, shape.length + 1))
    return Tables(
        tuple(map(str, parameters.row(Factor(state.name), (), state.first))),
        tuple(moves) if state.varying else rows(state.factor, None, states),
        rows(symbol.factor),
        tuple(row[-1] for row in rows(state.factor, shape.length + 1)) if state.stops else None,
    )


def _exact(number: Number) -> str:
    if isinstance(number, frozenset):
        return "{" + ", ".join(" ".join(map(str, choice)) for choice in sorted(number)) + "}"
    return str(number.str(20)) if isinstance(number, arb) else str(number)
