"""One step to its verdict."""

from __future__ import annotations

from dataclasses import replace

from .. import terms as tm
from ..gaps import Gap, Slip, Unclear
from ..interpretation.claims import undefined, uses_the_data
from ..interpretation.factors import variables_of, without_a_model
from ..interpretation.glossary import Basis
from ..interpretation.probe import probe
from ..interpretation.scopes import Scope
from ..interpretation.settings import DECLARED, STATED
from ..model import independent
from ..notation import cues, habits
from ..reading.arrays import Value
from ..reading.relations import EQUATIONS, INDEPENDENCES, NEGATIONS, PROPORTIONAL, Relation
from ..report import Verdict
from ..terms import TIME, Claim, Name, Time
from . import evidence, triage, worked
from .decide import Decision, Fails, Holds, Nowhere, Open, decide
from .finding import Finding, passed, unchecked


class Judge:
    """Takes a document's steps in order, since a worked example uses the latest numbers."""

    def __init__(self) -> None:
        self.example = worked.Example()
        self._repaired: dict[object, Value] = {}  # by the reading that had a slip

    def judge(self, relation: Relation, scope: Scope) -> tuple[Relation, Finding]:
        """Also gives the step as it was judged: on the repair, after a malformed member."""
        if value := self._repaired.get(relation.left):
            relation = replace(relation, left=replace(relation.left, value=value))
        try:
            finding = self._judged(relation, scope)
        except Unclear as problem:
            finding = unchecked(problem)
        if finding.verdict is Verdict.REFUTED and (stray := _stray_index(relation, scope)):
            self._repaired[relation.right], slip = stray
            finding = Finding(Verdict.MALFORMED, str(slip), slip=slip)
        if finding.calculated and finding.verdict.fails and relation.guesses:
            finding = evidence.fails_but(relation.guesses[0], finding.claim)
        return relation, finding

    def _judged(self, relation: Relation, scope: Scope) -> Finding:
        best = scope.best
        if self.example.take(relation, best.interpretation):
            return Finding(Verdict.DEFINITION, "gives the numbers of an example")
        if relation.names_a_sequence:
            return Finding(Verdict.DEFINITION, "names a sequence")
        about = triage.is_about_a_model(relation, best)
        if not about and not relation.has_decimals:
            return triage.NO_CLAIM
        if about and (slip := _slip(relation, scope)):
            if slip.of_sets and not best.interpretation.setting.model.is_hmm:
                raise Unclear("it is not clear what this sum or product runs over", slip.span)
            return Finding(Verdict.MALFORMED, str(slip), slip=slip)
        if relation in best.interpretation.setting.statements:
            return self._stating(relation, scope)
        if relation in scope.suppositions:
            return Finding(
                Verdict.DEFINITION,
                "is an assumption, under which the rest of its section is decided",
            )
        triage.require_a_final_value(relation, best)
        if relation in best.blamed:
            return _blamed(relation, scope)
        if name := best.defining.get(relation):
            return self._defining(relation, scope, name)
        if finding := triage.no_claim(relation, best):
            return finding
        if relation.data and len(relation.data.cells) > 1:
            return self.example.check_cells(relation, best.interpretation)
        if not relation.sides and (
            finding := _unread_definition(relation, scope) or _law(relation)
        ):
            return finding
        return self._claimed(relation, scope)

    def _stating(self, relation: Relation, scope: Scope) -> Finding:
        setting = scope.best.interpretation.setting
        finding = Finding(Verdict.DEFINITION, "states the model")
        try:
            claim, decision = _completed(relation, scope)
        except Unclear:
            return finding
        if isinstance(decision, Holds):
            known = setting.origin not in (STATED, DECLARED) or setting.model.is_hmm
            return (
                passed(claim, decision) if known else replace(finding, claim=claim, holds=decision)
            )
        # Its factors are the model's, so only its ranges or its first factors can be wrong.
        starts = any(isinstance(p, tm.Prob) and not p.given for p in tm.walk(claim.right))
        understood = isinstance(decision, Nowhere) and not starts  # p(z_1 | z_0) stands for p(z_1)
        return (
            finding
            if isinstance(decision, Open) or understood or setting.model.weight
            else self._claimed(relation, scope)
        )

    def _defining(self, relation: Relation, scope: Scope, name: Name) -> Finding:
        best = scope.best
        sense, earlier = best.glossary.senses[name], best.before.senses.get(name)
        finding = Finding(Verdict.DEFINITION, f"defines {name.key}")
        if sense.basis is Basis.RECURSION and not best.support(name):
            raise Unclear(
                f"no probability obeys this recursion for {name.key}, and nothing else tests it",
                gap=Gap.UNKNOWN_NAME,
            )
        first = best.names.as_written(name, best.glossary)
        if first and first.statements and first.statements[-1].position < relation.position:
            earlier = first  # an earlier formula for the name, which holds on this meaning
        same = sense if sense.meaning.label else earlier
        if same:
            glossary = best.glossary.giving(name, replace(same, statements=()))
            try:
                claim = replace(best.interpretation, glossary=glossary).claim(relation)
            except Unclear:
                return finding
            if probe(claim) and isinstance(decision := decide(claim), Holds):
                if same is first and relation.sign != "=":
                    return replace(finding, claim=claim, holds=decision)
                if same is earlier:
                    return passed(claim, decision)
                message = f"defines {name.key}, which is the {sense.meaning.label}"
                return Finding(Verdict.DEFINITION, message, claim, decision)
        if (
            earlier
            and earlier is not first
            and name.sorts
            and earlier.basis is Basis.STATED
            and not _is_announced(relation)
            and not best.support(name)
        ):
            reason = f"{name.key} meant something else before; write := if it is defined anew"
            raise Unclear(reason, gap=Gap.OTHER_READING)
        if (
            name.letter in habits.PARAMETERS
            and (name.mark or name.sorts)
            and TIME not in name.sorts
            and _estimates(relation, scope)
        ):
            raise Unclear(
                f"this estimates {name.key}, and only the updates of discrete tables are checked",
                gap=Gap.ESTIMATOR,
            )
        return (
            replace(finding, message=f"defines {name.key} anew")
            if name in best.before.senses
            else finding
        )

    def _claimed(self, relation: Relation, scope: Scope) -> Finding:
        best = scope.best
        claim = best.interpretation.claim(relation)
        chooses = any(
            getattr(p, "op", None) is tm.Op.ARGMAX for p in tm.walk(claim.left, unfold=True)
        )
        if chooses and claim.right == tm.ZERO and not tm.free_times(claim):
            return Finding(Verdict.DEFINITION, "fills a cell that is never read")
        if relation.sign in (*EQUATIONS, "\\approx") and self.example.is_calculation(claim):
            return self.example.calculated(relation, best, claim)
        if relation.ranges.overlong:
            message = f"{relation.ranges.overlong[0]} is no time, but its range runs up to T"
            return Finding(Verdict.MALFORMED, message)
        unknown = [name for name in best.unknown(relation) if tm.uses(claim, tm.Opaque)]
        if unknown and not probe(claim):
            return _unread_definition(relation, scope) or unchecked(
                undefined(unknown[0], relation), claim, None
            )
        claim, decision = _completed(relation, scope)
        if isinstance(decision, Open):
            problem = Unclear(decision.reason, gap=Gap.BUG if decision.bug else Gap.UNDECIDED)
            return replace(unchecked(problem, claim), bug=decision.bug)
        if relation.sign in NEGATIONS:
            return _negated(relation, scope, claim, decision)
        if not isinstance(decision, Holds):
            return self._failed(relation, scope, claim, decision)
        if withheld := evidence.against_a_pass(relation, scope, claim):
            return withheld
        if relation.sign in ("<", ">"):
            raise Unclear(
                "it holds with equality allowed, and no rule shows that it is strict",
                gap=Gap.UNDECIDED,
            )
        if _is_update(relation, scope) and not (
            best.interpretation.is_update(relation)
            and claim != best.interpretation.claim(relation)
            and isinstance(tm.unfolded(claim.left), tm.Entry)
        ):
            return Finding(Verdict.DEFINITION, "is the Baum-Welch update", claim, decision)
        return passed(claim, decision)

    def _failed(
        self, relation: Relation, scope: Scope, claim: Claim, decision: Fails | Nowhere
    ) -> Finding:
        best, updates = scope.best, _is_update(relation, scope)
        if updates and not _is_built_from_posteriors(claim.right):
            raise Unclear("this is another estimator than Baum-Welch's", gap=Gap.ESTIMATOR)
        if self.example.may_be_about(claim):
            return self.example.calculated(relation, best, claim)
        if not claim.model.stated or not best.interpretation.setting.complete:
            alone = replace(claim, model=independent(claim.model.variables))
            others = (
                r for r in scope.relations if r.passage is relation.passage and r is not relation
            )
            decision_alone = decide(alone) if isinstance(decision, Fails) else decision
            if not isinstance(decision_alone, Fails):
                return unchecked(
                    Unclear(
                        "it needs a model, and none is stated for its variables", gap=Gap.NO_MODEL
                    ),
                    claim,
                )
            sides = [{v.name for v in variables_of(side, {})} for side in (claim.left, claim.right)]
            if not any(map(best.holds, others)) or not (
                sides[0] <= sides[1] or sides[1] <= sides[0]
            ):
                reason = "it is no law of probability, but may describe one distribution"
                return unchecked(Unclear(reason, gap=Gap.CONDITIONAL), claim)
            claim, decision = alone, decision_alone
        if withheld := evidence.against_an_accusation(relation, scope, claim):
            return withheld
        if particular := _particular(relation, scope, claim, decision):
            return unchecked(particular, claim)
        if isinstance(decision, Nowhere):
            return Finding(Verdict.MALFORMED, "at no time do both sides have a value", claim)
        kinds = {
            PROPORTIONAL: "the two sides are not proportional",
            "\\perp": "these are not independent",
        }
        wrong = (
            "this inequality does not hold"
            if claim.at_least
            else kinds.get(relation.sign, "the two sides are not equal")
        )
        message = "this is not the Baum-Welch update" if updates else wrong
        return Finding(Verdict.REFUTED, message, claim, witness=decision.witness)


