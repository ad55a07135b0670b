"""Large batches on all cores.

The cuts depend on the input alone, and results are put together in order, so the number of cores
changes no bit of them.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numba
import numpy as np

from .arrays import Integers

Task = TypeVar("Task")
Result = TypeVar("Result")

_LEAST_WORK = 2**23  # about 2 ms, beside which a part's own cost is small
_MOST_PARTS = 128


def cuts(bounds: Integers, states: int) -> list[tuple[int, int]]:
    """Ranges of sequences with about as many steps each."""
    steps, sequences = int(bounds[-1]), len(bounds) - 1
    parts = min(steps * (states + 8) ** 2 // _LEAST_WORK, sequences, _MOST_PARTS)
    if parts < 2:
        return [(0, sequences)]
    return list(pairwise(np.unique(bounds.searchsorted(np.linspace(0, steps, parts + 1))).tolist()))


def each(function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """On as many threads as the process has cores, or as NUMBA_NUM_THREADS says."""
    threads = min(len(tasks), numba.config.NUMBA_NUM_THREADS)
    if threads < 2:
        return list(map(function, tasks))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, tasks))
