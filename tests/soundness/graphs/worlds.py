"""What a step about a graph means, by brute force on the table of every outcome.

A value is an array with an axis for each variable at each time and for each letter, so one
evaluation covers every outcome. It is NaN where a term has no value. The numbers are floats, and no
sum has terms of both signs unless the step does, so rounding stays far below `TOLERANCE`.
"""

from contextlib import suppress
from functools import lru_cache, reduce
from itertools import cycle, product
from math import prod
from zlib import crc32

import numpy as np

from .language import Entry, Fold, Is, Letter, Numeral, Op, P, Potential, Run, Times, free_times

LETTERS, TOLERANCE = "ijkl", 1e-11
LONGEST, MOST_OUTCOMES, MOST_MIXED_OUTCOMES = 9, 2**16, 2**12


class NoValue(Exception):
    """A time lies outside the sequence."""


def require(condition):
    if not condition:
        raise NoValue


def rows(table):
    return table / table.sum(-1, keepdims=True)


def symmetric(moves):
    pairs = np.triu(moves, 1) / len(moves)
    return pairs + pairs.T + np.diag(1 - (pairs + pairs.T).sum(1))


def resting(moves):
    """The law that a chain keeps."""
    equations = np.vstack([(moves.T - np.eye(len(moves)))[1:], np.ones(len(moves))])
    return np.linalg.solve(equations, np.eye(len(moves))[-1])


# From any first law and moves of the chain z, some that obey the assumption.
ASSUMED = {
    "symmetric": lambda start, moves: (start, symmetric(moves)),
    "stationary": lambda start, moves: (resting(moves), moves),
    "left to right": lambda start, moves: (start, rows(np.triu(moves))),
    "no self-loops": lambda start, moves: (start, rows(moves * (1 - np.eye(len(moves))))),
    "uniform start": lambda start, moves: (rows(np.ones_like(start)), moves),
    "stationary, symmetric": lambda start, moves: (rows(np.ones_like(start)), symmetric(moves)),
}


class RandomNumbers:
    """The tables of one model. `time` is None for the table that all later times share."""

    def __init__(self, graph, seed):
        self.graph, self.seed = graph, seed

    def positive(self, key, shape):
        random = np.random.default_rng(crc32(repr((self.seed, key)).encode()))
        return random.random(shape) ** 2 + 0.03  # lopsided, so that a dependence carries far

    def table(self, name, time, shape):
        if name == "z" and self.graph.assumption:
            start, moves = (rows(self.positive(n, shape[-1:] * n)) for n in (1, 2))
            return ASSUMED[self.graph.assumption](start, moves)[len(shape) - 1]
        return rows(self.positive((name, time), shape))

    def any_law(self, places, shape):
        table = self.positive("any law", shape)
        return table / table.sum()

    def potential(self, label, time, shape):
        return self.positive((label, time), shape)


