"""Steps as typeset rows of HTML: the verdict, the formula, the reason and the evidence."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from ..symbolic.report import (
    Counterexample,
    FileReport,
    Independence,
    ModelReport,
    Place,
    Side,
    Step,
    Verdict,
)
from . import words
from .graph import graph
from .markup import Content, Markup, drawn, plain, tag
from .mathml import typeset

# A sign and a word for each verdict, so that colour is never the only clue.
_SIGNS = {
    Verdict.PROVED: "✓", Verdict.VERIFIED: "✓", Verdict.REFUTED: "✗", Verdict.MALFORMED: "✗",
    Verdict.DEFINITION: "≡", Verdict.UNCHECKED: "?", Verdict.SKIPPED: "–",
}  # fmt: skip
_RELATIONS = words.SIGNS | {"\\gets": "←"}
_SHORT_SIDE = 26  # letters and signs; a longer left side gets a line of its own
_GROUP = r"\{((?:[^{}]|\{[^{}]*\})*)\}"
_SCRIPT = re.compile(rf"_(?:{_GROUP}|(\d+|[^\W_]))|\^(?:{_GROUP}|(?<=\w\^)(\w)(?=_))")
_MATRIX = re.compile(r"((?:\[[^][]*\] ?)+)(.*)")


def chain(file: FileReport, steps: Sequence[Step], unfolded: Sequence[Step] = ()) -> Markup:
    """Steps that continue each other. Those in `unfolded` show why, if they did not pass."""
    first = steps[0]
    length = len(re.sub(r"\\\w+", "x", re.sub(r"[{}_^]", " ", first.left.latex)).split())
    start = _side(first.left)
    if first.left == first.right:  # a formula that could not be split
        opening = tag("span.start", start)
    else:
        opening = tag("span.start" if length > _SHORT_SIDE else "span.left", start)
    rows = (_row(file, s, None if n else opening, s in unfolded) for n, s in enumerate(steps))
    return tag("div.chain", rows)


def gist(step: Step) -> Content:
    """What is wrong with a false step, in a few words."""
    return tag("code", step.fix.summary) if step.fix else _message(step, step.message)


def picture(subject: Independence | ModelReport, description: str) -> Markup:
    svg = graph(subject.variables, subject.edges, description)
    return drawn(svg, tag("small", "(trust the notebook to see the graph)"))


def badge(kind: str, sign: str, word: str) -> Markup:
    return tag(f"b.badge.{kind}", tag("span", sign, aria_hidden="true"), " ", word)


def remark(kind: str, message: str, place: Place | None = None) -> Markup:
    """A warning or an error that is no verdict."""
    return tag(
        f"div.remark.{kind}",
        badge(kind, "!", kind),
        " ",
        tag("span", message),
        tag("div", excerpt(place)) if place else None,
    )


def facts(pairs: Iterable[tuple[Content, Content]]) -> Markup:
    return tag("div.facts", (tag("div", _label(label), tag("span", v)) for label, v in pairs))


def excerpt(place: Place) -> Markup:
    return tag("code.excerpt", place.before.lstrip(), tag("mark", place.text), place.after)


def with_subscripts(text: str) -> Iterator[Content]:
    """Sets the scripts of the tool's own notation. Text that quotes LaTeX stays as it is."""
    done = 0
    for match in _SCRIPT.finditer(text) if "\\" not in text else ():
        script = with_subscripts(next(filter(None, match.groups()), ""))
        yield text[done : match.start()], tag("sub" if match[0][0] == "_" else "sup", script)
        done = match.end()
    yield text[done:]


def _label(name: Content) -> Markup:
    return tag("i.label", name, plain(": "))


def _message(step: Step, text: str) -> Content:
    """Some messages quote the source, in which an underscore has to stay one."""
    return text if step.verdict in (Verdict.MALFORMED, Verdict.UNCHECKED) else with_subscripts(text)


def _side(side: Side) -> Content:
    return typeset(side.latex, side.text) if side.latex else tag("code", side.text)


