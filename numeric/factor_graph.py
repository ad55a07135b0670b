"""Sum-product on a factor graph without loops. An HMM's chain is one such graph."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from .arrays import Floats
from .entries import read_numbers, shape_of
from .wide import Wide


class Factor(NamedTuple):
    variables: Sequence[Hashable]
    table: Any  # non-negative, with one axis for each variable; `Wide` if past a double's range


@dataclass(frozen=True)
class Beliefs:
    """Factors are numbered in the order given. Messages are not normalised."""

    log_partition: float  # log of the product of all factors, summed over all variables
    marginals: dict[Hashable, Floats]
    factor_marginals: list[Floats]  # of each factor's variables together
    log_messages: dict[tuple[int, Hashable], Floats]  # from a factor to one of its variables


_Node = tuple[str, Any]  # ("factor", its number) or ("variable", its name)
_ONE = Wide.of(1.0)


def sum_product(factors: Iterable[tuple[Sequence[Hashable], Any]]) -> Beliefs:
    """Pass messages from the leaves to a root and back. Proved in proofs/sum-product.md."""
    tables, neighbours = _read_graph(factors)
    messages: dict[tuple[_Node, _Node], Wide] = {}
    beliefs: dict[_Node, Wide] = {}

    def send(node: _Node, targets: set[_Node]) -> None:
        """To each target, the product of the node's table and all its other messages, summed."""
        others, table = neighbours[node], tables[node]
        axes = range(table.mantissa.ndim)
        axis_of = [k if node[0] == "factor" else 0 for k in range(len(others))]
        incoming = [
            messages.get((other, node), _ONE).reshape(*(-1 if a == axis else 1 for a in axes))
            for other, axis in zip(others, axis_of, strict=True)
        ]
        # Products from both ends leave each message out in turn, without dividing by a zero.
        earlier = list(accumulate(incoming, Wide.times, initial=table))
        later = list(accumulate(reversed(incoming), Wide.times, initial=_ONE))[::-1]
        for k, other in enumerate(others):
            if other in targets:
                rest = tuple(a for a in axes if a != axis_of[k])
                messages[node, other] = earlier[k].times(later[k + 1]).sum(rest).reshape(-1)
        beliefs[node] = earlier[-1]  # complete once every neighbour has been heard

    parents = _parents(neighbours)
    for node, parent in reversed(parents.items()):
        if parent is not None:
            send(node, {parent})
    for node, parent in parents.items():
        send(node, {other for other in neighbours[node] if other != parent})

    roots = (beliefs[node].sum().reshape() for node, parent in parents.items() if parent is None)
    partition = reduce(Wide.times, roots, _ONE)
    if partition.mantissa == 0:
        raise ValueError("the product of the factors is zero everywhere, so it has no marginals")
    marginals = {node: beliefs[node].over(beliefs[node].sum()) for node in tables}
    return Beliefs(
        float(partition.log()),
        {name: values for (kind, name), values in marginals.items() if kind == "variable"},
        [values for (kind, _), values in marginals.items() if kind == "factor"],
        {(a[1], b[1]): values.log() for (a, b), values in messages.items() if a[0] == "factor"},
    )


def _read_graph(
    factors: Iterable[tuple[Sequence[Hashable], Any]],
) -> tuple[dict[_Node, Wide], dict[_Node, list[_Node]]]:
    """A variable's table is all ones. A factor's neighbours are in the order of its axes."""
    tables: dict[_Node, Wide] = {}
    neighbours: dict[_Node, list[_Node]] = defaultdict(list)
    for number, (variables, values) in enumerate(factors):
        values, exponent = values if isinstance(values, Wide) else (values, 0)
        table = np.asarray(read_numbers(f"factor {number}", values), np.float64)
        if table.ndim != len(variables) or not table.size:
            raise ValueError(f"factor {number} needs an axis for each variable; {shape_of(table)}")
        if not np.all((table >= 0) & (table < np.inf)):
            raise ValueError(f"factor {number} has an entry that is negative or not finite")
        factor = "factor", number
        tables[factor] = Wide.of(table, exponent)
        for name, size in zip(variables, table.shape, strict=True):
            variable = "variable", name
            known = tables.setdefault(variable, Wide.of(np.ones(size))).mantissa.size
            if known != size:
                raise ValueError(
                    f"factor {number} gives {name!r} {size} values, but it has {known}"
                )
            neighbours[factor].append(variable)
            neighbours[variable].append(factor)
    return tables, {node: neighbours[node] for node in tables}


def _parents(neighbours: dict[_Node, list[_Node]]) -> dict[_Node, _Node | None]:
    """Each node's neighbour towards the root of its tree, with parents listed first."""
    parents: dict[_Node, _Node | None] = {}
    for root in neighbours:
        if root in parents:
            continue
        parents[root], queue = None, [root]
        for node in queue:
            for other in neighbours[node]:
                if other == parents[node]:
                    continue
                if other in parents:
                    raise ValueError(f"the graph has a loop through {other[0]} {other[1]!r}")
                parents[other] = node
                queue.append(other)
    return parents
