"""The IPython extension: `%load_ext hmmproof` adds the cell magic `%%check`."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

from IPython.core import magic
from IPython.core.error import UsageError
from IPython.display import display

from .checking import Report
from .settings import declarations_for
from .symbolic.check import cell_checker
from .symbolic.notebook.cells import Cell, checked
from .symbolic.report import FileReport, Verdict
from .symbolic.sources.document import Prose, Source, Unreadable
from .symbolic.sources.markdown import read_snippet
from .symbolic.sources.project import with_plain_newlines

NAME = "<notebook>"
_FLAGS = ("--strict", "--allow-unchecked")
_LOADS = re.compile(r"^[ \t]*%load_ext[ \t]+hmmproof(?:\.notebook)?\s*$", re.MULTILINE)


class Cells:
    """The cells that have been checked, in the order of their first runs."""

    def __init__(self) -> None:
        self._cells: dict[Hashable, Cell] = {}

    def __len__(self) -> int:
        return len(self._cells)

    def check(self, key: Hashable, text: str, number: int | None = None) -> list[FileReport]:
        """Checks a cell after those before it. It replaces the one that had the same key.

        Notes on later cells refer to it by `number`.
        """
        keys = list(self._cells)
        position = keys.index(key) if key in keys else len(keys)
        above, below = keys[:position], keys[position + 1 :]
        source = Source(NAME, with_plain_newlines(text), number, on_topic=True)
        try:
            cell, reports = self._after(above, source)
            if lifted := self._put_in_above(above, below, source, _gaps(reports)):
                cell, reports = self._after(above + lifted, source)
                order = dict.fromkeys([*above, *lifted, key, *below])
                self._cells = {other: self._cells[other] for other in order}
        except Unreadable as error:
            cell, reports = Cell(source), [FileReport(NAME, error=str(error))]
        self._cells[key] = cell
        # A cell's own rows need no number.
        return [replace(r, steps=tuple(replace(s, cell=None) for s in r.steps)) for r in reports]

    def forget(self, key: Hashable) -> None:
        self._cells.pop(key, None)

    def _put_in_above(
        self, above: list[Hashable], below: list[Hashable], source: Source, gaps: int
    ) -> list[Hashable]:
        """The kernel is not told where a cell stands. Those that fill its gaps stand above it."""
        needed = [key for key in below if self._cells[key].declares or self._cells[key].defines]
        if not (gaps and needed):
            return []

        def gaps_with(keys: list[Hashable]) -> int:
            try:
                return _gaps(self._after(above + keys, source)[1])
            except Unreadable:
                return gaps

        if (fewest := gaps_with(needed)) >= gaps:
            return []
        for key in reversed(needed):
            others = [other for other in needed if other != key]
            if others and gaps_with(others) <= fewest:
                needed = others
        return needed

    def _after(self, keys: list[Hashable], source: Source) -> tuple[Cell, list[FileReport]]:
        items, above = [*read_snippet(source), Prose("\n\n")], [self._cells[key] for key in keys]
        return checked(source, items, above, cell_checker(NAME, declarations_for(Path(NAME))))


def _gaps(reports: list[FileReport]) -> int:
    """How many steps could not be read, and how many names had to be guessed."""
    steps = (step for report in reports for step in report.steps)
    return sum(step.verdict in (Verdict.UNCHECKED, Verdict.MALFORMED) for step in steps) + sum(
        meaning.endswith("(by convention)") for meaning in reports[0].notation.values()
    )


@magic.magics_class
class CheckMagics(magic.Magics):
    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._shell, self._cells = shell, Cells()
        self._checked = False  # whether the running cell has called the magic

    @magic.no_var_expand
    @magic.cell_magic
    def check(self, line: str, cell: str) -> Report:
        """Decide every step of the LaTeX in this cell.

            %%check [NAME] [--strict] [--allow-unchecked]

        NAME keeps the report in a variable, and --strict raises an error unless the cell passes.
        Definitions and notation carry over from earlier cells; `%load_ext hmmproof` forgets them.
        """
        self._checked = True
        names = [word for word in line.split() if word not in _FLAGS]
        if len(names) > 1 or not all(name.isidentifier() for name in names):
            raise UsageError(
                f"%%check takes a variable's name, {' and '.join(_FLAGS)}; LaTeX starts on line 2"
            )
        strict, allow_unchecked = (flag in line.split() for flag in _FLAGS)
        # A terminal gives its cells no id, and there each one is new.
        key = self._metadata.get("cellId") or object()
        # The newline stands for the magic's own line, so that line numbers are the editor's.
        reports = self._cells.check(key, "\n" + cell, len(self._shell.user_ns.get("In", "_")) - 1)
        defines = any(s.verdict is Verdict.DEFINITION for file in reports for s in file.steps)
        declares = not any(file.steps for file in reports) and not strict
        report = Report(tuple(reports), allow_unchecked, allow_empty=defines or declares)
        self._shell.user_ns.update(dict.fromkeys(names, report))
        if strict and not report.ok:
            display(report)  # type: ignore[no-untyped-call]
            report.assert_ok()
        return report

    def before_cell(self, info: Any) -> None:
        self._checked = False
        # JupyterLab names deleted cells once, when the next cell of any kind runs.
        for key in self._metadata.get("deletedCells") or ():
            self._cells.forget(key)
        # Run All starts here, whatever the front end tells. IPython itself loads nothing twice.
        if self._cells and _LOADS.search(info.raw_cell):
            self._cells = Cells()
            print("hmmproof starts afresh: the %%check cells that ran before are forgotten.")

    def after_cell(self, _result: object) -> None:
        """A cell that has been retyped as Python defines nothing any more."""
        if not self._checked:
            self._cells.forget(self._metadata.get("cellId"))

    @property
    def _metadata(self) -> dict[str, Any]:
        return getattr(self._shell, "parent_header", {}).get("metadata") or {}


def load_ipython_extension(shell: Any) -> None:
    magics = CheckMagics(shell)
    shell.register_magics(magics)
    shell.events.register("pre_run_cell", magics.before_cell)
    shell.events.register("post_run_cell", magics.after_cell)


def unload_ipython_extension(shell: Any) -> None:
    magics = shell.magics_manager.registry.pop(CheckMagics.__name__)
    shell.events.unregister("pre_run_cell", magics.before_cell)
    shell.events.unregister("post_run_cell", magics.after_cell)
    del shell.magics_manager.magics["cell"]["check"]
