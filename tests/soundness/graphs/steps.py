"""Steps that an author would write about a graph. Each function yields pairs of sides.

Most follow from the graph, but nothing relies on that: the oracle decides.
"""

from dataclasses import replace

from .language import (
    FIRST,
    LAST,
    NOW,
    Entry,
    Fold,
    Is,
    Letter,
    Numeral,
    Op,
    P,
    Run,
    Time,
    Times,
    at,
    changed,
    fold,
    log,
    mul,
    over,
    p,
    walk,
)  # fmt: skip

BOUND = Time("u")


def some(random, items, least=0):
    chosen = random.sample(list(items), random.randint(min(least, len(items)), len(items)))
    return [item for item in items if item in chosen]


def letter_of(part):
    return part.letter if isinstance(part, Time) else None


def until(nodes, stop):
    """A variable that has no time is there from the start."""
    return tuple(
        at(n.name, None) if n.first is None else Run(n.name, Time("", n.first), stop) for n in nodes
    )


def between(nodes, start, stop):
    return tuple(Run(node.name, start, stop) for node in nodes)


def parents(graph, node, time):
    """At a fixed time, without those that fall outside the sequence."""
    found = []
    for arrow in node.arrows:
        source = graph.named[arrow.source]
        if source.first is None:
            found.append(at(source.name, None))
        elif time.letter or time.offset - arrow.lag >= source.first:
            last = time - arrow.lag
            found += until([source], last) if arrow.past else [at(source.name, last)]
    return tuple(found)


def factor(random, graph, node, time):
    own, given = at(node.name, None if node.first is None else time), parents(graph, node, time)
    if node.has_one_table and len(given) == len(node.arrows) and random.random() < 0.3:
        return Entry((*given, own))
    return P((own,), given)


def random_event(random, graph, letters=True):
    node = random.choice(graph.nodes)
    if node.first is None:
        time = None
    elif random.random() < 0.5:
        first = Time("", node.first)
        stretches = [(first, NOW), (first, NOW - 1), (first, LAST), (NOW + 1, LAST), (NOW, LAST)]
        rarer = [(first, NOW - 2), (NOW + 2, LAST), (NOW - 1, NOW + 1), (FIRST + 1, LAST - 1)]
        return Run(node.name, *random.choice(stretches * 3 + rarer))
    else:
        near = [NOW, NOW, NOW, NOW + 1, NOW + 1, NOW - 1, NOW - 1]
        time = random.choice([*near * 2, NOW + 2, NOW - 2, FIRST, FIRST + 1, LAST, Time("s")])
    if letters and random.random() < 0.15:
        letter = "ijk"[graph.nodes.index(node) % 3]
        numeral = node.size or graph.nodes.index(node) > 2 or random.random() < 0.3
        return Is(
            time, Numeral(node.name, random.randrange(2)) if numeral else Letter(node.name, letter)
        )
    return at(node.name, time)


def random_events(random, graph, least, most):
    drawn = (random_event(random, graph) for _ in range(random.randint(least, most)))
    return tuple(dict.fromkeys(drawn))


def separations(random, graph):
    """Triples: the first two are independent given the third, or look as if they might be."""
    yield tuple(random_events(random, graph, least, 2 + (not least)) for least in (1, 1, 0))
    position = random.randrange(len(graph.nodes))
    node, earlier = graph.nodes[position], graph.nodes[:position]
    if node.first is None:
        own, before = at(node.name, None), until(some(random, earlier, 1), None)
    else:
        own = at(node.name, NOW)
        before = until(some(random, graph.nodes, 1), NOW - 1) + until(some(random, earlier), NOW)
    if before:
        yield (own,), before, parents(graph, node, NOW)
    if graph.timed:
        crossing = [
            event
            for child in graph.timed
            for ahead in range(1, graph.reach + 1)
            for event in parents(graph, child, NOW + ahead)
            if event.stop is None or event.stop.offset <= 0
        ]
        future = between(some(random, graph.timed, 1), NOW + 1, random.choice((LAST, NOW + 1)))
        yield future, until(some(random, graph.timed, 1), NOW), tuple(dict.fromkeys(crossing))
    known = some(random, graph.nodes)
    if rest := tuple(node for node in graph.nodes if node not in known):
        sides = (random_events(random, replace(graph, nodes=rest), 1, 1) for _ in range(2))
        yield *(without_letters(side) for side in sides), until(known, random.choice((LAST, NOW)))


def without_letters(events):
    return tuple(at(e.value.name, e.time) if isinstance(e, Is) else e for e in events)


def independences(random, graph):
    for one, other, given in separations(random, graph):
        yield P(one, other + given), P(one, given)
        yield P(one + other, given), mul(P(one, given), P(other, given))


