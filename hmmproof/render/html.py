"""A report as HTML: a page of its own that needs no network, or the output of a notebook's cell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files

from ..checking import FAILED, PASSED, UNDECIDED, UNREADABLE, Report
from ..symbolic.report import FileReport, Step, Verdict
from . import rows, words
from .graph import graph
from .markup import Content, Markup, source, tag

_SHORT_REPORT = 25  # steps; in a longer output the failures would be hard to find
_OUTCOMES = {
    PASSED: (Verdict.PROVED, "✓", "passed"),
    FAILED: (Verdict.REFUTED, "✗", "failed"),
    UNREADABLE: (Verdict.REFUTED, "✗", "unreadable"),
    UNDECIDED: (Verdict.UNCHECKED, "?", "undecided"),
}
_AS_MARKED = (Verdict.SKIPPED, "✓", "as marked")  # a green "passed" would bless a false step
_PREAMBLE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
"""


def as_html(report: Report) -> str:
    title = tag("title", f"hmmproof: {words.summary(report)}")
    page = tag("main", tag("h1", "Checked derivations"), _failures_first(report))
    return f"{_PREAMBLE}{source(title)}\n<body>{embedded(page)}</body>\n</html>"


def as_output(report: Report) -> str:
    """For a notebook. A short report keeps the order in which it was written."""
    if len(report.files) != 1 or len(report.steps) > _SHORT_REPORT:
        return embedded(_failures_first(report))
    (file,) = report.files
    return embedded(
        _chains(file, file.steps, unfold=True),
        _faults(file),
        _outcome(report),
        _models(file),
        _notation(file),
    )


def embedded(*content: Content) -> str:
    """With the style sheet, and classes that keep MathJax from typesetting a `$` in the text."""
    return source(tag("div.hmmproof.mathjax_ignore.tex2jax_ignore", _style(), content))


@cache
def _style() -> Markup:
    sheet = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    return tag("style", Markup(" ".join(sheet.split())))


def _failures_first(report: Report) -> Iterator[Content]:
    yield _outcome(report)
    findings = [
        *(fault for file in report.files for fault in _faults(file)),
        *_steps_alone(report, failed=True),
        *_steps_alone(report, failed=False),
    ]
    if findings:
        yield tag("section", tag("h2", "Needs attention"), findings)
    for file in (file for file in report.files if file.steps):
        skipped = [step for step in file.steps if step.verdict is Verdict.SKIPPED]
        others = [step for step in file.steps if step.verdict is not Verdict.SKIPPED]
        yield tag(
            "section",
            tag("h2", file.path),
            _models(file),
            _notation(file),
            _chains(file, others, unfold=False),
            _folded(f"{len(skipped)} skipped", _chains(file, skipped, unfold=False))
            if skipped
            else None,
        )


def _steps_alone(report: Report, *, failed: bool) -> Iterator[Content]:
    for file in report.files:
        for step in file.steps:
            if words.needs_attention(step) and step.failed == failed:
                location = words.location(file, step.cell, step.place)
                yield tag("div.location", location), rows.chain(file, [step])


def _faults(file: FileReport) -> Iterator[Content]:
    if file.error:
        yield rows.remark("error", f"{file.path}: {file.error}")
    for problem in file.problems:
        where = words.location(file, problem.cell, problem.place) if problem.place else file.path
        yield rows.remark("error", f"{where}: {problem.message}", problem.place)


def _chains(file: FileReport, steps: Iterable[Step], *, unfold: bool) -> list[Markup]:
    chains: list[list[Step]] = []
    for step in steps:
        # The step before may be hidden, or stand in an earlier cell.
        if step.continues and chains and chains[-1][-1].right.text == step.left.text:
            chains[-1].append(step)
        else:
            chains.append([step])
    return [rows.chain(file, chain, unfold=unfold) for chain in chains]


def _outcome(report: Report) -> Content:
    if report.ok and not report.has_claims:
        return None  # a cell of definitions has nothing to sum up
    summary = words.summary(report).removesuffix(" in 1 file")
    outcome = _AS_MARKED if report.ok and report.failures else _OUTCOMES[report.exit_code]
    return tag("div.outcome", rows.badge(*outcome), tag("span", summary))


def _models(file: FileReport) -> Iterator[Markup]:
    """Everyone knows a plain HMM's graph, so that one starts folded."""
    for model, known in words.models(file):
        heading = rows.with_subscripts(model.factorisation), f" ({known})" * bool(known)
        facts: list[tuple[str, Content]] = [
            (label, rows.with_subscripts(text)) for label, text in words.model_details(model)
        ]
        if model.variables:
            facts.append(("graph", graph(model.variables, model.edges, model.factorisation)))
        if facts:
            unfold = model.kind != "hmm" or bool(model.assumptions)
            yield _folded(("model: ", heading), rows.facts(facts), unfold=unfold)
        else:
            yield tag("div.folded", heading)


def _notation(file: FileReport) -> Content:
    meanings = (
        (rows.with_subscripts(name), rows.with_subscripts(meaning))
        for name, meaning in file.notation.items()
    )
    return _folded("notation, as it was read", rows.facts(meanings)) if file.notation else None


def _folded(summary: Content, content: Content, *, unfold: bool = False) -> Markup:
    return tag("details.folded", tag("summary", summary), content, open="" if unfold else None)
