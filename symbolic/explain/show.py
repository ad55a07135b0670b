"""Terms as plain text, in the author's letters."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from .. import terms as tm
from ..lettering import Lettering
from ..model import Factor, Model, Parent
from ..terms import ALWAYS, Op, Sort, Time

_OPS = {Op.SUM: "Σ", Op.PRODUCT: "Π", Op.MAX: "max", Op.ARGMAX: "argmax", Op.LIST: "list"}
_FONT = re.compile(r"\\(?:math(?:cal|bf|rm|sf|it|bb)|boldsymbol|bm|text)\{([^{}]*)\}")
_OFFSET = re.compile(r"_\{([+-]\d+)\}")  # in the name of a message: its time, plus this
_ACCENTS = {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304"}
_ACCENT = re.compile(rf"\\({'|'.join(_ACCENTS)})\{{(.)\}}")


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Greek commands as Greek letters, with their accents and without their fonts."""

    def greek(match: re.Match[str]) -> str:
        name = match[1].removeprefix("var") or match[1]
        case = "CAPITAL" if name[0].isupper() else "SMALL"
        try:
            return unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMB', 'LAM')}")
        except KeyError:
            return "ℓ" if name == "ell" else match[0]

    text = re.sub(r"\\([A-Za-z]+)", greek, _FONT.sub(r"\1", text))
    return _ACCENT.sub(lambda match: match[2] + _ACCENTS[match[1]], text)


def script(text: str) -> str:
    return "_" + (text if len(text) == 1 else f"{{{text}}}")


def first_time(model: Model, factor: Factor) -> int:
    """The earliest time at which a table applies."""
    early = model.times(factor.child, model.longest_lag + 1)
    return next((t for t in early if model.factor((factor.child, t)) == factor), early.start)


