"""A seeded sample of each part of the soundness run."""

from random import Random

import pytest

from soundness.constructs import READ_BY_BOTH, TRANSLATED, constructs
from soundness.learning import cases as of_learning
from soundness.plant import BUGS, SOURCE
from soundness.run import LEAST_PROVED, PARTS, PROVABLE, trials
from soundness.trials import by_reader

SHARE = 1 / 250


def faults(done):
    return [(trial.fault, trial.case.formula) for trial in done if trial.fault]


@pytest.mark.parametrize("part", PARTS)
def test_no_false_pass_and_no_false_accusation(part):
    done = list(trials(part, round(PARTS[part][2] * SHARE)))
    assert not faults(done)
    # A checker that decides nothing has no faults either.
    assert sum(trial.verdict == "unchecked" for trial in done) <= 1 + len(done) / 4
    provable = [trial for trial in done if trial.true and trial.case.construct in PROVABLE]
    misses = sum(trial.verdict != "proved" for trial in provable)
    assert misses <= 2 + (1 - LEAST_PROVED) * len(provable)  # a small sample may hold two by chance


@pytest.mark.parametrize("family", READ_BY_BOTH + TRANSLATED, ids=lambda family: family.__name__)
def test_each_construct_is_both_passed_and_refuted(family):
    outcomes = set()
    for case, _ in zip(constructs(Random(0), [family]), range(30), strict=False):
        if case.known is None and case.step().is_ambiguous:
            continue
        trial = by_reader(case)
        assert not faults([trial])
        outcomes.add(
            "passed" if trial.verdict in ("proved", "verified", "definition") else trial.verdict
        )
        if outcomes >= {"passed", "refuted"}:
            return
    pytest.fail(f"the only verdicts were {outcomes}")


@pytest.mark.parametrize("family", of_learning.families())
def test_each_construct_of_learning_is_both_passed_and_refuted(family):
    outcomes = set()
    for case, _ in zip(of_learning.cases(Random(0), [family], most=1), range(30), strict=False):
        if len(outcomes) == 2:
            break
        if (true := of_learning.is_true(case.condition)) not in outcomes:
            trial = of_learning.by_reader(case)
            assert not faults([trial])
            outcomes.update([true] * (trial.verdict != "unchecked"))
    assert outcomes == {True, False}


@pytest.mark.parametrize("bug", BUGS)
def test_each_bug_can_still_be_planted(bug):
    file, old, _ = BUGS[bug]
    assert (SOURCE / file).read_text(encoding="utf-8").count(old) == 1
