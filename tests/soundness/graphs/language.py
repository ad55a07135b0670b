"""The terms of steps about any graph. A variable with no time has the time None."""

import re
from dataclasses import dataclass, is_dataclass


@dataclass(frozen=True)
class Time:
    letter: str  # "" for a fixed time, "T" for the length, or a sum such as "m+n"
    offset: int = 0

    def __add__(self, steps):
        return Time(self.letter, self.offset + steps)

    def __sub__(self, steps):
        return self + -steps

    def __str__(self):
        return (
            f"{self.letter}{self.offset:+}".removesuffix("+0") if self.letter else f"{self.offset}"
        )


@dataclass(frozen=True)
class Run:
    """A variable at some times: an event, the domain of a sum, or at one time a value."""

    name: str
    start: Time | None
    stop: Time | None


@dataclass(frozen=True)
class Letter:
    name: str  # of the variable whose values it runs over
    letter: str


@dataclass(frozen=True)
class Numeral:
    name: str
    number: int


@dataclass(frozen=True)
class Is:
    time: Time | None
    value: Letter | Numeral


@dataclass(frozen=True)
class Times:
    letter: str
    start: Time
    stop: Time


@dataclass(frozen=True)
class P:
    events: tuple
    given: tuple = ()


@dataclass(frozen=True)
class Entry:
    """Of the table that a variable has wherever all its parents exist. The child comes last."""

    values: tuple


@dataclass(frozen=True)
class Potential:
    label: str
    time: Time | None
    values: tuple


@dataclass(frozen=True)
class Fold:
    op: str  # "sum", "max" or "prod"
    domain: Run | Letter | Times
    body: object


@dataclass(frozen=True)
class Op:
    op: str  # "mul", "add", "inv" or "log"; or of two values, "same" or "at most"
    parts: tuple


@dataclass(frozen=True)
class Step:
    graph: object
    left: object
    right: object
    ordered: tuple = ()
    at_least: bool = False


FIRST, NOW, LAST = Time("", 1), Time("t"), Time("T")


def at(name, time):
    return Run(name, time, time)


def mul(*factors):
    return factors[0] if len(factors) == 1 else Op("mul", factors)


def over(top, bottom):
    return mul(top, Op("inv", (bottom,)))


def log(term):
    return Op("log", (term,))


def fold(op, domains, body):
    for domain in reversed(domains):
        body = Fold(op, domain, body)
    return body


def time(text):
    letter, offset = re.fullmatch(r"(m\+n|[a-zA-Z]?)(.*)", text).groups()
    return Time(letter, int(offset or 0))


def events(text):
    """From `z_t=i x_1:t-1 c=0`."""
    found = []
    for word in text.split():
        name, span, value = re.fullmatch(r"(\w)(?:_([^=]+))?(?:=(\w))?", word).groups()
        times = [time(end) for end in span.split(":")] if span else [None]
        if value:
            held = Numeral(name, int(value)) if value.isdigit() else Letter(name, value)
            found.append(Is(times[0], held))
        else:
            found.append(Run(name, times[0], times[-1]))
    return tuple(found)


def p(text):
    return P(*map(events, text.split("|")))


def children(node):
    if is_dataclass(node) and not isinstance(node, Time):
        return tuple(vars(node).values())
    return node if isinstance(node, tuple) else ()


def rebuilt(node, parts):
    return tuple(parts) if isinstance(node, tuple) else type(node)(*parts)


def walk(node):
    yield node
    for child in children(node):
        yield from walk(child)


def changed(node, change):
    """From the leaves up."""
    parts = [changed(child, change) for child in children(node)]
    return change(rebuilt(node, parts) if parts else node)


def free_times(node):
    if isinstance(node, Time):
        return set(node.letter.split("+")) - {"", "T"}
    inner = set().union(*map(free_times, children(node)))
    if isinstance(node, Fold) and isinstance(node.domain, Times):
        return free_times(node.domain) | (inner - {node.domain.letter})
    return inner