def marginalisations(random, graph):
    what, given = random_events(random, graph, 1, 2), random_events(random, graph, 0, 2)
    hidden = summed = random_event(random, graph, letters=False)
    if hidden.start == hidden.stop and random.random() < 0.4:
        summed = Letter(hidden.name, "l")
        hidden = Is(hidden.start, summed)
    left, prior = P(what, given), P((hidden,), given)
    for dropped in given, tuple(some(random, given)):
        likelihood = P(what, (hidden, *dropped))
        total = Fold("sum", summed, mul(likelihood, prior))
        yield left, total
        yield P((hidden,), what + given), over(mul(likelihood, prior), total)
    yield left, Fold("sum", summed, P((*what, hidden), given))
    yield Fold("sum", summed, prior), 1


def rewritten(random, graph, term):
    """One probability in the term becomes something that is equal, or only looks it."""
    old = random.choice([part for part in walk(term) if isinstance(part, P)])
    what, given = old.events, old.given
    options = [P(what, (*given, random_event(random, graph)))]
    options.append(changed(old, lambda x: x + 1 if letter_of(x) == "t" else x))
    if what[1:]:
        cut = random.randrange(1, len(what))
        one, other = what[:cut], what[cut:]
        options += [mul(P(one, other + given), P(other, given))] * 2
        options += [mul(P(other, one + given), P(one, given)), mul(P(one, given), P(other, given))]
    if given:
        cut = random.randrange(len(given))
        kept, moved = given[:cut], given[cut:]
        options += [P(what, kept), over(P(what + moved, kept), P(moved, kept))]
        options.append(over(mul(P(moved, what + kept), P(what, kept)), P(moved, kept)))
    for n, event in enumerate(what):
        if isinstance(event, Run) and event.start != event.stop:
            cut = random.choice((NOW, event.start, event.stop - 1))
            pieces = replace(event, stop=cut), replace(event, start=cut + 1)
            options += [P((*what[:n], *pieces, *what[n + 1 :]), given)] * 2
    new = random.choice(options)
    return changed(term, lambda part: new if part == old else part)


def rewrites(random, graph):
    members = [P(random_events(random, graph, 1, 3), random_events(random, graph, 0, 2))]
    for _ in range(3):
        members.append(rewritten(random, graph, members[-1]))
        yield random.choice(members[:-1]), members[-1]


def recursions(random, graph):
    """Over the states of as many times as the longest lag, with some variables hidden."""
    drawn = [node for node in graph.timed if not node.any_law]
    if not drawn:
        return
    outside = [node for node in graph.nodes if node not in drawn]
    remembered = {arrow.source for node in drawn for arrow in node.arrows if arrow.past}
    hidden = some(random, [node for node in drawn if node.name not in remembered] or drawn, 1)
    seen, back = [node for node in drawn if node not in hidden], graph.reach
    now = random.choice((NOW, NOW, NOW + 1))

    def state(time):
        return between(hidden, time - back + 1, time)

    def factors(time):
        return [factor(random, graph, node, time) for node in drawn]

    def forward(time):
        return P(state(time) + until(seen, time), until(outside, time))

    def best(time):
        path = P(until(hidden, time) + until(seen, time), until(outside, time))
        return fold("max", until(hidden, time - back), path)

    def backward(time):
        recent = until(seen, time) if remembered else between(seen, time - back + 1, time)
        return P(between(seen, time + 1, LAST), state(time) + recent + until(outside, LAST))

    def belief(time):
        return P(state(time), until(seen + outside, time))

    oldest, newest = between(hidden, now - back, now - back), between(hidden, now, now)
    yield forward(now), fold("sum", oldest, mul(forward(now - 1), *factors(now)))
    yield best(now), fold("max", oldest, mul(best(now - 1), *factors(now)))
    updated = fold("sum", oldest, mul(belief(now - 1), *factors(now)))
    yield belief(now), over(updated, fold("sum", state(now), updated))
    if seen:
        yield backward(now - 1), fold("sum", newest, mul(*factors(now), backward(now)))
        likelihood = P(until(seen, LAST), until(outside, LAST))
        yield likelihood, fold("sum", state(now), mul(forward(now), backward(now)))
        smoothed = P(state(now), until(seen + outside, LAST))
        yield smoothed, over(mul(forward(now), backward(now)), likelihood)


def pieces(random, graph, stop, together):
    """The factors of the joint: single ones at the start, then products over time."""
    singles, products = [], {}
    for node in graph.nodes:
        if node.any_law:
            continue
        if node.first is None:
            singles.append(factor(random, graph, node, None))
            continue
        start = node.first
        while len(parents(graph, node, Time("", start))) < len(node.arrows) or (
            together and start <= graph.reach
        ):
            singles.append(factor(random, graph, node, Time("", start)))
            start += 1
        key = (Times("u", Time("", start), stop), together or node.name)
        products.setdefault(key, []).append(factor(random, graph, node, BOUND))
    return singles, [(times, mul(*body)) for (times, _), body in products.items()]


def joint_of(graph, stop):
    inputs = [node for node in graph.nodes if node.any_law]
    return P(until([node for node in graph.nodes if not node.any_law], stop), until(inputs, stop))


