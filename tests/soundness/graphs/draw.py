"""Draws graphs, steps about them, and slips of those steps."""

from dataclasses import dataclass, replace

from . import steps
from .language import (
    FIRST,
    LAST,
    Entry,
    Fold,
    Op,
    P,
    Potential,
    Run,
    Step,
    Time,
    Times,
    at,
    children,
    free_times,
    mul,
    rebuilt,
    walk,
)  # fmt: skip
from .models import FAMILIES, Graph, Node, graph, neighbour, random_graph
from .text import is_plain, page
from .worlds import ASSUMED

STEPS_FOR_A_GRAPH = 40
ANY_GRAPH = [steps.independences, steps.marginalisations, steps.rewrites]
DIRECTED = [*ANY_GRAPH, steps.independences, steps.recursions, steps.factorisations]
KINDS = {
    "directed": [*DIRECTED * 5, steps.bounds, steps.later_moves],
    "undirected": [*ANY_GRAPH, steps.potentials],
    "assumed": [steps.consequences] * 3 + [steps.independences, steps.rewrites],
}


@dataclass(frozen=True)
class GraphCase:
    construct: str
    step: Step
    statement: str = "declaration"  # how its page states the model

    @property
    def formula(self):
        assumption = f", {self.step.graph.assumption}" * bool(self.step.graph.assumption)
        return " ".join(page(self.step, self.statement).split()) + assumption


def directed(random):
    model = (
        random.choice(list(FAMILIES.values())) if random.random() < 0.25 else random_graph(random)
    )
    if random.random() < 0.05:  # events, which happen or do not
        return Graph(tuple(replace(node, size=2) for node in model.nodes))
    return model


def undirected(random):
    """A chain with a potential for each time, or a tree with no time and perhaps one more edge."""
    if random.random() < 0.4:
        now, lag = steps.BOUND, random.choice((1, 1, 1, 2))
        link = Potential("g", random.choice((now, None)), (at("z", now - lag), at("z", now)))
        links = Fold("prod", Times("u", FIRST + lag, LAST), link)
        return Graph((Node("z"),), mul(Potential("f", None, (at("z", FIRST),)), links))
    names = "abcde"[: random.randint(3, 5)]
    edges = [(random.choice(names[:n]), names[n]) for n in range(1, len(names))]
    edges += [random.sample(names, 2)] * (random.random() < 0.3)
    factors = (Potential(a + b, None, (at(a, None), at(b, None))) for a, b in edges)
    return Graph(tuple(Node(name, first=None) for name in names), mul(*factors))


def assumed(random):
    return replace(
        graph(random.choice(("z|z1", "z|z1 x|z0"))), assumption=random.choice(list(ASSUMED))
    )


def edits(node, model):
    """What one slip makes of this part itself."""
    match node:
        case Run(name, start, stop) if start == stop and start:
            yield from (at(name, start + 1), at(name, start - 1))
        case Run(name, start, stop) if start:
            yield from (Run(name, start + 1, stop), Run(name, start, stop - 1), at(name, stop))
            yield Run(name, start, LAST if stop.letter != "T" else Time("t"))
        case Times(letter, start, stop):
            yield from (Times(letter, start + 1, stop), Times(letter, start, stop - 1))
        case P(events, given):
            for n, event in enumerate(given):
                rest = given[:n] + given[n + 1 :]
                yield from (P(events, rest), P(events, rest), P((*events, event), rest))
            yield from [P(given, events)] * bool(given)
            yield from [P(events[1:], given), P(events[:-1], given)] * bool(events[1:])
            for other in model.nodes:
                if isinstance(own := events[0], Run) and (other.first is None) == (not own.start):
                    yield P((replace(own, name=other.name), *events[1:]), given)
        case Entry((*before, one, other)) if one.name == other.name:
            yield Entry((*before, other, one))
        case Op("mul" | "add" as op, parts) if parts[1:]:
            yield from (Op(op, parts[:n] + parts[n + 1 :]) for n in range(len(parts)))
        case Fold(op, domain, body) if not isinstance(domain, Times):
            yield from (body, Fold("max" if op == "sum" else "sum", domain, body))


def slipped(random, node, model):
    """The term with one slip, at a part that is chosen at random."""

    def sites(part, path):
        yield from ((path, new) for new in edits(part, model))
        for n, child in enumerate(children(part)):
            yield from sites(child, (*path, n))

    def put(part, path, new):
        parts = enumerate(children(part))
        return (
            rebuilt(part, [put(c, path[1:], new) if n == path[0] else c for n, c in parts])
            if path
            else new
        )

    return put(node, *random.choice(list(sites(node, ())) or [((), node)]))


def random_step(random, model, kind):
    """One of the graph's own, one carried over from a neighbouring graph, or one with a slip."""
    source, luck = random.choice(KINDS[kind]), random.random()
    believed = neighbour(random, model) if kind == "directed" and luck < 0.15 else model
    if not (options := list(source(random, believed))):
        return None
    sides = random.choice(options)
    if believed != model and any(isinstance(part, Entry) for part in walk(sides)):
        return None  # the neighbour's tables are not this graph's
    if luck > 0.65:
        sides = slipped(random, sides, model)
    stated = free_times(sides) == {"s", "t"} and random.random() < 0.6
    ordered = ((Time("s", random.randrange(2)), Time("t")),) * stated
    name = source.__name__.replace("_", " ") if kind == "directed" else kind
    step = Step(model, *sides, ordered, at_least=source is steps.bounds)
    return GraphCase(f"graphs: {name}", step) if sides[0] != sides[1] else None


def graph_cases(random, kind, models=None):
    """Many steps about each graph in turn, since its table of outcomes is the costly part."""
    models = models or {"directed": directed, "undirected": undirected, "assumed": assumed}[kind]
    while True:
        model = models(random)
        yield from filter(
            None, (random_step(random, model, kind) for _ in range(STEPS_FOR_A_GRAPH))
        )


def written_cases(random):
    """Those that a page can say in one way only. It cannot say that a table varies."""

    def model(random):
        nodes = (replace(node, varying=False, size=None) for node in directed(random).nodes)
        return Graph(tuple(nodes))

    for case in graph_cases(random, "directed", model):
        graph, statement = case.step.graph, random.choice(("declaration", "factorisation"))
        # Only a factorisation shows a time 0, and a second one would state a second model.
        if statement == "declaration" and not graph.first:
            continue
        if statement == "factorisation" and case.construct.endswith("factorisations"):
            continue
        if is_plain(case.step):
            yield replace(case, construct=f"graphs: text with a {statement}", statement=statement)
