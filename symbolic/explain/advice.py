"""The declaration that would settle an unchecked step."""

from __future__ import annotations

from .. import terms as tm
from ..gaps import Gap
from ..interpretation.glossary import Meaning
from ..interpretation.scopes import Scope
from ..reading.relations import Relation
from ..verdicts.finding import Finding

_COMMENT = "say so in a comment: hmmproof:"


def declaration(relation: Relation, scope: Scope, finding: Finding) -> str | None:
    problem = finding.problem
    return problem and problem.declare and f"declare it in a comment: hmmproof: {problem.declare}"


def let(relation: Relation, scope: Scope, name: tm.Name, meaning: Meaning) -> str:
    return ""
