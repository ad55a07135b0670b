"""Finitely many timelines stand for all, and no two gaps have anything in common."""

from itertools import product

import pytest
from soundness.convert import convert
from soundness.latex import Notation, read

from hmmproof.symbolic import terms as tm
from hmmproof.symbolic.limits import PROOF_STEPS, Budget
from hmmproof.symbolic.model import Model, Parent, Variable, hmm
from hmmproof.symbolic.prover.network import Algebra
from hmmproof.symbolic.prover.timeline import Timeline, Unplanned, initial_spans, timelines
from hmmproof.symbolic.prover.translate import Translator

# Times 1, t and T, with a gap on either side of t.
TWO_GAPS = Timeline(initial_spans(["t"]), {"": 0, "t": 3, tm.LENGTH: 5}, {2: 2, 4: 4})


def arrangement(spans, values, lag):
    """For each two mentioned times: their distance, with all beyond the longest lag alike."""
    times = [values[name] + offset for name, span in spans.items() for offset in span]
    return tuple(max(-lag - 1, min(lag + 1, a - b)) for a in times for b in times)


@pytest.mark.parametrize(
    "spans",
    [
        {"": range(1, 2), tm.LENGTH: range(1), "t": range(1)},
        {"": range(3), tm.LENGTH: range(-1, 2), "t": range(-1, 3)},
        {"": range(1, 2), tm.LENGTH: range(1), "s": range(-1, 1), "t": range(2)},
    ],
)
@pytest.mark.parametrize("lag", [1, 2])
def test_every_arrangement_of_the_times_has_a_timeline(spans, lag):
    names = list(spans)[2:]
    real = {
        arrangement(spans, {"": 0, tm.LENGTH: length} | dict(zip(names, row, strict=True)), lag)
        for length in range(1, 17)
        for row in product(range(1, length + 1), repeat=len(names))
    }
    laid_out = timelines(
        tm.Claim(tm.ONE, tm.ONE, Model.of([Variable("z", (Parent("z", lag),))])), spans
    )
    assert {arrangement(spans, timeline.values, lag) for timeline in laid_out} == real


def test_a_time_that_was_not_planned_for_is_never_placed_in_a_gap():
    with pytest.raises(Unplanned):
        TWO_GAPS.place(tm.Time("t", 1))


def forms(*formulas):
    numbers = {}

    def free(key, kind):
        return (kind, numbers.setdefault(key, -1 - len(numbers)))

    translator = Translator(Algebra(Budget(PROOF_STEPS)), hmm(), TWO_GAPS, free, None)
    return [translator.value(convert(read(formula, Notation()), {}), {}) for formula in formulas]


def test_each_gap_has_its_own_matrix():
    # No whole step shows this: it would fail anyway on a timeline with only one of the gaps.
    first, second, first_again = forms(
        r"p(z_t = j \mid z_1 = i)",
        r"p(z_T = j \mid z_t = i)",
        r"\sum_l p(z_t = j, z_T = l \mid z_1 = i)",
    )
    assert first == first_again
    assert first != second


def test_each_gap_has_its_own_number_of_words():
    first, second = forms(r"\sum_{z_{1:t}} 1", r"\sum_{z_{t:T}} 1")
    assert first != second
