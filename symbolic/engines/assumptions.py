"""Tables that obey a model's assumptions, such as symmetry, zeros or a stationary start.

Each of these is linear in the entries of one table. So a random table is projected onto the
solutions, and the result counts only once every assumption has been checked on it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from flint import fmpq, fmpq_mat

from .. import terms as tm
from ..limits import EVALUATION_STEPS, Budget, TooLarge
from ..terms import TIME
from .distribution import Distribution, eliminated
from .evaluate import Evaluator, Key
from .numbers import Inexact, Undefined
from .parameters import Parameters, Row, RowKey, row_keys

_LENGTH = 3  # far enough to see an assumption about every time fail
_MOST_ENTRIES = 40


class Unsatisfied(TooLarge):
    """No tables were found that obey the assumptions."""


def conforming(parameters: Parameters, trial: int) -> Parameters:
    """`trial` picks the table that gives way, since each may reach other solutions."""
    model = parameters.model
    for count in range(1, len(model.assumptions) + 1):
        keys: dict[object, list[RowKey]] = {}
        for key in row_keys(model, parameters.shape):
            if key[1] is None:
                keys.setdefault(key[0], []).append(key)
        groups = list(keys.values())
        turn = trial % len(groups) if groups else 0
        tried = (
            _projected(parameters, rows, model.assumptions[:count])
            for rows in groups[turn:] + groups[:turn]
        )
        if not (found := next(filter(None, tried), None)):
            raise Unsatisfied("the tool cannot make models that obey the assumptions before it")
        parameters = found
    return parameters


def _with_entries(parameters: Parameters, keys: list[RowKey], entries: list[fmpq]) -> Parameters:
    size = len(entries) // len(keys)
    rows = {key: tuple(entries[n * size : (n + 1) * size]) for n, key in enumerate(keys)}

    def source(key: RowKey) -> Row:
        return rows.get(key) or parameters.source(key)

    return replace(parameters, source=source, rows={})


def _residuals(parameters: Parameters, assumptions: tuple[tm.Claim, ...]) -> Iterator[fmpq]:
    """The difference of the two sides of each assumption, at each of its points."""
    shape = replace(parameters.shape, length=_LENGTH)
    versions = [Distribution(replace(parameters, shape=shape), eliminated)]
    budget = Budget(EVALUATION_STEPS)
    for claim in assumptions:
        names = tm.free_times(claim)
        for row in product(*(range(claim.earliest(n), _LENGTH + 1) for n in names)):
            times: dict[Key, int] = {(TIME, n): time for n, time in zip(names, row, strict=True)}
            pending = [dict[Key, int]()]
            while pending:
                values = pending.pop()
                evaluator = Evaluator(versions, values.__getitem__, budget)
                try:
                    for pair in claim.ordered:
                        early, late = (evaluator.time(time, times) for time in pair)
                        evaluator.require(early <= late)
                    difference = evaluator.number(tm.minus(claim.left, claim.right), times)
                except KeyError as unset:
                    key = unset.args[0]
                    pending += (values | {key: value} for value in range(shape.size(key[0])))
                except Undefined:
                    continue
                else:
                    if not isinstance(difference, fmpq):
                        raise Inexact
                    yield difference


def _projected(
    parameters: Parameters, keys: list[RowKey], assumptions: tuple[tm.Claim, ...]
) -> Parameters | None:
    rows = [parameters.row(factor, values, time) for factor, time, values in keys]
    start, size = [entry for row in rows for entry in row], len(rows[0])
    if len(start) > _MOST_ENTRIES:
        return None

    def residuals(entries: list[fmpq]) -> list[fmpq]:
        totals = [sum(entries[n : n + size]) - 1 for n in range(0, len(entries), size)]
        return [*totals, *_residuals(_with_entries(parameters, keys, entries), assumptions)]

    try:
        base = residuals(start)
        if not any(base):
            return parameters
        moved = ([x + (m == n) for m, x in enumerate(start)] for n in range(len(start)))
        slopes = [[new - old for new, old in zip(residuals(e), base, strict=True)] for e in moved]
        system, rank = fmpq_mat([*slopes, base]).transpose().rref()
        matrix = fmpq_mat([row[:-1] for row in system.tolist()[:rank]])
        errors = fmpq_mat([row[-1:] for row in system.tolist()[:rank]])
        # A lopsided table may project onto negative entries; one nearer to uniform will not.
        for share in fmpq(1), fmpq(1, 2), fmpq(1, 8):
            shift = fmpq_mat([[(1 - share) * (fmpq(1, size) - x)] for x in start])
            weights = (matrix * matrix.transpose()).solve(matrix * shift + errors)
            change = shift - matrix.transpose() * weights
            entries = [x + dx for x, dx in zip(start, change.entries(), strict=True)]
            if min(entries) >= 0:
                return None if any(residuals(entries)) else _with_entries(parameters, keys, entries)
    except (Inexact, ValueError, ZeroDivisionError):
        pass  # they are not linear in this table, or no table obeys them
    return None