def factorisations(random, graph):
    stop = random.choice((LAST, LAST, NOW))
    joint = joint_of(graph, stop)
    if joint.events:
        singles, products = pieces(random, graph, stop, together=random.random() < 0.5)
        whole = mul(*singles, *(Fold("prod", *product) for product in products))
        yield joint, whole
        sums = (Fold("sum", times, log(body)) for times, body in products)
        yield log(joint), Op("add", (*map(log, singles), *sums))
        summed = some(random, joint.events, 1)
        left = tuple(event for event in joint.events if event not in summed)
        yield P(left, joint.given) if left else 1, fold("sum", summed, whole)
    if own := some(random, [node for node in graph.timed if node.first == 1], 1):
        others = some(random, [node for node in graph.nodes if node not in own])
        every, now = Times("u", FIRST, stop), between(own, BOUND, BOUND)
        left, known = P(until(own, stop), until(others, LAST)), until(others, LAST)
        yield left, Fold("prod", every, P(now, until(own, BOUND - 1) + known))
        local = tuple(at(node.name, None if node.first is None else BOUND) for node in others)
        yield left, Fold("prod", every, P(now, local))


def bounds(random, graph):
    """The left is at least the right."""
    what, given = random_events(random, graph, 1, 2), random_events(random, graph, 0, 2)
    extra = random_event(random, graph, letters=False)
    narrower = P((*what, extra), given)
    yield P(what, given), narrower
    yield P(what, given), Fold("max", extra, narrower)
    yield Fold("max", extra, narrower), narrower
    yield P(what, given), P(what, (*given, extra))
    yield narrower, P(what, given)


def later_moves(random, graph):
    """Chapman and Kolmogorov: m-1 moves and then n-1 end at the time m+n-1."""
    if graph.timed:

        def moves(text):
            return p(text.replace("z", name))

        name = random.choice(graph.timed).name
        whole, middle = moves("z_m+n-1=j | z_1=i"), Letter(name, "k")
        for rest in "z_m+n-1=j | z_m=k", "z_n=j | z_1=k", "z_m+n-1=j | z_m=k z_1=i":
            yield whole, Fold("sum", middle, mul(moves("z_m=k | z_1=i"), moves(rest)))
        yield moves("z_m+n-1=j | z_m=i"), moves("z_n=j | z_1=i")


def potentials(random, graph):
    """Of an undirected model: a probability as a sum of its weight."""
    everything = until(graph.nodes, LAST)
    total = fold("sum", everything, graph.weight)
    yield P(everything), over(graph.weight, total)
    summed = [Run("z", FIRST, NOW - 1), Run("z", NOW + 1, LAST)]
    kept = (at("z", NOW),)
    if not graph.timed:
        summed = some(random, everything[1:], 1)
        kept = tuple(event for event in everything if event not in summed)
    yield P(kept), over(fold("sum", summed, graph.weight), total)
    if graph.timed:
        start, links = graph.weight.parts

        def link(time):
            return changed(links.body, lambda x: time + x.offset if letter_of(x) == "u" else x)

        def forward(time):
            earlier = replace(links, domain=replace(links.domain, stop=time))
            return Fold("sum", Run("z", FIRST, time - 1), mul(start, earlier))

        def backward(time):
            later = replace(links, domain=replace(links.domain, start=time + 1))
            return Fold("sum", Run("z", time + 1, LAST), later)

        yield forward(NOW), Fold("sum", at("z", NOW - 1), mul(forward(NOW - 1), link(NOW)))
        yield backward(NOW), Fold("sum", at("z", NOW + 1), mul(link(NOW + 1), backward(NOW + 1)))
        yield P(kept), over(mul(forward(NOW), backward(NOW)), total)
    yield fold("max", everything, P(everything)), over(fold("max", everything, graph.weight), total)


def consequences(random, graph):
    """What follows from one assumption about the chain z or another."""
    i, j, k = (Letter("z", letter) for letter in "ijk")
    yield p("z_t=j"), p("z_1=j")
    yield p("z_t=i"), p("z_t=j")
    yield p("z_1=i"), p("z_1=j")
    yield p("z_t=i z_t+1=j"), p("z_t=j z_t+1=i")
    yield p("z_t=i z_t+1=j"), p("z_1=i z_2=j")
    yield p("z_t+2=j | z_t=i"), p("z_t+2=i | z_t=j")
    yield p("z_t=i | z_t+1=j"), Entry((j, i))
    yield p("z_t=i z_t+1=i"), 0
    yield p("z_t+1=0"), mul(p("z_t=0"), Entry((Numeral("z", 0),) * 2))
    yield Fold("sum", i, Entry((i, j))), 1
    yield Entry((i, j)), Op("same", (i, j))
    yield Entry((Numeral("z", -1),) * 2), 1
    apart = Op("add", (1, mul(-1, Op("same", (i, j)))))
    for kept in Op("at most", (i, j)), Op("at most", (j, i)), apart:
        yield p("z_t+1=j"), Fold("sum", i, mul(kept, p("z_t=i"), Entry((i, j))))
    yield p("z_t+2=i | z_t=i"), Fold("sum", k, mul(Entry((i, k)), Entry((i, k))))
