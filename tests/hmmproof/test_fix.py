"""`--fix` writes only safe fixes, and changes no other byte."""

import json
import os
from pathlib import Path

import pytest
from documents import FORWARD, TABLES, TRANSPOSED
from projects import check, settings, verdicts, write

from hmmproof.editing import edited
from hmmproof.fixing import Fixer
from hmmproof.symbolic.report import Replacement

pytestmark = pytest.mark.usefixtures("project")
BAD, GOOD = (f"{TABLES}\n因此 $${formula}$$\n" for formula in (TRANSPOSED, FORWARD))
NOTES = Path("notes.md")


def fixed(text, *options):
    NOTES.write_text(text, "utf-8")
    check("notes.md", "--fix", *options)
    return NOTES.read_text("utf-8")


@pytest.mark.parametrize(
    ("saved", "mark", "named", "newlines"),
    [
        ("utf-8", "\ufeff", "utf-8", ["\r\n"]),
        ("utf-8", "", "utf-8", ["\r\n", "\r", "\r\n", "\n"]),
        ("gbk", "", "gbk", ["\r\n"]),
        ("utf-16-le", "\ufeff", "utf-16", ["\r\n"]),
        ("utf-16-be", "\ufeff", "utf-16", ["\n"]),
    ],
)
def test_the_way_of_saving_is_kept(saved, mark, named, newlines):
    def encoded(text):
        lines = (line + newlines[n % len(newlines)] for n, line in enumerate(text.split("\n")))
        return (mark + "".join(lines).rstrip()).encode(saved)

    NOTES.write_bytes(encoded(BAD))
    result = check("notes.md", "--fix", "--encoding", named)
    assert (result.exit_code, NOTES.read_bytes()) == (0, encoded(GOOD))
    assert result.stderr.endswith(": fixed: write a_{ij} for a_{ji}\n")


def test_a_replacement_may_span_lines():
    edit = None, Replacement(1, 2, "b\nc\nd", "x\ny")
    assert edited("\ufeffab\r\nc\nde\r\n", [edit]) == "\ufeffax\r\nye\r\n"


@pytest.mark.parametrize(
    ("options", "lines"),
    [
        ({"indent": 1, "ensure_ascii": False}, lambda text: text.splitlines(True)),
        ({"separators": ",:"}, lambda text: [text]),
        ({}, str),
    ],
)
def test_a_notebook_keeps_its_layout_and_outputs(options, lines):
    def notebook(text):
        code = {"cell_type": "code", "outputs": [{"source": BAD}], "source": [BAD]}
        cells = [code, {"cell_type": "markdown", "source": lines(text), "metadata": {"x": 1e22}}]
        return json.dumps({"metadata": {"cells": []}, "cells": cells}, **options).encode()

    Path("a.ipynb").write_bytes(notebook(BAD))
    assert check("a.ipynb", "--fix").exit_code == 0
    assert Path("a.ipynb").read_bytes() == notebook(GOOD)


def test_a_wrong_member_in_a_chain_is_mended_once():
    chain = TABLES + "$$" + FORWARD + r" = b_j(o_{t+1}) \sum_{i=1}^N \alpha_t(i) a_{ij}$$"
    assert fixed(chain.replace("a_{ij} b", "a_{ji} b")) == chain


UNSAFE = {
    "the matrix may be meant the other way": f"$${TRANSPOSED}$$",
    "it copies the slip of the step before": TABLES
    + r"$$P(O) = 7 + \sum_j \sum_i \alpha_{T-1}(i) a_{ji} b_j(o_T)"
    + r" = 7 + \sum_i \sum_j \alpha_{T-1}(i) a_{ij} b_j(o_T)$$",
    "it would leave a mark unmet": TABLES
    + f"$${TRANSPOSED}\n% hmmproof: expect-fail\n"
    + r"= b_j(o_{t+1}) \sum_{i=1}^N \alpha_t(i) a_{ij}$$",
}


