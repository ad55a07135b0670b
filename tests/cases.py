"""Reads the tables of cases that stand beside the tests.

A table is a text file. `== verdicts | what the case shows` opens a case, and its formulas follow,
one a line. An unchecked step is written with its reason code, as `unchecked:no-model`.
`@tables` and `@passes` put the usual definitions before them.
"""

from pathlib import Path

import pytest
from documents import PASSES, TABLES

PREAMBLES = {"@tables": TABLES, "@passes": TABLES + PASSES}


def cases(path):
    for block in Path(path).read_text(encoding="utf-8").split("== ")[1:]:
        head, *lines = block.strip().splitlines()
        expected, title = head.split(" | ")
        preamble = PREAMBLES[lines.pop(0)] if lines[0] in PREAMBLES else ""
        yield pytest.param("\n".join(lines), preamble, expected, id=f"{Path(path).stem}: {title}")


def all_cases():
    tables = sorted(Path(__file__).parent.glob("symbolic/tables/*.txt"))
    return [case for table in tables for case in cases(table)]
