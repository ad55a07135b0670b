"""An analysis as diagnostics, a hover and code actions."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass

from lsprotocol import types as lsp

from ..editing import Uneditable, edited
from ..render import words
from ..render.entries import Rank, Shown, findings
from ..render.words import harmless
from ..symbolic.report import Step
from .analysis import Analysis
from .text import Text, TextSpan

QUICK_FIX, FIX_ALL = "quickfix", "source.fixAll.hmmproof"
_NAMED_LINE = re.compile(r"line (\d+): ")


@dataclass(frozen=True)
class Action:
    title: str
    kind: str
    edit: lsp.TextEdit
    safe: bool
    mends: list[lsp.Diagnostic] | None = None


def diagnostics(analysis: Analysis, text: Text) -> list[lsp.Diagnostic]:
    found: dict[object, lsp.Diagnostic] = {}  # two main files may say the same of one chapter
    for file in analysis.files:
        recorded = (
            Shown(Rank.WARNING, f"in the baseline: {step.message}", file, None, step.place, step)
            for step in file.steps
            if step.in_baseline
        )
        for finding in (*findings(file), *recorded):
            key = finding.message, finding.place, finding.step and finding.step.left
            found[key] = _diagnostic(finding, analysis, text)
    return list(found.values())


def failure(message: str, text: Text) -> lsp.Diagnostic:
    where, severity = text.range(text.line(1)), lsp.DiagnosticSeverity.Error
    return lsp.Diagnostic(where, harmless(message), severity, source="hmmproof")


def _diagnostic(finding: Shown, analysis: Analysis, text: Text) -> lsp.Diagnostic:
    step, named = finding.step, _NAMED_LINE.match(finding.message)
    if step and step.in_baseline:
        severity = lsp.DiagnosticSeverity.Hint
    elif finding.rank <= Rank.ERROR:
        severity = lsp.DiagnosticSeverity.Error
    elif finding.rank is Rank.UNCHECKED and analysis.settings.allow_unchecked:
        severity = lsp.DiagnosticSeverity.Information
    else:
        severity = lsp.DiagnosticSeverity.Warning
    span = text.span(finding.place) if finding.place else text.line(int(named[1]) if named else 1)
    details = words.details(step, verbose=False) if step else ()
    advice = (f"{label}: {said}" for label, said in details if label in ("fix", "help"))
    return lsp.Diagnostic(
        text.range(span),
        "\n".join(map(harmless, (finding.message, *advice))),
        severity,
        code=str(step.code or step.verdict) if step else None,
        source="hmmproof",
    )


def hover(analysis: Analysis, text: Text, at: lsp.Position, *, markdown: bool) -> lsp.Hover | None:
    """A member between two steps belongs to the one that leads to it, and so does its sign."""
    offset = text.offset(at)
    found = [
        (span, step, file)
        for file in analysis.files
        for step in file.steps
        if (span := _extent(step, text))[0] <= offset < span[1]
    ]
    if not found:
        return None
    span, step, file = min(found, key=lambda each: each[0][1])  # a brace's step ends first
    lines = [f"{words.heading(step)}: {step.message}"]
    lines += (f"{label}: {said}" for label, said in words.details(step, verbose=True))
    if step.counterexample:
        example = words.counterexample_lines(step.counterexample, file.first_index)
        lines += f"{words.example_label(step)}:", *(f"  {line}" for line in words.aligned(example))
    shown = "\n".join(map(harmless, lines))
    if not markdown:
        return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.PlainText, shown), text.range(span))
    fence = "```" + max(re.findall("`+", shown), key=len, default="")  # so that it all stays text
    content = lsp.MarkupContent(lsp.MarkupKind.Markdown, f"{fence}text\n{shown}\n{fence}")
    return lsp.Hover(content, text.range(span))


def _extent(step: Step, text: Text) -> TextSpan:
    """From its left side on, unless prose or a paragraph's end stands between the two."""
    start, end = text.span(step.right)
    first, last = text.span(step.left)
    joined = text.holds(step.left) and not re.search(r"\$|\\end|\\]", text.source[last:start])
    return min(first, start) if joined else start, end


def actions(analysis: Analysis, text: Text, selected: lsp.Range, kinds: list[str]) -> list[Action]:
    """The fix of each selected step, and all that `--fix` would write."""
    start, end = text.offset(selected.start), text.offset(selected.end)
    fixable = [
        (step, file)
        for file in analysis.files
        for step in file.steps
        if step.fix and step.verdict.fails and step.expected is None
    ]
    chosen = {
        step.fix: (step, file)
        for step, file in fixable
        if step.fix and start <= (span := _extent(step, text))[1] and span[0] <= end
    }
    chosen = chosen if _is_asked(QUICK_FIX, kinds or [""]) else {}
    # Telling what is safe takes another check, and editors ask at every move of the cursor.
    mended = analysis.mended() if chosen or (fixable and _is_asked(FIX_ALL, kinds)) else None
    safe = {step.fix.replacements for step in mended.steps if step.fix} if mended else set()
    offered: list[Action] = []
    for fix, (step, file) in chosen.items():
        with suppress(Uneditable):
            edit = text.edit_to(edited(text.source, ((None, each) for each in fix.replacements)))
            if all(edit != other.edit for other in offered):  # it may mend two steps
                is_safe = fix.replacements in safe
                title = harmless(fix.summary) + " (check that you mean this)" * (not is_safe)
                own = (each for each in findings(file) if each.step is step)
                mends = [_diagnostic(finding, analysis, text) for finding in own]
                offered.append(Action(title, QUICK_FIX, edit, is_safe, mends))
    if mended and _is_asked(FIX_ALL, kinds or [""]):
        whole = "\ufeff" * text.source.startswith("\ufeff") + mended.text.removeprefix("\ufeff")
        offered.append(Action("apply all safe fixes", FIX_ALL, text.edit_to(whole), True))
    return offered


def _is_asked(kind: str, kinds: list[str]) -> bool:
    """Each of `kinds` also stands for those below it."""
    return any(not asked or f"{kind}.".startswith(f"{asked}.") for asked in kinds)
