"""The report for a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from rich.cells import cell_len
from rich.text import Text

from ..outcome import Outcome
from ..symbolic.report import FileReport, Place, Step, Verdict
from . import words
from .entries import Group, Rank, entries, findings, places
from .words import harmless

_COLOURS = {
    Verdict.PROVED: "green", Verdict.VERIFIED: "green", Verdict.REFUTED: "red",
    Verdict.MALFORMED: "red", Verdict.UNCHECKED: "yellow", Verdict.DEFINITION: "cyan",
    Verdict.SKIPPED: "default",
}  # fmt: skip
_GUTTER = "bold blue"
_SCREENFUL = 3  # entries; after more, the first have scrolled away
WIDTH = 100


def as_text(report: Outcome, *, verbose: bool = False) -> str:
    return "\n".join(line.plain for line in lines(report, verbose=verbose))


def lines(
    report: Outcome, *, verbose: bool = False, quiet: bool = False, width: int = WIDTH
) -> Iterator[Text]:
    """With `verbose`, every step in the order of its document. With `quiet`, only the findings."""
    found = [] if verbose else entries(report)
    for entry in found:
        yield from _entry(entry, width)
    if quiet and not verbose and (found or report.ok):  # a failure is never left unexplained
        return
    for file in report.files:
        if verbose:
            yield from _every_step(file, width)
        if any(step.verdict is not Verdict.SKIPPED for step in file.steps):
            troubled = any(step.needs_attention for step in file.steps)
            yield from _notation(file, verbose or troubled or len(report.files) == 1)
    yield from _joints(report)
    false = [entry[0] for entry in found if entry[0].rank is Rank.FALSE]
    if false and len(found) > _SCREENFUL:
        yield Text.assemble(("False steps, at the top: ", "bold red"), harmless(places(false)))
    yield Text(harmless(words.summary(report)), "bold green" if report.ok else "bold")


def _every_step(file: FileReport, width: int) -> Iterator[Text]:
    for step in file.steps:
        yield from _step(file, step, True, width)
        yield Text()
        for finding in findings(replace(file, steps=(step,), problems=(), warnings=(), error=None)):
            yield from () if finding.step else _entry([finding], width)
    for finding in findings(replace(file, steps=())):
        yield from _entry([finding], width)


def _entry(entry: Group, width: int) -> Iterator[Text]:
    first, *others = entry
    colour = "yellow" if first.rank is Rank.WARNING else "red"
    if not first.place:
        text = harmless(f": {first.file.path}: {first.message}")
        yield Text.assemble((first.label, f"bold {colour}"), text)
        return
    if first.step:
        yield from _step(first.file, first.step, False, width)
    else:
        yield from _excerpt(
            first.label, colour, first.message, first.file, first.cell, first.place, width
        )
    if others:
        more = words.counted(len(others), "more step" if first.step else "more time")
        yield _note(first.place, "likewise", f"{more}, at {places(others)}")
    yield Text()


def _note(place: Place, label: str, text: str) -> Text:
    gutter = " " * len(str(place.line)) + " = "
    return Text.assemble((gutter, _GUTTER), (f"{label}:", "bold"), harmless(f" {text}").rstrip())


def _joints(report: Outcome) -> Iterator[Text]:
    checked = (line for step in report.steps for line in step.checked)
    joints = [line for line in checked if line.startswith("joint") and line.endswith("parameters")]
    if sizes := sorted({line.removeprefix("joint: ").rpartition(",")[0] for line in joints}):
        listed = "; ".join(sizes[:3] + ["..."] * (len(sizes) > 3))
        yield Text(harmless(f"Passing steps were checked on the exact joint at {listed}"), "dim")
    if count := sum(not line.endswith("symbolic parameters") for line in joints):
        yield Text(f"For {count} of them it used exact numbers in place of symbols", "dim")


def _step(file: FileReport, step: Step, verbose: bool, width: int) -> Iterator[Text]:
    heading = words.heading(step)
    yield from _excerpt(
        heading, _COLOURS[step.verdict], step.message, file, step.cell, step.place, width
    )
    pad, note = " " * len(str(step.place.line)), partial(_note, step.place)
    # Where a side could not be read, the marked source says all that there is to say.
    was_read = verbose or (step.left.reading and step.right.reading)
    if step.verdict.fails or (step.verdict is Verdict.UNCHECKED and was_read):
        for label, side in ("left ", step.left), ("right", step.right):
            if step.left is not step.right:
                yield note(label, _clipped(" ".join(side.text.split()), 3 * width))
    if step.counterexample:
        yield note(words.example_label(step), "")
        example = words.counterexample_lines(step.counterexample, file.first_index)
        yield from (Text(harmless(f"{pad}     {line}")) for line in words.aligned(example))
    yield from (note(label, text) for label, text in words.details(step, verbose=verbose))


def _excerpt(
    label: str,
    colour: str,
    message: str,
    file: FileReport,
    cell: int | None,
    place: Place,
    width: int,
) -> Iterator[Text]:
    """One line of the source, cut to the terminal's width around the marked part."""
    number = str(place.line)
    pad, room = " " * len(number), max(width - len(number) - 3, 40)
    marked = _clipped(harmless(place.text), room - 10)
    spare = room - cell_len(marked)
    room_before = max(spare // 2, spare - cell_len(place.after))
    before = _clipped(harmless(place.before)[::-1], room_before)[::-1]
    after = _clipped(harmless(place.after), spare - cell_len(before))
    yield Text.assemble((harmless(label), f"bold {colour}"), (f": {harmless(message)}", "bold"))
    yield Text.assemble((f"{pad}--> ", _GUTTER), harmless(words.location(file, cell, place)))
    yield Text(f"{pad} |", _GUTTER)
    yield Text.assemble((f"{number} | ", _GUTTER), before, (marked, colour), after.rstrip())
    carets = "^" * max(cell_len(marked), 1)
    yield Text.assemble((f"{pad} | ", _GUTTER), " " * cell_len(before), (carets, f"bold {colour}"))


def _clipped(text: str, cells: int) -> str:
    if cell_len(text) <= cells:
        return text
    text = text[:cells]
    while text and cell_len(text) > cells - 3:
        text = text[:-1]
    return text + "..."


def _notation(file: FileReport, whole: bool) -> Iterator[Text]:
    """The letters on one line; with `whole`, also what each name was taken to mean."""
    roles = {k: v for k, v in file.notation.items() if k in ("hidden", "observed", "time", "model")}
    letters = "; ".join(f"{label} {text}" for label, text in roles.items()) or "conventional"
    yield Text.assemble((harmless(f"Notation of {file.path}: "), "bold"), harmless(letters))
    if whole:
        yield from (
            Text(harmless(f"  {k} = {v}")) for k, v in file.notation.items() if k not in roles
        )
    if whole or any(model.kind != "hmm" or model.assumptions for model in file.models):
        yield from _models(file)
    if whole:
        yield Text()


def _models(file: FileReport) -> Iterator[Text]:
    for model, known in words.models(file):
        details = (f"{label} {text}" for label, text in words.model_details(model))
        label = f"Model ({known}): " if known else "Model: "
        text = "; ".join([model.factorisation, *details])
        yield Text.assemble((harmless(label), "bold"), harmless(text))
