"""Drawing a sequence from a model."""

from typing import NamedTuple

import numpy as np

from .arrays import Array, Floats, Integers
from .gaussian import draw_points
from .jit import inline, kernel
from .parameters import Parameters


class Sample(NamedTuple):
    states: Integers
    observations: Array | None  # symbols or points; None from a model without an emission


def sample(model: Parameters, length: int, random: np.random.Generator) -> Sample:
    n = len(model.initial)
    if length < 1:
        raise ValueError(f"length must be at least 1, not {length}")
    if model.transition.ndim == 3 and length > len(model.transition) + 1:
        raise ValueError(f"transition has matrices for a length of {len(model.transition) + 1}")
    moves = model.transition.reshape(-1, n, n)
    stops = np.broadcast_to(0.0 if model.end is None else model.end[:, None], (len(moves), n, 1))
    emission = np.ones((n, 1)) if model.emission is None or model.is_gaussian else model.emission
    rows = model.initial, np.concatenate([moves, stops], axis=2), emission
    initial, moves, emission = (np.ascontiguousarray(np.cumsum(row, -1)) for row in rows)
    states, symbols = np.empty((2, length), np.int64)
    length = _walk(initial, moves, emission, random.random((length, 2)), states, symbols)
    if model.is_gaussian:
        return Sample(states[:length], draw_points(model.emission, states[:length], random))
    return Sample(states[:length], None if model.emission is None else symbols[:length])


@kernel
def _walk(
    initial: Floats, moves: Floats, emission: Floats, luck: Floats, states: Integers, out: Integers
) -> int:
    """The distributions are cumulative, and state N is the stop. Returns the length reached."""
    for t in range(len(states)):
        onward = moves[t - 1 if len(moves) > 1 else 0, states[t - 1]] if t else initial
        states[t] = draw(onward, luck[t, 0])
        if states[t] == len(initial):
            return t
        out[t] = draw(emission[states[t]], luck[t, 1])
    return len(states)


@inline
def draw(cumulative: Floats, luck: float) -> int:
    """The first entry above the target, which is never one of probability zero."""
    target, low, high = luck * cumulative[-1], 0, len(cumulative) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if cumulative[middle] > target else (middle + 1, high)
    return low
