"""Model graphs as the oracle knows them: the named families, and random ones."""

import re
from dataclasses import dataclass, replace
from functools import cached_property


@dataclass(frozen=True)
class Arrow:
    source: str
    lag: int = 0
    past: bool = False  # from every earlier time too


@dataclass(frozen=True)
class Node:
    name: str
    arrows: tuple = ()
    first: int | None = 1  # None if it has no time
    varying: bool = False
    any_law: bool = False  # all such nodes together have one arbitrary joint
    size: int | None = None

    @property
    def has_one_table(self):
        return not (self.varying or self.any_law or any(arrow.past for arrow in self.arrows))


@dataclass(frozen=True)
class Graph:
    nodes: tuple
    weight: object = None  # the product of potentials, if it is undirected
    assumption: str | None = None  # about the chain z; a key of `ASSUMED` in worlds.py

    @cached_property
    def named(self):
        return {node.name: node for node in self.nodes}

    @cached_property
    def timed(self):
        return [node for node in self.nodes if node.first is not None]

    @property
    def first(self):
        return min((node.first for node in self.timed), default=1)

    @property
    def reach(self):
        return max([1, *(arrow.lag for node in self.nodes for arrow in node.arrows)])

    def places(self, length):
        return [
            (node.name, time)
            for node in self.nodes
            for time in ([None] if node.first is None else range(node.first, length + 1))
        ]

    def parents(self, name, time):
        found = []
        for arrow in self.named[name].arrows:
            first = self.named[arrow.source].first
            if first is None:
                found.append((arrow.source, None))
            else:
                times = range(first, time - arrow.lag + 1)
                found += [(arrow.source, t) for t in (times if arrow.past else times[-1:])]
        return found


def graph(text):
    """From `z|z1 x|z0,x1`, with lags as digits. `z1*` is the whole past up to a lag.

    Marks on a name: `.` no time, `0` starts at time 0, `~` a table for each time, `?` any law.
    """
    nodes = []
    for word in text.split():
        head, _, tail = word.partition("|")
        written = re.findall(r"([a-z])(\d?)(\*?)", tail)
        arrows = (Arrow(source, int(lag or 0), bool(past)) for source, lag, past in written)
        first = None if "." in head else 0 if "0" in head else 1
        nodes.append(Node(head[0], in_order(arrows), first, "~" in head, "?" in head))
    return Graph(tuple(nodes))


def in_order(arrows):
    return tuple(sorted(set(arrows), key=lambda arrow: (-arrow.lag, arrow.source, arrow.past)))


FAMILIES = {
    "plain HMM": graph("z|z1 x|z0"),
    "Markov chain": graph("z|z1"),
    "second-order chain": graph("z|z1,z2"),
    "third-order chain": graph("z|z1,z2,z3"),
    "autoregressive": graph("z|z1 x|z0,x1"),
    "input-output": graph("v? z|z1,v0 x|z0,v0"),
    "second-order HMM": graph("z|z1,z2 x|z0"),
    "arc-emitting": graph("z0|z1 x|z0,z1"),
    "factorial": graph("z|z1 w|w1 x|z0,w0"),
    "coupled": graph("z|z1,w1 w|z1,w1 x|z0 y|w0"),
    "switching": graph("w|w1 z|z1,w0 x|z0,w0"),
    "recurrent": graph("z|z1,x1 x|z0"),
    "MEMM": graph("v? z|z1,v0"),
    "Bayes filter": graph("v|v1*,x1* z0|z1,v0 x|z0"),
    "POMDP": graph("v0? z0|z1,v1 x|z0,v1"),
    "mixture": graph("z x|z0"),
    "naive Bayes": graph("c. x~|c"),
    "Bayesian network": graph("a. b. c.|a,b d.|b e.|c"),
    "no model": graph("a.? b.? c.? d.?"),
    "no model, with time": graph("z? x?"),
}


def random_arrow(random, nodes, position):
    """One that makes no cycle, or None."""
    node, at = nodes[position], random.randrange(len(nodes))
    source = nodes[at]
    if node.any_law or (node.first is None and source.first is not None):
        return None
    if source.first is None:
        return Arrow(source.name) if at < position else None
    lag = random.choice((0, 0, 0, 1, 1, 1, 1, 2) if at < position else (1, 1, 1, 1, 1, 1, 2))
    return Arrow(source.name, lag, past=random.random() < 0.08)


def random_graph(random):
    if random.random() < 0.15:
        nodes = [Node(name, first=None) for name in "abcdeg"[: random.randint(3, 6)]]
    else:
        nodes = [Node("c", first=None)] * (random.random() < 0.15)
        for name in "zxwy"[: random.choice((1, 2, 2, 2, 2, 3, 3, 3, 4))]:
            first = int(random.random() > 0.1)
            nodes.append(Node(name, first=first, varying=random.random() < 0.1))
    inputs = random.choice((0, 0, 0, 0, 0, 0, 0, 1, 1, 2))
    nodes = [replace(node, any_law=n < inputs) for n, node in enumerate(nodes)]
    for position, node in enumerate(nodes):
        drawn = (random_arrow(random, nodes, position) for _ in range(random.choice((1, 2, 2, 3))))
        nodes[position] = replace(node, arrows=in_order(filter(None, drawn)))
    return Graph(tuple(nodes))


def neighbour(random, model):
    """With one arrow more or less. Its steps are what an author wrongly carries over."""
    nodes, position = list(model.nodes), random.randrange(len(model.nodes))
    arrows = set(nodes[position].arrows)
    if arrows and random.random() < 0.7:
        arrows.remove(random.choice(nodes[position].arrows))
    else:
        arrows.add(random_arrow(random, nodes, position))
    nodes[position] = replace(nodes[position], arrows=in_order(filter(None, arrows)))
    return replace(model, nodes=tuple(nodes))
