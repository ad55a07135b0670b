"""The baseline excuses the steps that it records, and no others."""

import tomllib
from pathlib import Path

import pytest
from projects import DEFINITION, FALSE, TRUE, UNKNOWN, check, settings, write

import hmmproof
from hmmproof.checking import check_source

pytestmark = pytest.mark.usefixtures("project")
BASELINE = Path("hmmproof-baseline.toml")


def adopt(*paragraphs, name="notes.md"):
    write(name, DEFINITION, *paragraphs)
    assert check(name).exit_code in (1, 3)
    assert check("--write-baseline", name).exit_code == 0


def recorded():
    findings = tomllib.loads(BASELINE.read_text("utf-8")).get("findings", {})
    return {name: [entry["step"] for entry in entries] for name, entries in findings.items()}


def test_the_file_shows_each_step_as_it_was_written():
    adopt(TRUE, FALSE, UNKNOWN, "<!-- hmmproof: expect-fail -->", FALSE.replace("2", "3"))
    assert "\nformat = 1\n" in BASELINE.read_text()
    assert r"step = '\beta_T(i) = 2'" in BASELINE.read_text()
    assert recorded() == {"notes.md": [r"\beta_T(i) = 2", r"\beta_t(i) = \mystery"]}


def test_every_way_of_checking_obeys_it(project, monkeypatch):
    adopt(FALSE, UNKNOWN, name="docs/notes.md")
    assert "2 in the baseline" in check("docs").output
    assert "::error" not in check("docs", "--format", "github").output
    assert check("docs", "--no-baseline").exit_code == 1
    monkeypatch.chdir("docs")
    assert check(str(project / "docs/notes.md")).exit_code == 0
    assert hmmproof.check_file("notes.md").ok
    assert check_source(Path("notes.md"), "Words.\n\n" + Path("notes.md").read_text()).ok


def test_it_survives_moved_lines_and_new_spacing():
    adopt(FALSE, UNKNOWN)
    write("notes.md", "# Title", DEFINITION, UNKNOWN, TRUE, "Words.", "$$\\beta_T (i)\n  =2$$")
    result = check("notes.md")
    assert (result.exit_code, "warning" in result.output) == (0, False)


@pytest.mark.parametrize(
    ("paragraphs", "code"),
    [
        ([r"$$\beta_T(i) = 2 \mystery$$", FALSE, UNKNOWN], 3),  # a proved step, made unreadable
        ([TRUE, FALSE, FALSE, UNKNOWN], 1),
        ([TRUE, FALSE, UNKNOWN, UNKNOWN], 3),
        ([TRUE, FALSE.replace("2", "3"), UNKNOWN], 1),
        ([TRUE, FALSE, UNKNOWN.replace("mystery", "mystery + 1")], 3),
        ([TRUE, FALSE, r"$\newcommand{\mystery}{2}$", UNKNOWN], 1),
    ],
)
def test_a_new_or_changed_finding_fails(paragraphs, code):
    adopt(TRUE, FALSE, UNKNOWN)
    write("notes.md", DEFINITION, *paragraphs)
    assert check("notes.md").exit_code == code


def test_a_change_that_the_step_does_not_show_fails():
    adopt(r"$\newcommand{\two}{2}$", r"$$\beta_T(i) = \two$$")
    write("notes.md", DEFINITION, r"$\newcommand{\two}{3}$", r"$$\beta_T(i) = \two$$")
    assert check("notes.md").exit_code == 1

    nested = "$$P(x_1) = " + "{" * 100 + "%s" + "}" * 100 + "$$"
    adopt(nested % 1)
    write("notes.md", DEFINITION, nested % 2)
    assert check("notes.md").exit_code == 3


def test_the_manuals_example_is_obeyed():
    """It also shows that a file which an earlier version wrote still matches."""
    manual = (Path(__file__).parents[2] / "docs/ci.md").read_text("utf-8")
    write(BASELINE, manual.split("```toml\n")[1].split("```")[0])
    write("docs/notes.md", DEFINITION, FALSE)
    assert check("docs").exit_code == 0


def test_an_entry_is_for_its_own_file():
    adopt(FALSE)
    write("other.md", DEFINITION, FALSE)
    assert check(".").exit_code == 1


def test_a_mended_step_is_pointed_out_and_then_dropped():
    adopt(FALSE, UNKNOWN)
    write("notes.md", DEFINITION, TRUE, UNKNOWN)
    result = check("notes.md")
    assert result.exit_code == 0
    assert r"refuted step `\beta_T(i) = 2` is mended" in result.output
    check("notes.md", "--write-baseline")
    assert recorded() == {"notes.md": [r"\beta_t(i) = \mystery"]}


def test_writing_keeps_other_and_unreadable_files_and_drops_deleted_ones():
    for name in "a.md", "b.md", "c.md", "d.md":
        adopt(FALSE, name=name)
    Path("b.md").write_bytes(b"\xff")
    Path("c.md").unlink()
    write("d.md", DEFINITION, TRUE)
    assert check("b.md", "d.md", "--write-baseline").exit_code == 2
    assert list(recorded()) == ["a.md", "b.md"]


def test_a_file_that_two_documents_include_is_recorded_once():
    write("part.tex", DEFINITION, FALSE)
    for name in "paper.tex", "slides.tex":
        write(name, r"\input{part}")
    assert check(".", "--write-baseline").exit_code == 0
    assert recorded() == {"part.tex": [r"\beta_T(i) = 2"]}
    assert check("slides.tex").exit_code == 0


@pytest.mark.parametrize("text", ["'", "''", "'''", '"\\,', "\x1b\x7f\u202e", "前😀"])
def test_any_text_and_name_can_be_recorded(text):
    adopt(rf"$$\beta_t(i) = \mystery {text}$$", name=f"a{text}.md")
    assert all(line.isprintable() for line in BASELINE.read_text("utf-8").split("\n"))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.replace("format = 1", "format = 2"), "format 2"),
        (lambda text: "<<<<<<< HEAD\n" + text, "line 1"),
        (lambda text: text.replace("verdict", "verdikt"), "verdikt"),
        (lambda text: "", "no format number"),
    ],
)
def test_a_damaged_baseline_is_an_error_and_is_not_overwritten(damage, cause):
    adopt(FALSE)
    BASELINE.write_text(damaged := damage(BASELINE.read_text()))
    for options in [], ["--write-baseline"]:
        result = check("notes.md", *options)
        assert (result.exit_code, cause in result.output) == (2, True)
    assert BASELINE.read_text() == damaged


def test_the_settings_may_move_it_but_not_out_of_the_project():
    settings("baseline = 'ci/known.toml'")
    adopt(FALSE)
    assert (Path("ci/known.toml").exists(), BASELINE.exists()) == (True, False)
    settings("baseline = false")
    assert check("notes.md").exit_code == 1
    assert check("notes.md", "--baseline", "ci/known.toml").exit_code == 0
    settings("baseline = '../known.toml'")
    assert "outside the project" in check("notes.md", "--write-baseline").output