def _law(relation: Relation) -> Finding | None:
    """A step that cannot be read may still be true of any events at all."""
    if not (sides := relation.as_spelled()) or sides[0] == sides[1]:
        return None
    claim = Claim(*sides, without_a_model(sides, {}))
    holds = probe(claim) and decide(claim)
    return passed(claim, holds) if isinstance(holds, Holds) else None


def _completed(relation: Relation, scope: Scope) -> tuple[Claim, Decision]:
    """The step's claim with its decision, after what was left unsaid has been supplied."""
    interpretation = scope.best.interpretation
    claim = interpretation.claim(relation)
    decision = decide(claim)
    if isinstance(decision, Holds):
        return claim, decision
    failed = None
    for other in interpretation.completions(relation, claim, exists=isinstance(decision, Fails)):
        if probe(other) and isinstance(found := decide(other), Holds):
            return other, found
        if isinstance(decision, Nowhere) and other.model == claim.model and probe(other) is False:
            failed = failed or other
    claim = failed or interpretation.sized(relation, claim) or claim
    return claim, decide(claim)


def _slip(relation: Relation, scope: Scope) -> Slip | None:
    """A member's slip is reported at the step that it first appears in."""
    clauses = scope.best.names.clauses.get(scope.best.defining.get(relation, Name("")), [])
    slips = [relation.left.slip if not relation.number else None, relation.right.slip]
    slips += (clause.slip for clause in clauses if clause.relation is relation)
    return next(filter(None, slips), None)


