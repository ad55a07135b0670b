"""The report for a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from rich.cells import cell_len
from rich.text import Text

from ..checking import Report
from ..symbolic.report import FileReport, Place, Step, Verdict
from . import words
from .words import harmless

_COLOURS = {
    Verdict.PROVED: "green", Verdict.VERIFIED: "green", Verdict.REFUTED: "red",
    Verdict.MALFORMED: "red", Verdict.UNCHECKED: "yellow", Verdict.DEFINITION: "cyan",
    Verdict.SKIPPED: "default",
}  # fmt: skip
_GUTTER = "bold blue"
WIDTH = 100


def as_text(report: Report, *, verbose: bool = False) -> str:
    return "\n".join(line.plain for line in lines(report, verbose=verbose))


def lines(report: Report, *, verbose: bool = False, width: int = WIDTH) -> Iterator[Text]:
    for file in report.files:
        if file.error:
            yield Text.assemble(("error", "bold red"), harmless(f": {file.path}: {file.error}"))
            continue
        for step in file.steps:
            if verbose or words.needs_attention(step):
                yield from _step(file, step, verbose, width)
            for warning in step.warnings:
                yield from _excerpt(
                    "warning", "yellow", warning.message, file, step.cell, warning.place, width
                )
                yield Text()
        for problem in file.problems:
            if problem.place:
                yield from _excerpt(
                    "error", "red", problem.message, file, problem.cell, problem.place, width
                )
                yield Text()
        if any(step.verdict is not Verdict.SKIPPED for step in file.steps):
            yield from _notation(
                file,
                verbose or any(map(words.needs_attention, file.steps)) or len(report.files) == 1,
            )
    yield from _joints(report)
    yield Text(harmless(words.summary(report)), "bold green" if report.ok else "bold")


def _joints(report: Report) -> Iterator[Text]:
    checked = (line for step in report.steps for line in step.checked)
    joints = [line for line in checked if line.startswith("joint") and line.endswith("parameters")]
    if sizes := sorted({line.removeprefix("joint: ").rpartition(",")[0] for line in joints}):
        listed = "; ".join(sizes[:3] + ["..."] * (len(sizes) > 3))
        yield Text(harmless(f"Passing steps were checked on the exact joint at {listed}"), "dim")
    if count := sum(not line.endswith("symbolic parameters") for line in joints):
        yield Text(f"For {count} of them it used exact numbers in place of symbols", "dim")


def _step(file: FileReport, step: Step, verbose: bool, width: int) -> Iterator[Text]:
    heading = f"{step.verdict}[{step.code}]" if step.code else step.verdict
    yield from _excerpt(
        heading, _COLOURS[step.verdict], step.message, file, step.cell, step.place, width
    )
    pad = " " * len(str(step.place.line))

    def note(label: str, text: str) -> Text:
        return Text.assemble(
            (f"{pad} = ", _GUTTER), (f"{label}:", "bold"), harmless(f" {text}").rstrip()
        )

    if step.verdict.fails or step.verdict is Verdict.UNCHECKED:
        for label, side in ("left ", step.left), ("right", step.right):
            if step.left is not step.right:
                yield note(label, _clipped(" ".join(side.text.split()), 3 * width))
    if step.counterexample:
        yield note(words.example_label(step), "")
        example = words.counterexample_lines(step.counterexample, file.first_index)
        yield from (Text(harmless(f"{pad}     {line}")) for line in words.aligned(example))
    yield from (note(label, text) for label, text in words.details(step, verbose=verbose))
    yield Text()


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