class World:
    """One model at one length. `places` may leave out some that nothing else depends on."""

    def __init__(self, graph, sizes, length, numbers, places=None):
        self.graph, self.sizes, self.length, self.numbers = graph, sizes, length, numbers
        self.places = places or graph.places(length)
        self.axes = {key: axis for axis, key in enumerate([*self.places, *LETTERS])}
        self.entered, self.completed = set(), set()  # the folds over time that were not empty
        self.tables, self.mentioned = {}, set()
        joint = self.value(graph.weight, {}) if graph.weight else self.directed()
        joint = joint * reduce(np.multiply, (self.grid(place) >= 0 for place in self.places))
        self.marginals = {frozenset(self.places): joint / joint.sum() if graph.weight else joint}

    def directed(self):
        free = [place for place in self.places if self.graph.named[place[0]].any_law]
        joint = self.looked_up("any_law", (tuple(free),), free) if free else 1.0
        for name, time in self.places:
            node, parents = self.graph.named[name], self.graph.parents(name, time)
            if not node.any_law:
                shared = node.has_one_table and len(parents) == len(node.arrows)
                key = (name, None if shared else time)
                joint = joint * self.looked_up("table", key, [*parents, (name, time)])
        return joint

    def looked_up(self, kind, key, holders):
        shape = tuple(self.sizes[h[0] if isinstance(h, tuple) else h.name] for h in holders)
        if (kind, key, shape) not in self.tables:
            self.tables[kind, key, shape] = getattr(self.numbers, kind)(*key, shape)
        return self.tables[kind, key, shape][tuple(map(self.grid, holders))]

    def grid(self, holder):
        """The values of a place, a letter or a numeral, along its own axis."""
        if isinstance(holder, Numeral):
            require(holder.number < self.sizes[holder.name])
            return np.full([1] * len(self.axes), holder.number % self.sizes[holder.name])
        name, key = (
            (holder.name, holder.letter) if isinstance(holder, Letter) else (holder[0], holder)
        )
        shape = [1] * len(self.axes)
        shape[self.axes[key]] = self.sizes[name]
        return np.arange(self.sizes[name]).reshape(shape)

    def marginal(self, places):
        if places not in self.marginals:
            missing = next(place for place in reversed(self.places) if place not in places)
            wider = self.marginal(places | {missing})
            self.marginals[places] = wider.sum(self.axes[missing], keepdims=True)
        return self.marginals[places]

    def time(self, time, now):
        letters = filter(None, time.letter.split("+"))
        return time.offset + sum(self.length if n == "T" else now[n] for n in letters)

    def span(self, run, now):
        first = self.graph.named[run.name].first
        times = [None]
        if first is not None:
            start, stop = self.time(run.start, now), self.time(run.stop, now)
            require(first <= start <= stop + 1 and stop <= self.length)
            times = range(start, stop + 1)
        self.mentioned.update(places := [(run.name, time) for time in times])
        return places

    def holder(self, value, now):
        return self.span(value, now)[0] if isinstance(value, Run) else value

    def chance(self, events, now):
        pairs = []
        for event in events:
            if isinstance(event, Is):
                (place,) = self.span(Run(event.value.name, event.time, event.time), now)
                pairs.append((place, event.value))
            else:
                pairs += [(place, place) for place in self.span(event, now)]
        outcome = dict(pairs)
        table = self.marginal(frozenset(outcome))
        if all(place == holder for place, holder in pairs):
            return table
        table = table[tuple(self.grid(outcome[key]) if key in outcome else 0 for key in self.axes)]
        for place, holder in pairs:
            if holder != outcome[place]:
                table = table * (self.grid(holder) == self.grid(outcome[place]))
        return table

    def value(self, term, now):
        match term:
            case int():
                return np.full([1] * len(self.axes), float(term))
            case P(events, given):
                return self.chance(events + given, now) * reciprocal(self.chance(given, now))
            case Entry(values):
                holders = [self.holder(value, now) for value in values]
                return self.looked_up("table", (values[-1].name, None), holders)
            case Potential(label, time, values):
                holders = [self.holder(value, now) for value in values]
                return self.looked_up("potential", (label, time and self.time(time, now)), holders)
            case Op("same" | "at most" as op, values):
                one, other = (self.grid(self.holder(value, now)) for value in values)
                return (one == other if op == "same" else one <= other) * 1.0
            case Op("inv", (body,)):
                return reciprocal(self.value(body, now))
            case Op("log", (body,)):
                value = self.value(body, now)
                return np.log(np.where(value > 0, value, np.nan))
            case Op(op, parts):
                return self.combined(op, [self.value(part, now) for part in parts])
            case Fold(op, Times(letter, start, stop), body):
                start, stop = self.time(start, now), self.time(stop, now)
                require(start <= stop + 1)
                self.entered.update([term] * (start <= stop))
                values = [self.value(body, now | {letter: t}) for t in range(start, stop + 1)]
                self.completed.update([term] * (start <= stop))
                return self.combined(op, values)
            case Fold(op, domain, body):
                keys = self.span(domain, now) if isinstance(domain, Run) else [domain.letter]
                value = self.value(body, now)
                for axis in map(self.axes.get, keys):
                    if op == "max":
                        value = value.max(axis, keepdims=True)
                    else:  # a body that does not depend on the axis is the same all along it
                        copies = self.sizes[domain.name] // value.shape[axis]
                        value = value.sum(axis, keepdims=True) * copies
                return value
        raise ValueError(term)

    def combined(self, op, values):
        adds = op in ("add", "sum")
        return reduce(np.add if adds else np.multiply, values, self.value(int(not adds), {}))

    def sides(self, step, now):
        try:
            require(all(self.time(a, now) <= self.time(b, now) for a, b in step.ordered))
            return np.broadcast_arrays(self.value(step.left, now), self.value(step.right, now))
        except NoValue:
            return None


def reciprocal(value):
    return 1 / np.where(value == 0, np.nan, value)


def breaks(step, left, right):
    """Where the sides exist and the step fails. A sum that cancels keeps an absolute error."""
    shortfall = right - left if step.at_least else abs(left - right)
    return shortfall > TOLERANCE * (abs(left) + abs(right)) + 1e-13


@lru_cache(maxsize=2)
def worlds(graph):
    """Two values each at every length that fits, and larger sizes at the shorter lengths."""
    found, patterns = [], [(2,), (3, 2), (2, 3), *[(4, 2)] * bool(graph.assumption)]
    for length in range(1, (LONGEST if graph.timed else 1) + 1):
        for pattern in patterns:
            sizes = {n.name: n.size or size for n, size in zip(graph.nodes, cycle(pattern))}
            outcomes = prod(sizes[name] for name, _ in graph.places(length))
            if outcomes <= (MOST_OUTCOMES if pattern == (2,) else MOST_MIXED_OUTCOMES):
                with suppress(NoValue):  # a weight may need a longer sequence
                    found.append(
                        World(graph, sizes, length, RandomNumbers(graph, (pattern, length)))
                    )
    return found


def truth(step):
    """False if the step fails somewhere, else True; but None if it says nothing.

    That is so if its sides exist nowhere, or only where one of its sums or products is empty.
    """
    letters = sorted(free_times((step.left, step.right, step.ordered)))
    found, entered, completed = False, set(), set()
    for world in worlds(step.graph):
        world.entered, world.completed = entered, completed
        for row in product(range(step.graph.first, world.length + 1), repeat=len(letters)):
            if sides := world.sides(step, dict(zip(letters, row, strict=True))):
                if breaks(step, *sides).any():
                    return False
                found = found or not np.isnan(sides[0] + sides[1]).all()
    return True if found and entered == completed else None