def _relation(step: Step) -> Markup:
    return tag(
        "span.relation", plain(" "), _RELATIONS.get(step.relation, step.relation), plain(" ")
    )


def _condition(step: Step) -> Content:
    return (" ", tag("span.condition", typeset(step.condition))) if step.condition else None


def _row(file: FileReport, step: Step, opening: Content, unfold: bool) -> Markup:
    doubtful = step.verdict.fails or step.verdict is Verdict.UNCHECKED or step.bug
    reason = step.message if doubtful else "; ".join(step.reasons) or step.message
    heading = _message(step, reason)
    evidence = list(_evidence(file, step, doubtful))
    return tag(
        f"div.step.{step.verdict}" + ".doubtful" * doubtful,
        tag(
            "span.verdict",
            badge(step.verdict, _SIGNS[step.verdict], step.verdict),
            tag("span.expected", " as expected") if step.expected is not None else None,
            tag("span.expected", " in the baseline") if step.in_baseline else None,
        ),
        " ",
        opening,
        tag("span.right", _relation(step), tag("span", _side(step.right), _condition(step)))
        if step.left != step.right
        else None,
        plain(" · "),
        tag("span.line", f"cell {step.cell}, " * bool(step.cell), f"line {step.place.line}"),
        tag(
            "details.why",
            tag("summary", heading),
            facts(evidence),
            open="" if doubtful and unfold else None,
        )
        if evidence
        else tag("div.why", heading),
        (remark("warning", warning.message, warning.place) for warning in step.warnings),
        tag("p.plain"),
    )


def _evidence(file: FileReport, step: Step, doubtful: bool) -> Iterator[tuple[str, Content]]:
    if doubtful:
        yield "source", excerpt(step.place)
    if fix := step.fix:
        sides = [
            typeset(fix.latex, fix.text),
            _side(step.right if fix.side == "left" else step.left),
        ]
        left, right = sides if fix.side == "left" else sides[::-1]
        yield "fix", (tag("code", fix.summary), tag("div.mended", left, _relation(step), right))
    if step.counterexample:
        yield words.example_label(step), _counterexample(step.counterexample, file.first_index)
    for independence in (each for each in step.independences if each.variables):
        text = independence.text if independence.holds else f"it is false that {independence.text}"
        is_said = not independence.holds and independence.text in step.message
        caption = None if is_said else tag("div", with_subscripts(text))
        yield "graph", (caption, picture(independence, text))
    if step.code:
        yield "code", tag("code", step.code)
    for label, text in words.details(step, verbose=True):
        if label not in ("because", "fix"):
            yield label, text if label in ("expected", "help") else with_subscripts(text)


def _matrix(rows: Iterable[tuple[str, Iterable[str]]]) -> Markup:
    """Each row after its heading. Without the style sheet it reads as in the terminal."""
    heads, lines = [], []
    for head, row in rows:
        heads += [tag("span", head, hidden="hidden")] * bool(head)
        cells = ((" " * bool(n), tag("span", entry)) for n, entry in enumerate(row))
        lines.append(tag("span", plain(f"{head}: " * bool(head), "["), cells, plain("] ")))
    return tag("span.table", tag("span.heads", heads) if heads else None, tag("span.matrix", lines))


def _counterexample(example: Counterexample, first_index: int) -> Markup:
    def table(label: str, rows: Iterable[tuple[str, Iterable[str]]], note: str) -> Markup:
        return tag("div", _label(with_subscripts(label)), _matrix(rows), tag("small", note))

    tables = [
        table(each.name, words.rows_of(each, first_index), words.UNLISTED * (not each.complete))
        for each in words.factor_tables(example)
    ]
    values = []
    for label, text in words.other_lines(example, first_index):
        if matrix := _MATRIX.fullmatch(text):
            rows = (("", row.split()) for row in re.findall(r"\[(.*?)\]", matrix[1]))
            tables.append(table(label, rows, matrix[2]))
        else:
            name = _label(with_subscripts(label))
            values.append(tag("div", name, tag("span", with_subscripts(text))))
    return tag("div.counterexample", (tag("div", part) for part in (tables, values) if part))
