"""Steps as typeset rows of HTML: the verdict, the formula, the reason and the evidence."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from ..symbolic.report import Counterexample, FactorTable, FileReport, Place, Side, Step, Verdict
from . import words
from .graph import graph
from .markup import Content, Markup, tag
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


def chain(file: FileReport, steps: Sequence[Step], *, unfold: bool = True) -> Markup:
    """Steps that continue each other. `unfold` opens the evidence of those that did not pass."""
    first, *rest = steps
    length = len(re.sub(r"\\\w+", "x", re.sub(r"[{}_^]", " ", first.left.latex)).split())
    start = _side(first.left)
    if first.left == first.right:  # a formula that could not be split
        opening = tag("div.start", start)
    else:
        opening = tag("div.start" if length > _SHORT_SIDE else "div.left", start)
    rows = [_row(file, first, opening, unfold), *(_row(file, s, None, unfold) for s in rest)]
    return tag("div.chain", rows)


def badge(kind: str, sign: str, word: str) -> Markup:
    return tag(f"span.badge.{kind}", tag("span", sign, aria_hidden="true"), " ", word)


def remark(kind: str, message: str, place: Place | None = None) -> Markup:
    """A warning or an error that is no verdict."""
    return tag(
        f"div.remark.{kind}",
        badge(kind, "!", kind),
        tag("span", message),
        _excerpt(place) if place else None,
    )


def facts(pairs: Iterable[tuple[Content, Content]]) -> Markup:
    return tag("div.facts", ((tag("span.label", label), tag("div", v)) for label, v in pairs))


def with_subscripts(text: str) -> Iterator[Content]:
    """Sets the scripts of the tool's own notation. Text that quotes LaTeX stays as it is."""
    done = 0
    for match in _SCRIPT.finditer(text) if "\\" not in text else ():
        script = with_subscripts(next(filter(None, match.groups()), ""))
        yield text[done : match.start()], tag("sub" if match[0][0] == "_" else "sup", script)
        done = match.end()
    yield text[done:]


def _side(side: Side) -> Content:
    return typeset(side.latex) if side.latex else tag("code", side.text)


def _relation(step: Step) -> Markup:
    return tag("span.relation", _RELATIONS.get(step.relation, step.relation))


def _condition(step: Step) -> Content:
    return tag("span.condition", typeset(step.condition)) if step.condition else None


def _row(file: FileReport, step: Step, opening: Content, unfold: bool) -> Markup:
    doubtful = step.verdict.fails or words.needs_attention(step)
    reason = step.message if doubtful else "; ".join(step.reasons) or step.message
    # These messages quote the source, in which an underscore has to stay one.
    quoting = step.verdict in (Verdict.MALFORMED, Verdict.UNCHECKED)
    heading = reason if quoting else with_subscripts(reason)
    evidence = list(_evidence(file, step, doubtful))
    return tag(
        f"div.step.{step.verdict}" + ".doubtful" * doubtful,
        tag(
            "div.verdict",
            badge(step.verdict, _SIGNS[step.verdict], step.verdict),
            tag("span.expected", "as expected") if step.expected is not None else None,
        ),
        opening,
        tag("div.right", _relation(step), tag("div", _side(step.right), _condition(step)))
        if step.left != step.right
        else None,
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
    )


def _evidence(file: FileReport, step: Step, doubtful: bool) -> Iterator[tuple[str, Content]]:
    if doubtful:
        yield "source", _excerpt(step.place)
    if fix := step.fix:
        sides = [typeset(fix.latex), _side(step.right if fix.side == "left" else step.left)]
        left, right = sides if fix.side == "left" else sides[::-1]
        yield "fix", (tag("code", fix.summary), tag("div.mended", left, _relation(step), right))
    if step.counterexample:
        yield words.example_label(step), _counterexample(step.counterexample, file.first_index)
    for independence in (each for each in step.independences if each.variables):
        text = independence.text if independence.holds else f"it is false that {independence.text}"
        is_said = not independence.holds and independence.text in step.message
        caption = None if is_said else tag("div", with_subscripts(text))
        yield "graph", (caption, graph(independence.variables, independence.edges, text))
    if step.code:
        yield "code", tag("code", step.code)
    for label, text in words.details(step, verbose=True):
        if label not in ("because", "fix"):
            yield label, text if label in ("expected", "help") else with_subscripts(text)


def _excerpt(place: Place) -> Markup:
    return tag("code.excerpt", place.before.lstrip(), tag("mark", place.text), place.after)


def _factor_table(table: FactorTable, first_index: int) -> Markup:
    rows = list(words.rows_of(table, first_index))
    return tag(
        "div",
        tag("span.label", with_subscripts(table.name)),
        tag("span.heads", (tag("span", head) for head, _ in rows)) if table.parents else None,
        tag("span.matrix", (tag("span", (tag("span", x) for x in row)) for _, row in rows)),
        None if table.complete else tag("small", words.UNLISTED),
    )


def _counterexample(example: Counterexample, first_index: int) -> Markup:
    tables = [_factor_table(table, first_index) for table in words.factor_tables(example)]
    values = []
    for label, text in words.other_lines(example, first_index):
        name = tag("span.label", with_subscripts(label))
        if matrix := _MATRIX.fullmatch(text):
            rows = re.findall(r"\[(.*?)\]", matrix[1])
            cells = (tag("span", (tag("span", entry) for entry in row.split())) for row in rows)
            tables.append(tag("div", name, tag("span.matrix", cells), tag("small", matrix[2])))
        else:
            values.append(tag("div", name, tag("span", with_subscripts(text))))
    return tag("div.counterexample", (tag("div", part) for part in (tables, values) if part))
