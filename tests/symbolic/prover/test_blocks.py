"""A block depends on all that its times could, however long its gap really is."""

from random import Random

import pytest
from soundness.graphs.convert import model_of
from soundness.graphs.models import FAMILIES, graph, random_graph

from hmmproof.symbolic import terms as tm
from hmmproof.symbolic.limits import PROOF_STEPS, Budget
from hmmproof.symbolic.prover.blocks import Blocks
from hmmproof.symbolic.prover.network import Algebra, indices_of
from hmmproof.symbolic.prover.timeline import Timeline, initial_spans

GRAPHS = {name: model for name, model in FAMILIES.items() if model.timed}
GRAPHS |= {"a cause one step back": graph("z x|z1"), "a cycle of three": graph("z|w1 x|z1 w|x1")}
GRAPHS |= {f"random {n}": model for n in range(30) if (model := random_graph(Random(n))).timed}


def blocks_of(model):
    """Times 1, t and T, with a gap on either side of t."""
    lag = model.reach
    gaps = {first + n: first for first in (2, lag + 3) for n in range(lag)}
    timeline = Timeline(initial_spans(["t"]), {"": 0, "t": lag + 2, tm.LENGTH: 2 * lag + 3}, gaps)
    return Blocks(Algebra(Budget(PROOF_STEPS)), model_of(model), timeline)


@pytest.mark.parametrize("model", GRAPHS.values(), ids=GRAPHS)
def test_each_arrow_of_a_longer_sequence_is_one_between_blocks(model):
    blocks, lag = blocks_of(model), model.reach
    cells = [0, 1, *[2] * (lag + 3), lag + 2, *[lag + 3] * (lag + 1), 2 * lag + 3]
    for name, time in model.places(len(cells) - 1):
        child = (name, cells[time or 0])
        for source, earlier in model.parents(name, time):
            parent = (source, cells[earlier or 0])
            # An arrow that runs against the order of a cycle is kept the other way round.
            assert (
                parent == child
                or parent in blocks.parents(child)
                or (parent in blocks.cycle(child) and child in blocks.parents(parent))
            )


def test_a_variables_own_factors_in_a_cycle_depend_on_the_whole_cycle():
    blocks = blocks_of(FAMILIES["recurrent"])
    words = {place: (0, -n) for n, place in enumerate(blocks.model.places(2), 1)}
    for name in "zx":
        (factors,) = blocks.own_factors((name, 2), 0, words.__getitem__)
        assert indices_of(factors) >= {words["z", 2], words["x", 2]}
