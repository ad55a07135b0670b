"""Holds the product's verdict against the oracle's truth, and names the fault."""

from dataclasses import dataclass, replace
from types import SimpleNamespace
from unittest.mock import patch

import hmmproof
from hmmproof.symbolic.verdicts.decide import Fails, Holds, Nowhere

PASSES = ("proved", "verified", "definition", "skipped")


@dataclass(frozen=True)
class Trial:
    case: object
    true: bool | None  # None where the two sides exist nowhere
    verdict: str
    fault: str | None


def last_step(text):
    """Or the earlier one that took the blame, as a wrong recursion does for the steps that use it.

    The search for a fix is left out. It changes no verdict, and would take most of the time.
    """
    with patch("hmmproof.symbolic.explain.mending.search", return_value=[]):
        report = hmmproof.check(text)
    unseen = SimpleNamespace(verdict="skipped", bug=report.files[0].error, counterexample=None)
    *earlier, last = report.steps or [unseen]
    blamed = [step for step in earlier if step.verdict not in PASSES and last.verdict in PASSES]
    return replace(blamed[0], counterexample=None) if blamed else last


def verdict_of(decision):
    match decision:
        case Holds(proof=proof):
            return "proved" if proof else "verified"
        case Fails():
            return "refuted"
        case Nowhere():
            return "malformed"
    return "bug" if decision.bug else "unchecked"


def trial_of(case, true, verdict, fault=None):
    """`fault` is what was wrong with the counterexample, if anything."""
    if verdict == "bug":
        fault = "the engines disagree, or the page is refused"
    elif verdict in PASSES and true is False:
        fault = "false pass"
    elif verdict in ("refuted", "malformed") and true:
        fault = "false accusation"
    return Trial(case, true, verdict, fault)
