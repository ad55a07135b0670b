"""A report as HTML: a page of its own that needs no network, or the output of a notebook's cell."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from itertools import groupby

from ..outcome import FAILED, PASSED, UNDECIDED, UNREADABLE, Outcome
from ..symbolic.report import FileReport, Step, Verdict
from . import rows, words
from .entries import Group, Rank, cause, entries, findings, places
from .markup import Content, Markup, source, tag

_SHORT_REPORT = 25  # steps; in a longer output the failures would be hard to find
_OUTCOMES = {
    PASSED: (Verdict.PROVED, "✓", "passed"),
    FAILED: (Verdict.REFUTED, "✗", "failed"),
    UNREADABLE: (Verdict.REFUTED, "✗", "unreadable"),
    UNDECIDED: (Verdict.UNCHECKED, "?", "undecided"),
}
_AS_EXPECTED = (Verdict.SKIPPED, "✓", "as expected")  # a green "passed" would bless a false step
_TITLES = {
    Rank.FALSE: "False steps",
    Rank.ERROR: "Errors",
    Rank.UNCHECKED: "Unchecked steps",
    Rank.WARNING: "Warnings",
}
_PREAMBLE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
"""


def as_html(report: Outcome) -> str:
    title, found = tag("title", f"hmmproof: {words.summary(report)}"), entries(report)
    page = tag(
        "main",
        tag("h1", "Checked derivations"),
        _outcome(report),
        _index(report, found),
        _attention(found),
        _every_step(report),
    )
    return f"{_PREAMBLE}{source(title)}\n<body>{embedded(page)}</body>\n</html>"


def as_output(report: Outcome) -> str:
    """For a notebook. A short report keeps the order in which it was written."""
    if len(report.files) != 1 or len(report.steps) > _SHORT_REPORT:
        return embedded(_outcome(report), _attention(entries(report)), _every_step(report))
    (file,) = report.files
    firsts: dict[Hashable, Step] = {}
    for step in file.steps:
        firsts.setdefault(cause(step), step)
    return embedded(
        _chains(file, file.steps, unfolded=list(firsts.values())),
        (_entry([each]) for each in findings(replace(file, steps=()))),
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


def _outcome(report: Outcome) -> Content:
    if report.ok and not report.has_claims:
        return None  # a cell of definitions has nothing to sum up
    summary = words.summary(report).removesuffix(" in 1 file")
    excused = report.failures or any(step.in_baseline for step in report.steps)
    outcome = _AS_EXPECTED if report.ok and excused else _OUTCOMES[report.exit_code]
    return tag("div.outcome", rows.badge(*outcome), " ", tag("span", summary))


def _by_rank(found: Sequence[Group]) -> Iterator[tuple[Rank, list[tuple[int, Group]]]]:
    """Each entry with its number on the page."""
    for rank, group in groupby(enumerate(found, 1), lambda numbered: numbered[1][0].rank):
        yield rank, list(group)


def _index(report: Outcome, found: Sequence[Group]) -> Markup:
    """Each false step, then each other part of the page, then each file."""

    def line(target: str, name: str, text: Content) -> Markup:
        return tag("li", tag("a", name, href=f"#{target}"), " ", tag("span", text))

    lines = []
    for rank, group in _by_rank(found):
        count = sum(len(entry) for _, entry in group)
        causes = f", from {words.counted(len(group), 'cause')}" * (len(group) < count)
        listed = [
            line(f"entry-{n}", first.location, rows.gist(first.step))
            for n, (first, *_) in group
            if rank is Rank.FALSE and first.step
        ]
        lines += [line(rank.name.lower(), _TITLES[rank], f"{count}{causes}")]
        lines += [tag("li", tag("ol", listed))] * bool(listed)
    shown = [(n, file) for n, file in enumerate(report.files, 1) if file.steps]
    if shown:
        lines.append(line("steps", "All steps", str(len(report.steps))))
    if len(report.files) > 1:
        listed = [line(f"file-{n}", file.path, _totals(file)) for n, file in shown]
        lines.append(tag("li", tag("ol", listed)))
    return tag("nav", tag("ul", lines), aria_label="Index")


def _attention(found: Sequence[Group]) -> Iterator[Markup]:
    for rank, group in _by_rank(found):
        cards = (tag("div.entry", _entry(entry), id=f"entry-{n}") for n, entry in group)
        yield tag("section", tag("h2", _TITLES[rank]), cards, id=rank.name.lower())


def _entry(entry: Group) -> Content:
    """A false step is shown in full. Any other cause takes one line until it is opened."""
    first, *others = entry
    also = tag("div.location", f"also at {places(others)}") if others else None
    if first.rank is Rank.ERROR or not first.place:
        return rows.remark(first.label, f"{first.location}: {first.message}", first.place), also
    shown = (
        tag("div.location", first.location),
        rows.chain(first.file, [first.step], unfolded=[first.step]) if first.step else None,
        rows.excerpt(first.place) if not first.step else None,
        also,
    )
    if first.rank is Rank.FALSE:
        return shown
    count = words.counted(len(entry), "step" if first.step else "time")
    remedy = first.step and words.remedy(first.step)
    heading = tag("span", first.message, " ", tag("small", remedy) if remedy else None)
    summary = tag("summary", tag("b.badge", count), " ", heading)
    return tag(f"details.cause.{first.label}", summary, shown)


def _every_step(report: Outcome) -> Content:
    parts = []
    for n, file in enumerate(report.files, 1):
        skipped = [step for step in file.steps if step.verdict is Verdict.SKIPPED]
        others = [step for step in file.steps if step.verdict is not Verdict.SKIPPED]
        content = tag(
            "div",
            _models(file),
            _notation(file),
            _chains(file, others),
            _folded(f"{len(skipped)} skipped", _chains(file, skipped)) if skipped else None,
            id=f"file-{n}",  # a link to the inside of a folded part opens it
        )
        heading = tag("summary", tag("b", file.path), " ", tag("small", _totals(file)))
        unfold = "" if len(report.files) == 1 else None
        parts += [tag("details.file", heading, content, open=unfold)] * bool(file.steps)
    return tag("section", tag("h2", "All steps"), parts, id="steps") if parts else None


def _totals(file: FileReport) -> str:
    return words.summary(Outcome((file,))).removesuffix(" in 1 file")


def _chains(file: FileReport, steps: Iterable[Step], unfolded: Sequence[Step] = ()) -> list[Markup]:
    chains: list[list[Step]] = []
    for step in steps:
        # The step before may be hidden, or stand in an earlier cell.
        if step.continues and chains and chains[-1][-1].right.text == step.left.text:
            chains[-1].append(step)
        else:
            chains.append([step])
    return [rows.chain(file, chain, unfolded) for chain in chains]


def _models(file: FileReport) -> Iterator[Markup]:
    """Everyone knows a plain HMM's graph, so that one starts folded."""
    for model, known in words.models(file):
        heading = rows.with_subscripts(model.factorisation), f" ({known})" * bool(known)
        facts: list[tuple[str, Content]] = [
            (label, rows.with_subscripts(text)) for label, text in words.model_details(model)
        ]
        if model.variables:
            facts.append(("graph", rows.picture(model, model.factorisation)))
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