def _stray_index(relation: Relation, scope: Scope) -> tuple[Value, Slip] | None:
    """An index that one member inside a chain leaves unbound, where another letter is right."""
    following = next((r for r in scope.relations if r.left is relation.right), None)
    value = relation.right.value
    if not following or not following.sides or not relation.sides or not value:
        return None
    around = tm.free_variables((relation.sides[0], following.sides[1]))
    strays = [v for v in tm.free_variables(relation.sides[1]) - around if v.sort != TIME]
    if len(strays) != 1:
        return None
    letters = {
        p.name
        for p in tm.walk(relation.sides)
        if isinstance(p, tm.Var) and p.sort == strays[0].sort
    }
    spans, member = relation.right.spans_of(strays[0].name), relation.right.member
    for letter in sorted(letters - {strays[0].name}) if spans else ():
        edits = [(*span, letter) for span in spans]
        mended = relation.passage.with_edits(member, edits)
        if mended.value and scope.best.interpretation.holds(replace(relation, right=mended)):
            return mended.value, Slip(f"{strays[0].name} is unbound here", spans[0], edits)
    return None


def _blamed(relation: Relation, scope: Scope) -> Finding:
    """The definition, as the claim that it is what the formulas after it need."""
    best = scope.best
    name, _ = best.blamed[relation]
    claim, meaning = best.interpretation.claim(relation), best.glossary.senses[name].meaning
    decision = decide(claim)
    message = f"the formulas that use {name.key} hold only if it means something else"
    if isinstance(decision, Fails) and not relation.guesses:
        return Finding(
            Verdict.REFUTED, message, claim, witness=decision.witness, meant=(name, meaning)
        )
    return unchecked(Unclear(message, gap=Gap.OTHER_READING), claim, (name, meaning))


