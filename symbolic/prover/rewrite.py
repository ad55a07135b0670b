"""Rewrites of terms that the prover relies on. Each keeps the value wherever the term has one."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from .. import terms as tm
from ..terms import LENGTH, Op
from .network import Unsupported


@lru_cache(maxsize=1024)
def never_negative(term: tm.Term) -> bool:
    """Whether every part of the normal form of a term is sure to be at least zero."""
    match term:
        case tm.Const(value):
            return value >= 0
        case tm.Prob() | tm.Entry() | tm.Same() | tm.Size():
            return True
        case tm.Opaque(positive=positive):
            return positive
        case tm.Add(parts) | tm.Mul(parts):
            return all(map(never_negative, parts))
        case tm.Pow(body) | tm.Fold(body=body) | tm.With(body=body):
            return never_negative(body)
        case tm.Apply(tm.Definition(body=body)):
            return never_negative(body)
        case tm.Exp(body):
            return never_negative(exponential(body))
    return False


@lru_cache(maxsize=1024)
def exponential(term: tm.Term) -> tm.Term:
    """exp(term), without exp, for a term that is made of logarithms."""
    match term:
        case tm.Log(body):
            return body
        case tm.Const(value) if not value:
            return tm.ONE
        case tm.Add(terms):
            return tm.Mul(tuple(map(exponential, terms)))
        case tm.Mul((tm.Const(value) as n, *rest)) if value.denominator == 1:
            return tm.Pow(exponential(tm.times(*rest)), n)
        case tm.Fold(Op.SUM, tm.Times() as times, body):
            return tm.Fold(Op.PRODUCT, times, exponential(body))
        case tm.Fold(Op.MAX, domain, body):
            return tm.Fold(Op.MAX, domain, exponential(body))
        case tm.With(time, value, body):
            return tm.With(time, value, exponential(body))
        case tm.Apply(old, arguments):
            return tm.Apply(
                tm.Definition(old.name, old.parameters, exponential(old.body)), arguments
            )
    raise Unsupported


def summands(term: tm.Term, name: str) -> list[tuple[tm.Time, tm.Time, tm.Term]]:
    """(start, stop, f) for each part of a term that is a sum of f over the time `name`.

    `name` must be new to the term. The parts that are no such sum have start = stop = time 1.
    """
    once = [(tm.FIRST, tm.FIRST, term)]
    match term:
        case tm.Fold(Op.SUM, tm.Times(old, start, stop), body):
            if start.lag or stop.lag:
                raise Unsupported
            if start.offset >= 0 and stop.var and stop.offset <= 0:  # so within 0..T
                return [(start, stop, tm.at_time(body, old, tm.Time(name)))]
        case tm.Fold(Op.SUM, domain, body):
            return [(a, b, tm.Fold(Op.SUM, domain, f)) for a, b, f in summands(body, name)]
        case tm.Count(tm.Time(var, offset)) if var == LENGTH and offset in (0, -1):
            return [(tm.FIRST, tm.LAST + offset, tm.ONE)]
        case tm.Add(terms):
            return [part for summand in terms for part in summands(summand, name)]
        case tm.Mul(factors):
            for n, factor in enumerate(factors):
                parts = summands(factor, name)
                if any(stop != tm.FIRST for _, stop, _ in parts):
                    rest = factors[:n] + factors[n + 1 :]
                    return [(a, b, tm.times(f, *rest)) for a, b, f in parts]
        case tm.Apply() if (body := opened(term)) is not term:
            return summands(body, name)
    return once


def opened(term: tm.Term) -> tm.Term:
    """The body of a name, where no argument could be captured by a path that the body binds."""
    match term:
        case tm.Apply(definition, values) if not tm.uses(values, tm.At, tm.Chosen):
            parameters = dict(zip(definition.parameters, values, strict=True))
            return opened(tm.substitute(definition.body, parameters))
    return term


def quotient(term: tm.Term) -> tuple[tm.Term, tm.Term]:
    """A numerator and a denominator."""
    match opened(term):
        case tm.Pow(base, tm.MINUS_ONE):
            return tm.ONE, base
        case tm.Mul(factors):
            tops, bottoms = zip(*map(quotient, factors), strict=True)
            return tm.times(*tops), tm.times(*bottoms)
        case tm.Fold(Op.SUM, tm.Var() as index, body):
            top, bottom = quotient(body)
            if index not in tm.free_variables(bottom):
                return tm.Fold(Op.SUM, index, top), bottom
    return term, tm.ONE


def by_complements(claim: tm.Claim) -> tm.Claim:
    """Where a variable's size is fixed, its last value has the chance that the others leave."""
    sizes = {v.name: v.size for v in claim.model.variables if (v.size or 0) > 1}

    def joint(events: tuple[tm.Event, ...], version: int) -> tm.Term:
        for n, event in enumerate(events):
            match event:
                case tm.Is(time, tm.Lit(sort, last)) if last + 1 == sizes.get(sort):
                    rest = events[:n] + events[n + 1 :]
                    others = ((*rest, tm.Is(time, tm.Lit(sort, k))) for k in range(last))
                    taken = tm.Add(tuple(joint(other, version) for other in others))
                    return tm.minus(joint(rest, version), taken)
        return tm.Prob(events, (), version)

    def change(part: Any) -> Any:
        if not isinstance(part, tm.Prob):
            return part
        below = joint(part.given, part.version)
        return tm.times(joint(part.events + part.given, part.version), tm.inverse(below))

    stops = any(variable.stops for variable in claim.model.variables)
    return tm.transform(claim, change) if sizes and not stops and tm.uses(claim, tm.Lit) else claim
