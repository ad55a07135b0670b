"""One step of Baum-Welch: expected counts, divided by their sums."""

import numpy as np

from .parameters import Parameters
from .sweeps import Visits
from .wide import Wide


def reestimate(model: Parameters, visits: Visits) -> Parameters:
    """All but a Gaussian. Proved in proofs/baum-welch.md.

    A row with no expected counts is not determined by the data, and is kept. So is the emission
    matrix when the evidence is a matrix of likelihoods.
    """
    initial = visits.starts.over(visits.starts.sum())

    emission, seen = model.emission, visits.symbols
    if len(seen.mantissa):
        emission = seen.over(seen.sum(0), otherwise=emission.T).T

    matrices = model.transition.reshape(-1, len(initial), len(initial))
    old = Wide.of(matrices)
    moves = visits.pairs.times(old)
    if model.end is None:
        end, transition = None, moves.over(moves.sum(2), otherwise=matrices)
    else:
        # First whether to stop, which is the same at all times; then where to go if not.
        goes = moves.sum((0, 2)).reshape(-1)
        either = visits.stops.plus(goes)
        end = visits.stops.over(either, otherwise=model.end)
        staying = goes.over(either)[:, None]
        transition = staying * moves.over(moves.sum(2), otherwise=old.over(old.sum(2)))
        transition = np.where(either.mantissa[:, None] > 0, transition, matrices)
    return Parameters(initial, transition.reshape(model.transition.shape), emission, end)
