"""Typed terms: what a formula says, free of LaTeX and of the author's letters.

Times run from 1 to T, and values count from 0. A term is read against one value of each of the
model's variables, which is as free as any other unless a `Path` binds it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from fractions import Fraction
from operator import is_
from typing import Any, TypeVar, dataclass_transform

from .limits import TooLarge
from .model import Factor, Model

LENGTH = "#"  # the time variable that stands for T
Sort = str  # what an index runs over: the values of the variable with this name, or TIME
TIME: Sort = "(time)"


_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True)
def _composite(kind: type[_Class]) -> type[_Class]:
    """A frozen dataclass that keeps its hash, since terms are the keys of every cache."""
    made: Any = dataclass(frozen=True)(kind)
    fresh_hash = made.__hash__
    made.__hash__ = lambda self: _kept(self, "_hash", fresh_hash)
    result: type[_Class] = made
    return result


def _kept(node: Any, key: str, compute: Callable[[Any], _Class]) -> _Class:
    found: _Class | None = node.__dict__.get(key)
    if found is None:
        found = node.__dict__[key] = compute(node)
    return found


@dataclass(frozen=True, order=True)
class Time:
    """A variable plus a constant. The variable is "" for a fixed time."""

    var: str
    offset: int = 0
    lag: str = ""  # a second variable, as in t+h
    sign: int = 1  # of the lag

    def __add__(self, steps: int) -> Time:
        return Time(self.var, self.offset + steps, self.lag, self.sign)


FIRST, LAST = Time("", 1), Time(LENGTH)
ALWAYS = Time("", 0)  # where a variable stands that has no time


@dataclass(frozen=True)
class Var:
    sort: Sort
    name: str


@dataclass(frozen=True)
class Lit:
    """A particular value; -1 is the last."""

    sort: Sort
    number: int


@dataclass(frozen=True)
class At:
    """What a variable holds at a time."""

    sort: Sort
    time: Time


@dataclass(frozen=True)
class End:
    """The value that a chain takes when it stops."""

    sort: Sort


@_composite
class Chosen:
    """The value that an argmax picks."""

    term: Term
    sort: Sort


Index = Var | Lit | At | End | Chosen


@_composite
class Path:
    """A variable at times start..stop; empty when stop is start - 1."""

    sort: Sort
    start: Time
    stop: Time


@_composite
class Is:
    """The event that a variable at a time has a value."""

    time: Time
    value: Index


Event = Path | Is


@_composite
class Times:
    """A bound time, running over start..stop; empty when stop is start - 1."""

    name: str
    start: Time
    stop: Time


@dataclass(frozen=True)
class Const:
    value: Fraction
    places: int | None = None  # how many decimals were written


@dataclass(frozen=True)
class Size:
    """The number of a variable's values."""

    sort: Sort


@dataclass(frozen=True)
class Count:
    """A time used as a number."""

    time: Time


@_composite
class Prob:
    events: tuple[Event, ...]
    given: tuple[Event, ...] = ()
    version: int = 0  # which parameter set, where a step has several


@_composite
class Entry:
    """Of one of the model's tables. The indices are the parents', and then the child's."""

    factor: Factor
    indices: tuple[Index, ...]
    time: Time | None = None  # the child's, where the table varies
    version: int = 0


@_composite
class Same:
    """1 where two indices are equal, else 0."""

    left: Index
    right: Index


@_composite
class NotAbove:
    """1 where the first index is at most the second, else 0."""

    left: Index
    right: Index


@_composite
class Add:
    terms: tuple[Term, ...]


@_composite
class Mul:
    factors: tuple[Term, ...]


@_composite
class Largest:
    terms: tuple[Term, ...]


@_composite
class Pow:
    base: Term
    exponent: Term


@_composite
class Log:
    body: Term


@_composite
class Exp:
    body: Term


class Op(Enum):
    SUM = "sum"
    PRODUCT = "prod"
    MAX = "max"
    ARGMAX = "argmax"


@dataclass(frozen=True)
class Sequences:
    """Several observed sequences of one length. The body is read against each in turn."""


Domain = Var | Times | Path | Sequences


@_composite
class Fold:
    op: Op
    domain: Domain
    body: Term


@_composite
class Derivative:
    """With respect to one entry of a table, the others held fixed."""

    body: Term
    entry: Entry | Use


@_composite
class When:
    """`then` where the two times coincide, else `otherwise`: the two clauses of a recursion."""

    time: Time
    base: Time
    then: Term
    otherwise: Term


@_composite
class With:
    """The body, read with a variable at one time set to a value."""

    time: Time
    value: Index
    body: Term


@_composite
class Opaque:
    """An arbitrary function of its arguments."""

    name: str
    arguments: tuple[Time | Index | Path, ...] = ()
    positive: bool = False


