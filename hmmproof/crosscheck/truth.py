"""Every quantity from the joint alone, by sums over its paths and with no recursion."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cached_property
from itertools import pairwise, product
from typing import Any

import numpy as np

from ..joint import Joint
from ..numeric import Parameters
from ..numeric.arrays import Array
from . import normal
from .models import Observations

RANKS = 4  # of the best paths that are compared

Values = dict[str, Any]  # by the name of the quantity; an impossible sequence has fewer


class Truth:
    """For one sequence. The joint has symbols only, so a Gaussian's point t becomes symbol t.

    Its probability is the density over a unit for that step, and one more symbol takes the rest.
    """

    def __init__(self, model: Parameters, sequence: Observations) -> None:
        self.model, self.sequence = model, sequence
        self.times, self.states = len(sequence), len(model.initial)
        self.symbols, emission = sequence, model.emission
        self.units = np.full(self.times, Fraction(1))
        if model.is_gaussian:
            densities = normal.densities(model.emission, sequence)
            self.units = np.where([x is None for x in sequence], 1, densities.max(0) * self.times)
            self.symbols = tuple(None if x is None else t for t, x in enumerate(sequence))
            shares = densities / (densities.max(0) * self.times)
            emission = np.column_stack([shares, 1 - shares.sum(1)])
        columns = [np.ones(self.states, int) if k is None else emission[:, k] for k in self.symbols]
        self.likelihoods = np.array(columns, object) * self.units[:, None]
        moves = (
            model.transition[: self.times - 1] if model.transition.ndim == 3 else model.transition
        )
        self.joint = Joint.of(model.initial, moves, emission, self.times, model.end)

    @cached_property
    def paths(self) -> dict[tuple[int, ...], Fraction]:
        everywhere, unit = product(range(self.states), repeat=self.times), self.units.prod()
        return {path: Fraction(self.joint.path(path, self.symbols)) * unit for path in everywhere}

    @cached_property
    def values(self) -> Values:
        joint, steps, n = self.joint, self.times, self.states
        so_far = self.units.cumprod()[:, None]
        values = {
            "likelihood": self._table(joint.likelihood) * so_far[-1, 0],
            "alpha": self._table(joint.alpha, steps, n) * so_far,
            "beta": self._table(joint.beta, steps, n) * so_far[-1] / so_far,
        }
        if values["likelihood"] > 0:
            # A sum over states is the condition because, with an end state, missing observations
            # do not tell the joint that the chain is still running.
            values["filtered"] = values["alpha"] / values["alpha"].sum(1, keepdims=True)
            values["gamma"] = self._table(joint.gamma, steps, n)
            values["xi"] = self._table(joint.xi, steps - 1, n, n)
            values["xi_sum"] = values["xi"].sum(0)
            values["path_probability"] = np.array(max(self.paths.values()))
        return values

    @cached_property
    def gradient(self) -> Parameters:
        """By the product rule on each path, with the steps' likelihoods in place of `emission`."""
        tables: Any = self.model._replace(emission=self.likelihoods)
        sums: Any = tables.map(lambda table: table * 0)
        for path, probability in self.paths.items():
            varying = tables.transition.ndim == 3
            uses: list[tuple[int, Any]] = [(0, path[0])]
            uses += [(1, (t, *move) if varying else move) for t, move in enumerate(pairwise(path))]
            uses += [(2, step) for step in enumerate(path)]
            uses += [] if tables.end is None else [(3, path[-1])]
            factors = [tables[table][entry] for table, entry in uses]
            assert math.prod(factors) == probability, "these are not the joint's factors"
            for k, (table, entry) in enumerate(uses):
                others = (
                    probability / factors[k]
                    if factors[k]
                    else math.prod(factors[:k] + factors[k + 1 :])
                )
                sums[table][entry] += others
        return Parameters(*sums).map(lambda table: table / self.values["likelihood"])

    def _table(self, entry: Any, *shape: int) -> Array:
        entries = [Fraction(entry(*index, self.symbols)) for index in np.ndindex(*shape)]
        return np.array(entries, object).reshape(shape)