@pytest.mark.parametrize("reason", UNSAFE)
def test_a_doubtful_fix_is_only_shown(reason):
    assert fixed(UNSAFE[reason]) == UNSAFE[reason]
    assert "left to you: 1 step" in check("notes.md", "--fix").stderr
    assert check("notes.md", "--diff").stdout
    assert not check("notes.md", "--diff", "--fix").stdout


def test_a_safe_fix_does_not_wait_for_a_doubtful_one():
    doubtful = UNSAFE["it copies the slip of the step before"]
    assert fixed(f"{doubtful}\n\n$${TRANSPOSED}$$") == f"{doubtful}\n\n$${FORWARD}$$"


def test_a_fix_must_not_break_another_document():
    write("part.tex", f"$${TRANSPOSED}$$")
    write("rows.tex", TABLES, r"\input{part}")
    write("columns.tex", r"$a_{ji} = P(q_{t+1} = j \mid q_t = i)$", r"\input{part}")
    check(".", "--fix")
    assert TRANSPOSED in Path("part.tex").read_text()
    check("rows.tex", "--fix")
    assert FORWARD in Path("part.tex").read_text()


def test_only_steps_that_fail_the_run_are_touched():
    write("main.tex", BAD, r"\input{one}")
    write("one.tex", f"$${TRANSPOSED}$$")
    settings("main = 'main.tex'", "fix = true")
    check("one.tex")
    assert verdicts(".", "--no-fix") == {"main.tex": "refuted", "one.tex": "proved"}
    check(".", "--no-fix", "--write-baseline")
    check(".")
    assert check(".", "--diff", "--no-baseline").stdout
    assert TRANSPOSED in Path("main.tex").read_text("utf-8")


def test_one_project_cannot_ask_to_fix_another():
    write("own/a.md", BAD)
    write("other/a.md", BAD)
    settings("fix = true", folder="own")
    check("own", "other")
    assert TRANSPOSED in Path("other/a.md").read_text("utf-8")


def test_a_pipe_gives_the_mended_text_and_writes_nothing():
    write("notes.md", "Saved.")
    for text in BAD, GOOD:
        result = check("--fix", "--stdin-filename", "notes.md", input=f"\ufeff{text}\r\n".encode())
        assert (result.exit_code, result.stdout_bytes) == (0, f"\ufeff{GOOD}\r\n".encode())
    assert check("--fix", "--stdin-filename", "notes.md", input=b"\xff").stdout_bytes == b"\xff"
    assert NOTES.read_text() == "Saved.\n"


def test_a_link_and_the_mode_are_kept():
    write("real.md", BAD)
    Path("real.md").chmod(0o640)
    NOTES.symlink_to("real.md")
    assert check("notes.md", "--fix").exit_code == 0
    assert (NOTES.is_symlink(), NOTES.stat().st_mode & 0o777) == (True, 0o640)


def full_disk(monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)


def saved_meanwhile(monkeypatch):
    mend = Fixer.mend
    monkeypatch.setattr(Fixer, "mend", lambda fixer: (mend(fixer), write(NOTES, BAD, "New."))[0])


@pytest.mark.parametrize(
    ("trouble", "cause", "tail"),
    [
        (full_disk, "no space left", ""),
        (saved_meanwhile, "changed since", "\nNew.\n"),
        (lambda _: NOTES.chmod(0o444), "read-only", ""),
        (lambda _: os.link(NOTES, "copy"), "hard link", ""),
    ],
)
def test_a_file_that_cannot_be_written_stays_whole(monkeypatch, trouble, cause, tail):
    write(NOTES, BAD)
    trouble(monkeypatch)
    result = check("notes.md", "--fix", "--no-cache")
    assert (result.exit_code, cause in result.stderr, "fixed: write" in result.stderr) == (
        2,
        True,
        False,
    )
    assert NOTES.read_text("utf-8") == f"{BAD}\n{tail}"
    assert not list(Path().glob(".*"))


def test_bytes_that_would_not_come_back_are_not_rewritten():
    data = b"\x87\x90" + BAD.encode("cp932")  # a second code of ≒
    NOTES.write_bytes(data)
    assert "other characters" in check("notes.md", "--fix", "--encoding", "cp932").stderr
    assert NOTES.read_bytes() == data
