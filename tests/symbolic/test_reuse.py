"""What one check has worked out serves the next, and never changes a verdict."""

from pathlib import Path

import hmmproof
from hmmproof.symbolic.verdicts.decide import decide

PAGE = (Path(__file__).parents[2] / "proofs/backward-and-xi.md").read_text(encoding="utf-8")


def test_moved_steps_are_not_decided_again():
    hmmproof.check(PAGE)
    decided = decide.cache_info().misses
    assert hmmproof.check("Moved.\n\n" + PAGE).ok
    assert decide.cache_info().misses == decided