def _negated(
    relation: Relation, scope: Scope, claim: Claim, decision: Holds | Fails | Nowhere
) -> Finding:
    """`\\ne` and `\\not\\perp` hold where their opposite has a counterexample."""
    known = claim.model.stated and scope.best.interpretation.setting.complete
    if isinstance(decision, Nowhere) or (isinstance(decision, Fails) and not known):
        raise Unclear(
            "whether they differ depends on a model, and none is stated", gap=Gap.NO_MODEL
        )
    if isinstance(decision, Fails):
        if relation.guesses:
            raise Unclear(relation.guesses[0], gap=Gap.OTHER_READING)
        withheld = evidence.against_a_negation(relation, scope, claim)
        return withheld or Finding(
            Verdict.PROVED, "the two differ in this example", claim, witness=decision.witness
        )
    if not decision.proof:
        raise Unclear("the two sides agree on every size that was tried", gap=Gap.UNDECIDED)
    what = "these are independent" if relation.sign in INDEPENDENCES else "the two sides are equal"
    withheld = evidence.against_a_pass(relation, scope, claim) or evidence.qualified(
        relation, claim
    )
    return withheld or Finding(
        Verdict.REFUTED, f"{what}, in every model of this kind", claim, decision
    )


def _particular(
    relation: Relation, scope: Scope, claim: Claim, decision: Fails | Nowhere
) -> Unclear | None:
    """A failing step that is about something which the model does not have."""
    parts = list(tm.walk(claim, unfold=True))
    named = (
        p
        for p in tm.walk(claim)
        if isinstance(p, tm.Lit) and not (relation.number and p.sort in relation.timeless)
    )
    numbers = (
        relation.timeless
        or tm.is_numeric(claim.right)
        or scope.suppositions
        or any(r.has_decimals or r.data for r in scope.relations)
    )
    if numbers and any(value.number >= 0 for value in named) and not tm.free_times(claim):
        return Unclear(
            "it may be about a particular model, whose numbers were not found", gap=Gap.EXAMPLE
        )
    if isinstance(tm.unfolded(claim.left), tm.Entry) and tm.is_numeric(claim.right):
        return Unclear("it may give a number to one entry of a particular model", gap=Gap.EXAMPLE)
    times = [p for p in parts if isinstance(p, Time)]
    starts = tm.ALWAYS in times and claim.model.first > 0
    if claim.model.timed and tm.ALWAYS in times and tm.is_numeric(claim.right):
        return Unclear("it may speak of a start state, which the model lacks", gap=Gap.NO_MODEL)
    if isinstance(decision, Nowhere) and (
        starts
        or any(isinstance(p, tm.Chosen | tm.When | tm.Lit | tm.End) for p in parts)
        or probe(_longer(claim))
    ):
        return Unclear(
            "it speaks of a time before the first or after the last, which is not defined",
            gap=Gap.NO_MODEL,
        )
    exits = any(
        isinstance(p, tm.Apply)
        and p.arguments[-1:]
        and isinstance(p.arguments[-1], tm.Lit)
        and p.arguments[-1].number < 0
        for p in parts
    )
    if exits and tm.LAST in times:
        return Unclear(
            "it fails as read, but the last state may be an end state", gap=Gap.OTHER_READING
        )
    return None


