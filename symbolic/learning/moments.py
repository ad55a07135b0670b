"""The M-step for a density: each parameter is a weighted moment of the observations."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from .. import terms as tm
from ..densities import SPREADS, TWO, Emission, Parameter, Role
from ..gaps import Gap, Unclear
from ..interpretation.versions import with_versions
from ..reading.relations import EQUATIONS, Sides
from ..terms import COORDINATE, FIRST, LAST, Is, Law, Prob, Term, Unknown, Var
from ..verdicts.finding import Finding
from .estimators import NOW, pooled, weights
from .step import StepUnderReview, named, over, parts, rewritten, summed, unknowns

_HALF = tm.Const(1 / TWO.value)


@dataclass(frozen=True)
class _Moments:
    """The moments under one kind of weight, of as many sequences as a formula has."""

    emission: Emission
    formula: Term
    state: Var
    weight: Term  # of the state at the time NOW

    def observed(self, *coordinates: tm.Index) -> Term:
        first = unknowns(self.formula, Role.DATA)[0].arguments[:1]
        dated = first and isinstance(first[0], tm.Time)  # it is no variable of the model
        return self.emission.observed(
            NOW if dated else tm.At(self.emission.data, NOW), *coordinates
        )

    def average(self, body: Term, *, shared: bool) -> Term:
        domains: list[tm.Domain] = [*[self.state] * shared, tm.Times(NOW.var, FIRST, LAST)]
        top, bottom = (summed(domains, each) for each in (tm.times(self.weight, body), self.weight))
        return over(pooled(top, self.formula), pooled(bottom, self.formula))

    def mean(self, *indices: tm.Index) -> Term:
        """Of a state, unless all share it, and in a coordinate, if it has any."""
        axis = [Var(COORDINATE, "(coordinate)")] * self.emission.vector
        shared = len(indices) == len(axis)
        body = self.average(self.observed(*axis), shared=shared)
        return named("mean", [self.state] * (not shared) + axis, body)(*indices)

    def spread(self, centre: Callable[..., Term], *indices: tm.Index) -> Term:
        axes = [Var(COORDINATE, name) for name in ("(row)", "(column)")] * self.emission.vector
        own = [self.state] * (not self.emission.location.shared)
        ends = [[axis] for axis in axes] or [[], []]
        gaps = (tm.minus(self.observed(*end), centre(*own, *end)) for end in ends)
        shared = len(indices) == len(axes)
        body = self.average(tm.times(*gaps), shared=shared)
        return named("spread", [self.state] * (not shared) + axes, body)(*indices)

    def at_the_mean(self, sides: Sides) -> Sides:
        role = self.emission.location.role

        def change(part: Any) -> Term | None:
            free = isinstance(part, Unknown) and part.role == role
            return self.mean(*part.arguments) if free else None

        return rewritten(sides, change)


def _kinds(step: StepUnderReview, emission: Emission, formula: Term) -> list[_Moments]:
    """For each kind of weight that a formula may have, the likeliest first."""
    state = Var(step.relation.passage.notation.letters.state, "(state)")
    known = [weight for weight, _ in weights(step.model, (Is(NOW, state),), formula)]
    free = (p for p in parts(formula) if type(p) is tm.Opaque and len(p.arguments) == 2)
    own = [replace(p, arguments=(NOW, state)) for p in free if isinstance(p.arguments[0], tm.Time)]
    return [_Moments(emission, formula, state, w) for w in dict.fromkeys([*own, *known[::-1]])]


def _head(step: StepUnderReview) -> tuple[Term, bool]:
    """What stands on the left, and whether it is squared there."""
    head = step.written[0]
    return (head.base, True) if isinstance(head, tm.Pow) and head.exponent == TWO else (head, False)


def updated(step: StepUnderReview, emission: Emission) -> Parameter | None:
    """The parameter that a step estimates from the observations."""
    head, formula = _head(step)[0], step.sides[1]
    if step.relation.number or step.relation.sign not in EQUATIONS:
        return None
    if not (isinstance(head, tm.Use | Unknown) and unknowns(formula, Role.DATA)):
        return None
    letter = head.name.letter if isinstance(head, tm.Use) else head.name
    own = (p for p in (emission.location, emission.spread) if p and p.letter == letter)
    return next(own, None) if tm.uses(formula, tm.Times) else None


def of_an_update(step: StepUnderReview, emission: Emission, parameter: Parameter) -> Finding:
    (head, squared), formula = _head(step), with_versions(step.sides[1], {})
    assert isinstance(head, tm.Use | Unknown)
    another = Unclear(
        f"this is another estimator than the usual {parameter.role}", gap=Gap.ESTIMATOR
    )
    indices = [index for index in head.arguments if isinstance(index, Var)]
    states = [index.sort for index in indices if index.sort != COORDINATE]
    fits = states in ([], [step.relation.passage.notation.letters.state])
    if not fits or indices != list(head.arguments) or squared > (parameter.role is Role.DEVIATION):
        raise another
    if isinstance(formula, tm.Pow) and formula.exponent == _HALF and not squared:
        formula = formula.base if parameter.role is Role.DEVIATION else formula
    options = [
        sides
        for moments in _kinds(step, emission, formula)
        for sides in _equations(step, moments, parameter, indices)
    ]
    what = f"the {parameter.role} that maximises the expected log-likelihood"
    if borne := step.borne_out(options):
        return step.defines(borne, f"is {what}")
    if not step.model.stated or not _is_a_plain_moment(formula):
        raise another
    own = [head.name] if isinstance(head, tm.Use) else []
    return step.fails(step.claim(*options[0]), f"this is not {what}", own)


def _equations(
    step: StepUnderReview, moments: _Moments, parameter: Parameter, indices: list[Var]
) -> Iterator[Sides]:
    """A spread is about the mean that the formula takes as given, or about the best one."""
    if parameter.role not in SPREADS:
        yield moments.mean(*indices), moments.formula
        return
    location = moments.emission.location
    means = (
        part
        for part in tm.walk(step.written[1])
        if (isinstance(part, Unknown) and part.name == location.letter)
        or (isinstance(part, tm.Use) and part.name.letter == location.letter)
    )
    given = next(means, None)

    def centre(*at: tm.Index) -> Term:
        if not given:
            return moments.mean(*at)
        return with_versions(step.resolved(replace(given, arguments=at)), {})

    sides = moments.spread(centre, *indices), moments.formula
    yield sides
    if isinstance(given, Unknown):
        yield moments.at_the_mean(sides)


def _is_a_plain_moment(formula: Term) -> bool:
    """Of one kind of weight. A prior, a floor or a correction for bias makes another estimator."""
    added = (term for part in tm.walk(formula) if isinstance(part, tm.Add) for term in part.terms)
    kinds = {type(part) for part in parts(formula) if isinstance(part, Prob | Law | tm.Same)}
    bent = tm.uses(formula, tm.Density, tm.Exp, tm.Log, tm.Derivative, tm.Largest)
    return len(kinds) == 1 and not bent and all(map(unknowns, added))


def at_the_best_mean(step: StepUnderReview, emission: Emission, sides: Sides) -> Finding | None:
    """An equation that is solved for the mean holds only there."""
    sides = with_versions(sides, {})
    solving = not tm.uses(sides, tm.Derivative, tm.Log) and tm.uses(sides, tm.Times)
    if not (solving and unknowns(sides, Role.DATA) and unknowns(sides, emission.location.role)):
        return None
    kinds = _kinds(step, emission, tm.Add(sides))
    borne = step.borne_out(moments.at_the_mean(sides) for moments in kinds[:1])
    return step.defines(borne, f"holds at the best {emission.location.role}") if borne else None
