"""What smoothing and Viterbi return. Several sequences' steps are laid end to end, as given."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from .arrays import Floats, Integers

if TYPE_CHECKING:
    from .inference import Inference

PerSequence = Any  # a float or, when `lengths` was given, an array with one for each sequence


@dataclass(frozen=True, eq=False)
class Posterior:
    """What is known of the hidden states given all the observations.

    The properties are computed when first read.
    """

    log_likelihood: PerSequence
    gamma: Floats  # [t, i] = P(z_t = i | o)
    _inference: "Inference" = field(repr=False)

    @cached_property
    def xi(self) -> Floats:
        """[t, i, j] = P(z_t = i, z_{t+1} = j | o), with T - 1 slices for a sequence of T."""
        return self._inference.xi()

    @cached_property
    def xi_sum(self) -> Floats:
        """[i, j] = the expected number of moves from i to j, found without storing xi."""
        return self._inference.xi_sum()

    @cached_property
    def log_alpha(self) -> Floats:
        """[t, i] = log P(o_0..o_t, z_t = i)"""
        return self._inference.log_alpha()

    @cached_property
    def log_beta(self) -> Floats:
        """[t, i] = log P(o_{t+1}..o_{T-1} | z_t = i), with the stop if the model has one."""
        return self._inference.log_beta()


class BestPath(NamedTuple):
    path: Integers
    log_probability: PerSequence  # log P(path, o)


def per_sequence(values: Floats, batch: bool) -> PerSequence:
    return values if batch else values.item()


def ranked(paths: Integers, logs: Floats, batch: bool) -> list[BestPath]:
    """From [rank, t] and [rank, sequence], leaving out the ranks that no sequence has."""
    rows = zip(paths, logs, strict=True)
    return [BestPath(path, per_sequence(log, batch)) for path, log in rows if path.max() >= 0]