@dataclass(frozen=True)
class Name:
    """A symbol of the author's, with the sorts of its arguments. Times come first."""

    key: str
    sorts: tuple[Sort, ...] = ()
    letter: str = ""  # the key without its accents and labels
    mark: str = ""  # an accent, or a tag such as "new", that tells it from the plain letter


@_composite
class Use:
    """A name that has not yet been given its meaning. No engine ever sees one."""

    name: Name
    arguments: tuple[Time | Index | Path, ...] = ()
    date: Time | None = None  # the time that its arguments bring along, as z_n does in α(z_n)


@dataclass(eq=False)
class Definition:
    """A named function. Its body has no free variable but its parameters.

    A document may use a name before it defines it, or inside its own definition. So `body` may be
    assigned after construction, once, before any engine sees it.
    """

    name: str
    parameters: tuple[Var, ...]
    body: Term = field(repr=False)


@_composite
class Apply:
    definition: Definition
    arguments: tuple[Time | Index, ...]


Term = (
    Const | Size | Count | Prob | Entry | Same | Add | Mul | Pow | Log | Exp | Fold | Derivative
) | (NotAbove | Largest | When | With | Apply | Opaque | Use)

ZERO, ONE, MINUS_ONE = (Const(Fraction(n)) for n in (0, 1, -1))


@_composite
class Claim:
    """`left` equals `right` wherever both exist and each pair in `ordered` is in order."""

    left: Term
    right: Term
    model: Model
    ordered: tuple[tuple[Time, Time], ...] = ()
    at_least: bool = False  # it says only that left ≥ right

    def earliest(self, name: str) -> int:
        """A free time runs from here to T. Only a stated range starts it before the sequence."""
        stated = (a.offset for a, b in self.ordered if not (a.var or a.lag) and b == Time(name))
        return max(0, min([self.model.first, *stated]))


def times(*factors: Term) -> Term:
    flat = [f for t in factors for f in (t.factors if isinstance(t, Mul) else (t,)) if f != ONE]
    return flat[0] if len(flat) == 1 else Mul(tuple(flat)) if flat else ONE


def inverse(term: Term) -> Term:
    return Pow(term, MINUS_ONE)


def minus(left: Term, right: Term) -> Term:
    return Add((left, times(MINUS_ONE, right)))


def one_at(sort: Sort, time: Time) -> Path:
    return Path(sort, time, time)


def extent(event: Event) -> Path:
    """The variables that an event is about."""
    return event if isinstance(event, Path) else one_at(event.value.sort, event.time)


def holds_value(time: Time, value: Index) -> Event:
    return one_at(value.sort, time) if value == At(value.sort, time) else Is(time, value)


Node = TypeVar("Node")
_LEAVES = (Time, Var, str, int, Definition, Const, Lit, Factor, Model, Name)


def children(node: Any) -> tuple[Any, ...]:
    """The parts of a term, a claim or a tuple of them. A definition's body is not a part."""
    if isinstance(node, tuple):
        return node
    if isinstance(node, _LEAVES):
        return ()
    return tuple([getattr(node, name) for name in getattr(node, "__match_args__", ())])


def map_children(node: Node, change: Callable[[Any], Any]) -> Node:
    parts = children(node)
    if not parts:
        return node
    changed = tuple(map(change, parts))
    if all(map(is_, changed, parts)):
        return node
    rebuilt: Any = changed if isinstance(node, tuple) else type(node)(*changed)
    result: Node = rebuilt
    return result


def walk(node: Any, *, unfold: bool = False) -> Iterator[Any]:
    """Every part of `node`; with `unfold`, also of each definition that it uses."""
    parts = _parts(node)
    if unfold:
        parts, seen = list(parts), set()
        for part in parts:  # it grows as definitions are found
            if type(part) is Definition and part not in seen:
                seen.add(part)
                parts += _parts(part.body)
    return iter(parts)


def _parts(node: Any) -> list[Any]:
    if isinstance(node, _LEAVES):
        return [node]
    return _kept(node, "_parts", _listed) if hasattr(node, "__match_args__") else _listed(node)


def _listed(node: Any) -> list[Any]:
    parts = [node]
    for child in children(node):
        parts += _parts(child)
    return parts


def transform(
    node: Node,
    change: Callable[[Any], Any],
    instead: dict[Definition, Definition] | None = None,
) -> Node:
    """Rebuild a term from its leaves up, and with it a copy of each definition that it uses."""
    copies = dict(instead or {})

    def visit(part: Any) -> Any:
        if not isinstance(part, Definition):
            return change(map_children(part, visit))
        if part not in copies:
            copies[part] = replace(part)
            copies[part].body = visit(part.body)
            if copies[part].body is part.body:
                copies[part] = part
        return copies[part]

    result: Node = visit(node)
    return result


