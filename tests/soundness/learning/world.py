"""One random HMM with everything that a step about learning can mention, by brute force in floats.

Nothing here comes from the product. Arrays over `paths` have one entry for each hidden path.
"""

from itertools import product

import numpy as np
from scipy import stats

STEP = 1e-5


def eq(left, right):
    return bool(np.allclose(left, right, rtol=1e-5, atol=1e-6))


def ge(left, right):
    return bool(left >= right - 1e-9)


def slope(function, at, index=()):
    """By a central difference, in one entry of an array."""
    nudge = np.zeros_like(at, dtype=float)
    nudge[index] = STEP
    return (function(at + nudge) - function(at - nudge)) / (2 * STEP)


class Chain:
    """The tables, and what follows from them for one observed sequence."""

    def __init__(self, pi, a, b, x):
        self.pi, self.a, self.b, self.x, self.T = pi, a, b, x, len(x)
        self.paths = z = np.array(list(product(range(len(pi)), repeat=len(x))))
        self.prior = pi[z[:, 0]] * a[z[:, :-1], z[:, 1:]].prod(axis=1)
        self.fit = b[z, x].prod(axis=1)
        self.joint = self.prior * self.fit
        self.evidence = self.joint.sum()
        self.post = self.joint / self.evidence
        self.onehot = np.eye(len(pi))[z]
        self.seen = np.eye(b.shape[1])[x]
        self.gamma, self.xi = self.marginals(self.post)

    def marginals(self, weights):
        pairs = np.einsum("p,pti,ptj->tij", weights, self.onehot[:, :-1], self.onehot[:, 1:])
        return np.einsum("p,pti->ti", weights, self.onehot), pairs

    def having(self, **changed):
        return Chain(**{"pi": self.pi, "a": self.a, "b": self.b, "x": self.x} | changed)


def world(seed):
    """The names that the families' Python expressions use."""
    random = np.random.default_rng(seed)
    states, symbols, length = [(2, 3, 3), (3, 2, 4), (2, 4, 5)][seed % 3]
    sharpness = [2.0, 0.5][seed % 2]  # inequalities fail at the edges first

    def rows(*shape):
        drawn = random.dirichlet([sharpness] * shape[-1], shape[:-1]) + 0.02 / shape[-1]
        return drawn / drawn.sum(axis=-1, keepdims=True)

    def chain(x):
        return Chain(rows(states), rows(states, states), rows(states, symbols), x)

    def sequence(size):
        return random.integers(symbols, size=size)

    x = sequence(length)
    new, old = chain(x), chain(x)
    q, root = rows(len(new.paths)), random.normal(size=(2, 2))
    i, j = random.integers(states, size=2)
    return {
        "np": np, "log": np.log, "exp": np.exp, "sqrt": np.sqrt, "stats": stats,
        "inv": np.linalg.inv, "det": np.linalg.det, "eq": eq, "ge": ge, "slope": slope,
        "E": np.dot, "KL": stats.entropy, "H": stats.entropy,
        "new": new, "old": old, "others": [chain(x) for _ in range(12)],
        "several": [old.having(x=sequence(size)) for size in (2, length, 3)],
        "q": q, "q1": new.marginals(q)[0], "q2": new.marginals(q)[1],
        "N": states, "M": symbols, "T": length, "z": new.paths[random.integers(len(new.paths))],
        "i": i, "j": j, "k": random.integers(symbols), "t": random.integers(length - 1),
        "price": random.normal(size=states), "c": random.uniform(0.5, 2),
        "y": random.normal(size=length), "n": random.poisson(3, size=length),
        "bit": random.integers(2, size=length), "Y": random.normal(size=(length, 2)),
        "mu": random.normal(), "sd": random.uniform(0.5, 2), "rate": random.uniform(0.5, 4),
        "rho": random.uniform(0.1, 0.9), "m": random.normal(size=2), "S": root @ root.T + np.eye(2),
    }  # fmt: skip


def ranks_alike(one, other, chains):
    """Whether two objectives put some sets of parameters in the same order."""
    return list(np.argsort([one(p) for p in chains])) == list(
        np.argsort([other(p) for p in chains])
    )


def is_best(objective, point, moves):
    """Whether no small move in these directions raises an objective."""
    best = objective(point)
    nearby = (
        objective(point + sign * 1e-3 * np.asarray(move)) for move in moves for sign in (1, -1)
    )
    return bool(np.isfinite(best)) and all(value <= best + 1e-12 for value in nearby)


def is_best_row(counts, row):
    """Whether a row is a distribution that maximises the sum of counts times logs."""
    unit = np.eye(len(row))
    used = counts > 0
    moves = [
        min(row[a], row[b]) * (unit[a] - unit[b])
        for a in np.flatnonzero(used)
        for b in np.flatnonzero(used)
    ]
    normalised = eq(row.sum(), 1) and eq(row[~used], 0)
    return normalised and is_best(lambda r: counts[used] @ np.log(r[used]), row, moves)