def _longer(claim: Claim) -> Claim:
    """With the chain running on after the last observation."""
    extra = tm.overshoot(claim)
    return tm.transform(
        claim, lambda p: p + -extra if isinstance(p, Time) and p.var == tm.LENGTH else p
    )


def _is_announced(relation: Relation) -> bool:
    section = relation.passage.section
    return (
        relation.sign != "="
        or cues.defines(relation.passage.lead)
        or any(s.top and s.titled for s in section.lineage())
    )


def _is_update(relation: Relation, scope: Scope) -> bool:
    head = relation.sides and relation.sides[0]
    sense = (
        scope.best.glossary.senses.get(head.name)
        if isinstance(head, tm.Use) and not relation.number
        else None
    )
    return scope.best.interpretation.is_update(relation) or bool(
        sense and "estimate" in sense.meaning.label
    )


def _estimates(relation: Relation, scope: Scope) -> bool:
    return (
        bool(relation.sides)
        and any(isinstance(p, tm.Times) for p in tm.walk(relation.sides))
        and uses_the_data(scope.best.glossary.resolved(relation.sides))
    )


def _is_built_from_posteriors(rule: tm.Term) -> bool:
    """Other estimators add pseudo-counts, count labels, or follow the best path."""
    parts = list(tm.walk(rule, unfold=True))
    hidden = {p.value.sort for p in parts if isinstance(p, tm.Is)}
    for part in parts:
        match part:
            case (
                tm.Add() | tm.Log() | tm.Exp() | tm.Derivative() | tm.Fold(tm.Op.MAX | tm.Op.ARGMAX)
            ):
                return False
            case tm.Same(tm.At(sort)) | tm.Same(_, tm.At(sort)) if sort in hidden:
                return False
    return tm.uses(rule, tm.Prob)


def _unread_definition(relation: Relation, scope: Scope) -> Finding | None:
    """A formula for a name of which nothing is expected cannot be wrong, readable or not."""
    best, value = scope.best, relation.left.value
    if relation.number or relation.sign not in EQUATIONS or not relation.left.is_one_symbol:
        return None
    name = value.term.name if value and isinstance(value.term, tm.Use) else None
    if not name:
        expected = triage.is_probabilistic(relation.left, best)
    else:
        model = best.interpretation.setting.model
        message = (
            TIME in name.sorts
            and set(name.sorts) & set(model.named)
            and not relation.right.is_one_probability
        )
        textbook = model.is_hmm and relation.left.indexed & {
            letter for letter, _ in habits.TEXTBOOK
        }
        expected = bool(
            message
            or textbook
            or name in best.glossary.senses
            or best.names.usual(name, best.glossary)
        )
    return None if expected else Finding(Verdict.DEFINITION, "defines a name that stays unknown")