def flat(parts: Iterable[Any]) -> Array:
    return np.concatenate([np.ravel(part) for part in parts if part is not None])


def expected(model: Parameters, truths: Sequence[Truth]) -> Values:
    """The truth for a batch, each quantity as one flat array."""
    names = min((truth.values for truth in truths), key=len)
    values: Values = {name: flat(truth.values[name] for truth in truths) for name in names}
    if "gamma" in values:
        values["xi_sum"] = sum(truth.values["xi_sum"] for truth in truths)
        values["path"] = values["path_probability"]
        ranked = np.array(
            [(sorted(t.paths.values(), reverse=True) + [0] * RANKS)[:RANKS] for t in truths], object
        ).T
        values["best_paths"] = ranked[(ranked > 0).any(1)].ravel()
        values |= _update(model, truths) | _gradient(model, truths)
    for name in {"likelihood", "alpha", "beta", "path_probability", "best_paths"} & set(values):
        values[f"log_{name}"] = np.array([_log(x) for x in values[name]])
    return values


def _log(x: Fraction) -> float:
    if abs(x - 1) < 1e-30:
        return float(x - 1 - (x - 1) ** 2 / 2)
    with localcontext(prec=60):
        return float((Decimal(x.numerator) / x.denominator).ln())


def _shown(model: Parameters, steps: Sequence[Any]) -> Array:
    """[t, k]: 1 where step t shows symbol k."""
    return np.array([[x == k for k in range(model.emission.shape[1])] for x in steps], int)


def _gradient(model: Parameters, truths: Sequence[Truth]) -> Values:
    parts = [truth.gradient for truth in truths]
    chain = [flat([part.initial, part.transition, part.end]) for part in parts]
    by_step = np.concatenate([part.emission for part in parts])
    by_log = by_step * np.concatenate([truth.likelihoods for truth in truths])
    steps = [x for truth in truths for x in truth.sequence]
    values = {
        "gradient/chain": sum(chain),
        "gradient/likelihoods": by_step,
        "gradient/logs": by_log,
    }
    if model.is_gaussian:
        return values | {"gradient/gaussian": flat(normal.gradient(model.emission, steps, by_log))}
    return values | {"gradient/emission": by_step.T @ _shown(model, steps)}


def _counts(model: Parameters, truth: Truth) -> tuple[Array, Array]:
    """Of each state at each step and of each move: along each path, weighted by its posterior."""
    visits, moves = np.full((truth.times, truth.states), Fraction(0)), model.transition * 0
    for path, probability in truth.paths.items():
        visits[range(truth.times), path] += probability
        for t, move in enumerate(pairwise(path)):
            (moves[t] if moves.ndim == 3 else moves)[move] += probability
    return visits / truth.values["likelihood"], moves / truth.values["likelihood"]


def _update(model: Parameters, truths: Sequence[Truth]) -> Values:
    """Baum-Welch by its meaning: each row in proportion to its expected counts."""
    n, steps = len(model.initial), [x for truth in truths for x in truth.sequence]
    counts = [_counts(model, truth) for truth in truths]
    moves: Any = sum(own for _, own in counts)
    starts, stops = (np.sum([visits[t] for visits, _ in counts], 0) for t in (0, -1))
    goes = np.reshape(moves, (-1, n, n)).sum((0, 2))

    def shares(counts: Array, old: Array) -> Array:
        new = old.copy()
        for row in np.ndindex(*counts.shape[:-1]):
            if counts[row].any():
                new[row] = counts[row] / counts[row].sum()
        return new

    transition, end = shares(moves, model.transition), None
    if model.end is not None:
        staying, end = shares(np.stack([goes, stops], 1), np.stack([1 - model.end, model.end], 1)).T
        transition = shares(transition, transition) * staying[:, None]
    values = {"update/chain": flat([starts / len(truths), transition, end])}
    weights = np.concatenate([visits for visits, _ in counts])
    if model.is_gaussian:
        new = normal.update(model.emission, steps, weights)
        return values | {"update/gaussian": flat(new), "collapses": normal.collapsed(new)}
    return values | {"update/emission": shares(weights.T @ _shown(model, steps), model.emission)}
