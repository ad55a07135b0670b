"""A step about a graph as a page of Markdown, with the statement of its model."""

from random import Random

from .language import (
    LAST,
    NOW,
    Entry,
    Fold,
    Is,
    Letter,
    Numeral,
    Op,
    P,
    Potential,
    Run,
    Time,
    Times,
    mul,
    walk,
)  # fmt: skip
from .steps import factor, joint_of, pieces

UNTIMED = dict(zip("abcdeg", "ABCDFG", strict=True))  # E would be an expectation
RANGE_SIGNS = (r"\le", "<")


def listed(parts):
    return ", ".join(map(latex, parts))


def latex(node):
    match node:
        case Run(name, None):
            return UNTIMED[name]
        case Run(name, start, stop):
            return f"{name}_{{{start}}}" if start == stop else f"{name}_{{{start}:{stop}}}"
        case Letter(_, letter):
            return letter
        case Numeral(_, number):
            return "N" if number < 0 else str(number + 1)
        case Is(time, value):
            return f"{latex(Run(value.name, time, time))} = {latex(value)}"
        case P(events, given):
            return rf"p({listed(events)} \mid {listed(given)})" if given else f"p({listed(events)})"
        case Entry((*given, own)):
            return rf"p({latex(own)} \mid {listed(given)})" if given else f"p({latex(own)})"
        case Potential(label, time, values):
            return rf"\psi_{{{label}}}({listed([*[time] * bool(time), *values])})"
        case Fold(op, Times(letter, start, stop), body):
            return rf"\{op}_{{{letter}={start}}}^{{{stop}}} {latex(body)}"
        case Fold(op, domain, body):
            return rf"\{op}_{{{latex(domain)}}} {latex(body)}"
        case Op("mul", (top, Op("inv", (bottom,)))):
            return rf"\frac{{{latex(top)}}}{{{latex(bottom)}}}"
        case Op("inv", (bottom,)):
            return rf"\frac{{1}}{{{latex(bottom)}}}"
        case Op("log", (body,)):
            return rf"\log {latex(body)}" if isinstance(body, P) else rf"\log [{latex(body)}]"
        case Op("same" | "at most" as op, (one, other)):
            sign = "=" if op == "same" else r"\le"
            return rf"\mathbb{{1}}[{latex(one)} {sign} {latex(other)}]"
        case Op(op, parts):
            return (" + " if op == "add" else r" \, ").join(map(enclosed, parts))
    return str(node)


def enclosed(term):
    """In brackets, where it could reach over what follows."""
    reaches = isinstance(term, Fold) or getattr(term, "op", "") == "add"
    return rf"\left[ {latex(term)} \right]" if reaches else latex(term)


def formula(step):
    stated = "".join(rf", \quad {a.letter} {RANGE_SIGNS[a.offset]} {b}" for a, b in step.ordered)
    match step.left, step.right:
        case P(both, given), Op("mul", (P(one, first), P(other, second))) if (
            both == one + other and given == first == second and not step.at_least
        ) and all(isinstance(event, Run) for event in both + given):
            return (
                rf"{listed(one)} \perp {listed(other)}"
                + rf" \mid {listed(given)}" * bool(given)
                + stated
            )
    sign = r"\ge" if step.at_least else "="
    return f"{latex(step.left)} {sign} {latex(step.right)}{stated}"


def page(step, statement):
    graph, random = step.graph, Random(0)
    drawn = [node for node in graph.nodes if not node.any_law]
    if not drawn:
        model = "Take any joint distribution."
    elif graph.weight:
        model = f"The weight is $${latex(graph.weight)}$$"
    elif statement == "declaration":
        factors = (factor(random, graph, node, NOW) for node in drawn)
        model = f"<!-- hmmproof: model {' '.join(map(latex, factors))} -->"
    else:
        singles, products = pieces(random, graph, LAST, together=False)
        whole = mul(*singles, *(Fold("prod", *product) for product in products))
        model = f"The model is\n\n$${latex(joint_of(graph, LAST))} = {latex(whole)}$$"
    return f"{model}\n\nIt follows that\n\n$${formula(step)}$$\n"


def is_plain(step):
    """Whether its text has one meaning.

    An author may count values from 0 or 1, mean x_{T:t} from right to left and x_{T+1} as a
    prediction, and give a time 0 or a lag's own origin by using it.
    """
    parts = list(walk((step.left, step.right)))
    spans = [(p.start, p.stop) for p in parts if isinstance(p, Run | Times) and p.start]
    times = [p for p in parts if isinstance(p, Time)]
    used = {arrow.source for node in step.graph.nodes for arrow in node.arrows}
    return not (
        any(isinstance(part, Numeral) for part in parts)
        or (any(node.any_law and node.name not in used for node in step.graph.nodes) and used)
        or any(t.offset > 0 if t.letter == "T" else "+" in t.letter for t in times)
        or any(not t.letter and t.offset < step.graph.first for t in times)
        or any(
            a.offset > b.offset if a.letter == b.letter else a.letter == "T" or not b.letter
            for a, b in spans
        )
    )