@dataclass(frozen=True)
class Printer:
    model: Model
    lettering: Lettering

    def time(self, time: Time) -> str:
        return plain(self.lettering.write(time)).lstrip("_")

    def variable(self, sort: Sort, time: Time) -> str:
        known = self.model.named.get(sort)
        if not (known.timed if known else time != ALWAYS):
            return plain(sort)
        if indexed := re.fullmatch(r"(.+)_(?:\{([^{}]*)\}|(.))", plain(sort)):
            return indexed[1] + script(f"{indexed[2] or indexed[3]},{self.time(time)}")
        return plain(sort) + script(self.time(time))

    def path(self, path: tm.Path) -> str:
        if path.start == path.stop:
            return self.variable(path.sort, path.start)
        return f"{self.variable(path.sort, path.start)}..{self.variable(path.sort, path.stop)}"

    def size(self, sort: Sort) -> str:
        """What stands for the number of a variable's values."""
        usual = dict(zip(self.model.named, ("NK", "MV"), strict=True)) if self.model.is_hmm else {}
        taken = (self.lettering.length, *self.lettering.sizes.values())
        spare = (letter for letter in usual.get(sort, "") if letter not in taken)
        return plain(self.lettering.sizes.get(sort) or next(spare, f"|{sort}|"))

    def index(self, index: Time | tm.Index | tm.Path) -> str:
        match index:
            case Time():
                return self.time(index)
            case tm.Path():
                return self.path(index)
            case tm.Var(_, name):
                return plain(name).replace("_", "#") if name[0] == "_" else plain(name)
            case tm.Lit(sort, -1):
                return self.size(sort) + "-1" * (not self.lettering.first_index)
            case tm.Lit(sort, number):
                labels = self.lettering.labels.get(sort, ())
                numeral = str(number + self.lettering.first_index)
                return labels[number] if number < len(labels) else numeral
            case tm.At(sort, time):
                return self.variable(sort, time)
            case tm.Chosen(term):
                return self.term(term)
        return "END"

    def events(self, events: tuple[tm.Event, ...]) -> str:
        return ", ".join(
            self.path(e)
            if isinstance(e, tm.Path)
            else f"{self.variable(e.value.sort, e.time)}={self.index(e.value)}"
            for e in events
        )

    def entry(self, entry: tm.Entry) -> str:
        """As the probability that it is, which shows which way round a matrix was read."""
        *values, value = entry.indices
        time = entry.time or self._usual_time(entry)
        if len(values) != len(entry.factor.parents):  # a table over the whole past
            return self.applied(f"P({plain(entry.factor.child)} | ...)", entry.indices)
        pairs = zip(entry.factor.parents, values, strict=True)
        given = tuple(tm.holds_value(self.source(p, time).stop, held) for p, held in pairs)
        return self.term(tm.Prob((tm.holds_value(time, value),), given, entry.version))

    def source(self, parent: Parent, time: Time) -> tm.Path:
        """Where one parent of a variable at `time` stands."""
        variable = self.model.named.get(parent.variable)
        if variable and not variable.timed:
            return tm.one_at(parent.variable, ALWAYS)
        last = time + -parent.lag
        first = Time("", variable.first) if variable and parent.past else last
        return tm.Path(parent.variable, first, last)

    def _usual_time(self, entry: tm.Entry) -> Time:
        """A time at which a table applies."""
        factor, value = entry.factor, entry.indices[-1]
        if (variable := self.model.named.get(factor.child)) and factor != variable.factor:
            return Time("", first_time(self.model, factor))
        if isinstance(value, tm.At):
            return value.time
        return Time(self.lettering.time, int(Parent(factor.child, 1) in factor.parents))

    def applied(self, name: str, arguments: tuple[Time | tm.Index | tm.Path, ...]) -> str:
        dates = [a for a in arguments if isinstance(a, Time)]
        if dates and _OFFSET.search(name):
            date = dates.pop(0)
            name = _OFFSET.sub(lambda offset: script(self.time(date + int(offset[1]))), name)
        times = ",".join(map(self.time, dates))
        rest = ",".join(self.index(a) for a in arguments if not isinstance(a, Time))
        name = re.sub(r" ?\\to\b ?", "→", name).replace(" ", "-")
        return plain(name) + (script(times) if times else "") + f"({rest})" * bool(rest)

    def factor(self, term: tm.Term) -> str:
        loose = isinstance(term, tm.Add | tm.Mul | tm.Fold | tm.Log | tm.When)
        return f"({self.term(term)})" if loose else self.term(term)

    def term(self, term: tm.Term) -> str:
        match term:
            case tm.Const(value, places):
                return (
                    f"{float(value):.{places}f}"
                    if places and places < 16 and abs(value) < 10**9
                    else str(value)
                )
            case tm.Size(sort):
                return self.size(sort)
            case tm.Count(time):
                return self.time(time + (1 - self.lettering.origin))
            case tm.Prob(events, given, version):
                bar = f" | {self.events(given)}" if given else ""
                return f"P{chr(39) * (version > 1)}({self.events(events)}{bar})"
            case tm.Entry():
                return self.entry(term)
            case tm.Same(left, right):
                return f"[{self.index(left)}={self.index(right)}]"
            case tm.NotAbove(left, right):
                return f"[{self.index(left)}≤{self.index(right)}]"
            case tm.Add(terms):
                return " + ".join(
                    self.factor(t) if isinstance(t, tm.Fold) else self.term(t) for t in terms
                ).replace("+ -1 ", "- ")
            case tm.Mul(factors):
                below = [
                    f.base for f in factors if isinstance(f, tm.Pow) and f.exponent == tm.MINUS_ONE
                ]
                above = [f for f in factors if not (isinstance(f, tm.Pow) and f.base in below)]
                top = " ".join(map(self.factor, above)) or "1"
                return f"{top} / {self.factor(tm.times(*below))}" if below else top
            case tm.Pow(base, exponent):
                return f"{self.factor(base)}^{self.factor(exponent)}"
            case tm.Largest(terms):
                return f"max({', '.join(map(self.term, terms))})"
            case tm.Log(body):
                return f"log {self.factor(body)}"
            case tm.Exp(body):
                return f"exp({self.term(body)})"
            case tm.Fold(op, domain, body):
                inside = self.factor(body) if isinstance(body, tm.Add) else self.term(body)
                return f"{_OPS[op]}{script(self.domain(domain))} {inside}"
            case tm.Derivative(body, entry):
                return f"∂{self.factor(body)}/∂{self.term(entry)}"
            case tm.When(time, base, then, otherwise):
                when = f"{self.time(time)}={self.time(base)}"
                return f"{self.term(then)} at {when}, else {self.term(otherwise)}"
            case tm.With(time, value, body):
                return f"{self.term(body)} at {self.variable(value.sort, time)}={self.index(value)}"
            case tm.Apply(definition, arguments):
                return self.applied(definition.name, arguments)
            case tm.Use(tm.Name(name), _, _, slots) if slots:
                return f"{plain(name.rpartition('(')[0])}({', '.join(map(self.slot, slots))})"
            case tm.Opaque(name, arguments) | tm.Use(tm.Name(name), arguments):
                return self.applied(name, arguments)
            case tm.Law(name, events, given):
                bar = f" | {self.events(given)}" if given else ""
                return plain(name) + f"({self.events(events)}{bar})" * bool(events)
            case tm.Pi():
                return "π"
            case tm.Factorial(body):
                return f"{self.factor(body)}!"
            case tm.Determinant(matrix):
                return f"det({self.term(matrix)})"
            case tm.Inverse(matrix, row, column):
                return f"inverse({self.term(matrix)})({self.index(row)},{self.index(column)})"
            case tm.Density(family, body):
                unknowns = dict.fromkeys(p.name for p in tm.walk(body) if isinstance(p, tm.Opaque))
                return f"{family}({', '.join(map(plain, unknowns))})"
            case tm.Redrawn(body):
                return f"{self.factor(body)} with other parameters"
            case tm.Optimum(op, over, body):
                return f"{_OPS[op]}{script(','.join(map(self.slot, over)))} {self.factor(body)}"
            case tm.Constant():
                return "const"

    def slot(self, slot: int | tm.Term) -> str:
        return "θ" + "'" * (slot > 1) if isinstance(slot, int) else self.term(slot)

    def domain(self, domain: tm.Domain) -> str:
        if isinstance(domain, tm.Sequences):
            return "sequences"
        if isinstance(domain, tm.Times):
            name, start, stop = map(self.time, (Time(domain.name), domain.start, domain.stop))
            return f"{name}={start}..{stop}"
        return self.index(domain)
