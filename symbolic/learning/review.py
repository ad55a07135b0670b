"""A second look at each step, for the constructs of learning that plain identities do not cover."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from .. import terms as tm
from ..densities import Role
from ..gaps import Gap, Unclear
from ..interpretation.probe import probe
from ..interpretation.scopes import Scope
from ..interpretation.versions import with_versions
from ..limits import TooLarge
from ..reading.relations import EQUATIONS, NEGATIONS, PROPORTIONAL, Relation, Sides
from ..report import Verdict
from ..terms import Entry, Law
from ..verdicts import evidence
from ..verdicts.finding import Finding, unchecked
from . import bounds, choices, emissions, estimators, maxima, stationary
from .step import Step, holding, unknowns

_PASSES = (Verdict.PROVED, Verdict.VERIFIED)


def reviewed(relation: Relation, scope: Scope, finding: Finding) -> Finding:
    """`finding` is the verdict on the step as an identity."""
    if finding.slip or finding.calculated or finding.bug:
        return finding
    step = Step(relation, scope)
    try:
        return _reviewed(step, finding) or finding
    except (TooLarge, RecursionError):
        problem = Unclear("it needs more work than the limit allows", gap=Gap.UNDECIDED)
    except Unclear as raised:
        problem = raised
    return unchecked(problem)


def _reviewed(step: Step, finding: Finding) -> Finding | None:
    relation = step.relation
    if finding.holds:
        return _as_a_density(step, finding)
    if law := choices.chosen(step):
        return choices.of_a_choice(step, law)
    if found := _as_a_statement(step, finding):
        return found
    if not relation.sides or relation.sign in NEGATIONS:
        return None
    try:
        sides = step.sides
    except Unclear:
        return None
    if tm.uses(sides, tm.Optimum):
        return maxima.of_optima(step)
    skipped, defining = finding.verdict is Verdict.SKIPPED, relation in step.scope.best.defining
    if maxima.has_a_constant(step) and not skipped:
        return _up_to_a_constant(step, finding)
    if unknowns(sides, Role.MULTIPLIER) and not tm.uses(sides, tm.Derivative):
        if not stationary.is_a_lagrangian(sides):
            return _rearranged(step) or stationary.of_a_multiplier(step)
    elif found := _update(step, finding):
        return found
    if defining and stationary.has_an_odd_constraint(sides):
        raise Unclear("one of its constraints is not that a row sums to 1", gap=Gap.OTHER_READING)
    if defining and (found := _defined_again(step)):
        return found
    if skipped or defining or (finding.verdict is Verdict.DEFINITION and not unknowns(sides)):
        return None
    return _claimed(step, finding)


def _as_a_density(step: Step, finding: Finding) -> Finding | None:
    claim = finding.claim
    if (
        claim
        and claim.at_least
        and (name := bounds.exceeds_as_a_density(claim, step.learning.continuous))
    ):
        reason = f"it holds for probabilities, but {name} has a density, which may exceed 1"
        return unchecked(Unclear(reason, gap=Gap.CONDITIONAL), claim)
    return None


def _as_a_statement(step: Step, finding: Finding) -> Finding | None:
    """A distribution that is set to a named one, or a parameter that is given a value."""
    relation, head = step.relation, step.relation.left.value
    if relation.number or relation.sign not in EQUATIONS or finding.verdict is Verdict.SKIPPED:
        return None
    if head and isinstance(head.term, tm.Unknown) and head.term.role == Role.DATA:
        return Finding(Verdict.DEFINITION, "says how an observation comes about")
    if relation.gives_a_family and (relation.starts_with_a_law or relation.left.is_one_probability):
        return Finding(Verdict.DEFINITION, "chooses the form of a distribution")
    parameter = head and isinstance(head.term, tm.Unknown) and head.term.role != Role.MULTIPLIER
    right = relation.right.value
    if parameter and right and not tm.uses(right.term, tm.Fold, tm.Prob, tm.Optimum):
        return Finding(Verdict.DEFINITION, "gives a parameter a value")
    return None


def _defined_again(step: Step) -> Finding | None:
    """A second formula for a function such as L(q, θ) may be the first, at a chosen q."""
    best = step.scope.best
    name = best.defining[step.relation]
    earlier = best.before.senses.get(name)
    if not earlier or not earlier.meaning.slots or step.relation.sign != "=":
        return None
    with suppress(Unclear):
        again = step.having(step.glossary.giving(name, earlier).resolved(step.written))
        for sides, reason in _readings(again):
            if borne := step.borne_out([sides]):
                return step.passes(borne, *[reason] * bool(reason))
    return None


def _up_to_a_constant(step: Step, finding: Finding) -> Finding | None:
    head = step.written[0]
    if not step.relation.number and isinstance(head, tm.Use) and type(step.sides[0]) is tm.Opaque:
        return Finding(Verdict.DEFINITION, f"defines {head.name.key} up to a constant")
    emission = step.learning.emission
    if emission and unknowns(step.sides, Role.DATA):
        step = step.having(next(emissions.with_the_density(step, emission)))
    found = maxima.up_to_a_constant(step)
    return _doubted(step, step.sides, found) if found.verdict.fails else found


def _rearranged(step: Step) -> Finding | None:
    borne = step.borne_out([step.sides]) if step.relation.sign in EQUATIONS else None
    return step.passes(borne) if borne else None


def _update(step: Step, finding: Finding) -> Finding | None:
    emission = step.learning.emission
    if emission and emissions.is_a_statement(step):
        return emissions.of_a_statement(step, emission)
    if emission and (parameter := emissions.updated(step, emission)):
        return emissions.of_an_update(step, emission, *parameter)
    if (
        step.relation.sign not in (*EQUATIONS, PROPORTIONAL)
        or step.relation in step.scope.suppositions
    ):
        return None
    with suppress(Unclear):
        if table := stationary.updated(step):
            found = stationary.of_a_solution(step, table) if step.learning.multipliers else None
            if not found and isinstance(table, Entry) and not finding.verdict.fails:
                return estimators.of_a_table(step, table)
            if not found and isinstance(table, Entry):
                return estimators.against_an_accusation(step, table)
            return found
    return None


def _readings(step: Step) -> Iterator[tuple[Sides, str]]:
    """The sides as they stand, and with what the text has said of their parts."""
    yield step.sides, ""
    emission = step.learning.emission
    if emission and unknowns(step.sides):
        for sides in emissions.with_the_density(step, emission):
            yield sides, "by the form of the density"
    if tm.uses(step.sides, Law):
        yield from choices.as_chosen(step)


def _claimed(step: Step, finding: Finding) -> Finding | None:
    equates = step.relation.sign in EQUATIONS and tm.uses(step.sides, Law, tm.Unknown)
    if not equates and not (step.is_inequality and finding.claim):
        return _doubted(step, step.sides, finding) if finding.verdict.fails else None
    weak = finding.problem and finding.problem.gap is Gap.WEAK_EVIDENCE
    readings = dict(reversed(list(_readings(step))))
    for sides, reason in reversed(readings.items()):
        reasons = [reason] * bool(reason)
        with suppress(Unclear):
            claim = step.claim(*sides, at_least=step.is_inequality)
            if (reason or weak) and not step.is_inequality and (borne := step.borne_out([sides])):
                return step.passes(borne, *reasons)
            if reason and step.is_inequality and (holds := holding(claim)):
                return step.passes((claim, holds), *reasons)
            if (
                step.is_inequality
                and probe(claim) is not False
                and (found := bounds.by_jensen(claim))
            ):
                return step.passes((claim, found[0]), found[1], *reasons)
    sides = step.sides
    if (emission := step.learning.emission) and unknowns(sides):
        sides = next(emissions.with_the_density(step, emission))
        if solved := _at_the_best_mean(step, sides):
            return solved
    if step.relation.is_set_to_zero:
        return None
    wrong = "this inequality does not hold" if step.is_inequality else "the two sides are not equal"
    # With an arbitrary distribution in it, a step cannot be describing one particular model.
    lone = finding.claim and finding.problem and "no law of probability" in finding.message
    again = sides != step.sides or (lone and tm.uses(sides, Law))
    if again or finding.verdict is Verdict.DEFINITION:
        finding = step.fails(step.claim(*sides, at_least=step.is_inequality), wrong)
    return _doubted(step, sides, finding) if finding.verdict.fails else finding


def _at_the_best_mean(step: Step, sides: Sides) -> Finding | None:
    """An equation that is solved for the mean holds only there."""
    emission, sides = step.learning.emission, with_versions(sides, {})
    solving = not tm.uses(sides, tm.Derivative, tm.Log) and tm.uses(sides, tm.Times)
    if not emission or not solving or step.is_inequality or not unknowns(sides, Role.DATA):
        return None
    best = emissions.at_the_best_mean(step, emission, sides, tm.Add(sides))
    borne = step.borne_out([best]) if best != sides else None
    return step.passes(borne, f"at the best {emission.location.role}") if borne else None


def _is_outside_the_sequences(node: object) -> bool:
    """Whether a term speaks of the data anywhere but in a sum or product over the sequences."""
    if isinstance(node, tm.Fold) and isinstance(node.domain, tm.Sequences):
        return False
    if isinstance(node, tm.Apply) and node.definition not in tm.walk(
        node.definition.body, unfold=True
    ):
        return _is_outside_the_sequences(node.definition.body)
    return isinstance(node, tm.Path | tm.At | tm.Count) or any(
        map(_is_outside_the_sequences, tm.children(node))
    )


def _doubted(step: Step, sides: Sides, finding: Finding) -> Finding:
    doubt = choices.doubt(step.having(sides)) if tm.uses(sides, Law) else None
    if step.is_inequality and bounds.may_need_an_optimum(step.claim(*sides, at_least=True)):
        doubt = doubt or "one set of parameters, or one distribution, may be the better by choice"
    if stationary.has_an_odd_constraint(sides):
        doubt = doubt or "a constraint of its Lagrangian is not that a row sums to 1"
    started = (
        step.with_a_start(finding.claim)
        if finding.claim and tm.uses(sides, Law, tm.Unknown)
        else []
    )
    if any(probe(claim) is not None for claim in started):
        doubt = doubt or "it may speak of a state before the first time"
    if tm.uses(sides, tm.Sequences) and any(map(_is_outside_the_sequences, sides)):
        doubt = doubt or "a part of it may be about all the sequences together"
    if {u.role for u in unknowns(sides)} - {Role.MULTIPLIER}:
        doubt = doubt or emissions.doubt(step, sides)
    return evidence.fails_but(doubt, finding.claim) if doubt else finding