def redefined(node: Node, bodies: dict[Definition, Term]) -> Node:
    """With other meanings for some names, also where other definitions use them."""
    instead = {old: replace(old, body=body) for old, body in bodies.items()}
    return transform(node, lambda part: part, instead)


def uses(node: Any, *kinds: type) -> bool:
    return any(isinstance(part, kinds) for part in walk(node, unfold=True))


def is_numeric(term: Term) -> bool:
    """Whether a term is plain arithmetic."""
    kinds = (Const, Add, Mul, Pow, Log, Exp, Largest, tuple)
    return all(isinstance(part, kinds) for part in walk(term))


def bound_by(domain: Domain) -> Var | None:
    if isinstance(domain, Times):
        return Var(TIME, domain.name)
    return domain if isinstance(domain, Var) else None


def free_variables(node: Any) -> frozenset[Var]:
    return _kept(node, "_free", _free_in) if hasattr(node, "__match_args__") else _free_in(node)


def _free_in(node: Any) -> frozenset[Var]:
    match node:
        case Var():
            return frozenset([node])
        case Time(var, _, lag):
            return frozenset(Var(TIME, name) for name in (var, lag) if name not in ("", LENGTH))
        case Fold(_, domain, body):
            limits = frozenset() if isinstance(domain, Var) else free_variables(domain)
            return limits | (free_variables(body) - {bound_by(domain)})
    return frozenset().union(*map(free_variables, children(node)))


def free_times(node: Any) -> list[str]:
    return sorted(v.name for v in free_variables(node) if v.sort == TIME)


def overshoot(node: Any) -> int:
    """How far past T the latest time lies that is written in `node`."""
    return max([0, *(p.offset for p in walk(node) if isinstance(p, Time) and p.var == LENGTH)])


def substitute(node: Node, values: dict[Var, Time | Index]) -> Node:
    """Replace free variables, renaming bound ones that would capture a replacement.

    A `Path` binder cannot be renamed, so callers pass an `At` only where none encloses it.
    """

    def change(part: Any) -> Any:
        match part:
            case Var():
                return values.get(part, part)
            case Time():
                return _moved(part, values)
            case Fold(op, domain, body) if old := bound_by(domain):
                inner = {var: value for var, value in values.items() if var != old}
                name = old.name
                if old in (arriving := free_variables(tuple(inner.values()))):
                    name = fresh(old, arriving | free_variables(body)).name
                    inner[old] = as_argument(Var(old.sort, name))
                limits = change(domain) if isinstance(domain, Times) else domain
                return Fold(op, replace(limits, name=name), substitute(body, inner))
        return map_children(part, change)

    result: Node = change(node)
    return result


def _moved(time: Time, values: dict[Var, Time | Index]) -> Time:
    base, lag = (values.get(Var(TIME, name), Time(name)) for name in (time.var, time.lag))
    assert isinstance(base, Time) and isinstance(lag, Time)
    offset = time.offset + time.sign * lag.offset
    if not lag.var:
        return base + offset
    if base.lag or lag.lag:
        raise TooLarge("a time adds up more than two letters")
    if not base.var and time.sign > 0:
        return Time(lag.var, base.offset + offset)
    return Time(base.var, base.offset + offset, lag.var, time.sign)


def fresh(var: Var, taken: frozenset[Var]) -> Var:
    while var in taken:
        var = Var(var.sort, var.name + "'")
    return var


def as_argument(var: Var) -> Time | Var:
    return Time(var.name) if var.sort == TIME else var


def unfolded(term: Term) -> Term:
    """The meaning of a name that stands for a probability or an entry; any other term as it is."""
    if isinstance(term, Apply) and isinstance(term.definition.body, Prob | Entry):
        values = dict(zip(term.definition.parameters, term.arguments, strict=True))
        return substitute(term.definition.body, values)
    return term


def replaced(node: Node, parts: dict[Any, Any]) -> Node:
    """With some parts exchanged for others, outside of definitions and blind to binders."""
    result: Node = parts.get(node) or map_children(node, lambda part: replaced(part, parts))
    return result


def with_values_put_in(node: Node) -> Node:
    """Writes `z_t = v` for each `z_t` under a `With`. For display: it overlooks z_t in a range."""
    part: Any = map_children(node, with_values_put_in)
    if isinstance(part, With):
        sort, time, value = part.value.sort, part.time, part.value
        part = replaced(
            part.body, {one_at(sort, time): holds_value(time, value), At(sort, time): value}
        )
    result: Node = part
    return result


def at_time(node: Node, name: str, time: Time) -> Node:
    return substitute(node, {Var(TIME, name): time})
