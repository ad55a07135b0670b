"""`[tool.hmmproof]`: flags, excluded files, and the main file."""

from pathlib import Path

import pytest
from projects import DEFINITION, FALSE, TRUE, UNKNOWN, check, settings, verdicts, write

import hmmproof
from hmmproof.checking import check_source
from hmmproof.commands.check import check as command

pytestmark = pytest.mark.usefixtures("project")


@pytest.mark.parametrize(
    ("setting", "flags", "opposite", "text"),
    [
        ("allow-unchecked = true", ["--allow-unchecked"], ["--no-allow-unchecked"], UNKNOWN),
        ("allow-empty = true", ["--allow-empty"], ["--no-allow-empty"], ""),
        ("format = 'concise'", ["--format", "concise"], ["--format", "text"], FALSE),
        ("verbose = true", ["-v"], ["--no-verbose"], TRUE),
        ("quiet = true", ["-q"], ["--no-quiet"], TRUE),
        ("encoding = 'utf-16'", ["--encoding", "utf-16"], ["--encoding", "UTF8"], TRUE),
    ],
)
def test_a_setting_is_its_flag_and_a_flag_outranks_it(setting, flags, opposite, text):
    def seen(*options):
        result = check("notes.md", *options)
        return result.exit_code, result.output

    write("notes.md", DEFINITION, text)
    plain, flagged = seen(), seen(*flags)
    settings(setting)
    assert seen() == flagged != plain == seen(*opposite)


def test_no_flag_is_an_unknown_setting():
    write("notes.md", DEFINITION, TRUE)
    for option in command.params[1:]:
        settings(f"{option.name.replace('_', '-').removeprefix('no-')} = 0.5")
        result = check("notes.md")
        assert (result.exit_code, "unknown setting" in result.output) == (2, False)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("allow_unchecked = true", "did you mean allow-unchecked?"),
        ("allow-unchecked = 'false'", "allow-unchecked: Expected `bool`"),
        ("format = 'xml'", "'xml'"),
        ("jobs = 0", ">= 1"),
        ("encoding = 'rot13'", "not the name of a text encoding"),
        ("exclude = [1]", "exclude: Expected `str`"),
        ("exclude = '!'", "exclude: "),
        ("main = 'absent.tex'", "there is no file absent.tex"),
        ("write-baseline = true", "give --write-baseline to the run"),
        ('macros = "\\u0000"', "NUL"),
        ("main = ", "line 3"),
    ],
)
def test_a_wrong_setting_is_an_error(setting, cause):
    write("notes.md", DEFINITION, TRUE)
    settings(setting)
    result = check("notes.md")
    assert (result.exit_code, "pyproject.toml: " in result.output) == (2, True)
    assert cause in result.output


def test_a_lenient_project_does_not_loosen_another():
    for folder in "lenient", "strict":
        write(f"{folder}/notes.md", DEFINITION, UNKNOWN)
    settings("allow-unchecked = true", folder="lenient")
    assert hmmproof.check_file("lenient").ok
    assert not hmmproof.check_file("lenient", allow_unchecked=False).ok
    assert check("lenient", "strict").exit_code == 3


def test_excluded_files_are_checked_only_when_named(monkeypatch):
    for name in "a.md", "a.old.md", "keep.old.md", "drafts/b.md", "sub/drafts/c.md", "vendor/d.md":
        write(name, "Words.")
    write("vendor/pyproject.toml", "not TOML")
    Path("vendor/.git").mkdir()
    settings("exclude = ['./drafts/', '*.old.md', '!keep.*', 'vendor']")
    assert list(verdicts(".")) == ["a.md", "keep.old.md", "sub/drafts/c.md"]
    assert list(verdicts(".", "--exclude", "sub", "--exclude", "a.*")) == ["keep.old.md"]
    assert list(verdicts("a.old.md", "drafts")) == ["a.old.md", "drafts/b.md"]
    assert list(verdicts("a.md", "a.old.md", "drafts", "--force-exclude")) == ["a.md"]
    assert check_source(Path("drafts/new.md"), FALSE).files == ()
    monkeypatch.chdir("drafts")
    assert list(verdicts("..")) == ["../a.md", "../keep.old.md", "../sub/drafts/c.md"]


def test_an_excluded_file_still_defines_for_the_one_that_includes_it():
    write("paper.tex", r"\input{old}", r"$$\bw_T(i) = 1$$")
    write("old.tex", r"\def\bw{\beta}", DEFINITION, FALSE)
    settings("exclude = 'old.tex'")
    assert verdicts(".") == {"paper.tex": "proved"}


CHAPTER = r"$$\beta_T(i) = 1 \cdot \one$$"


@pytest.fixture
def book():
    """Its first chapter needs the main file's macro, and includes a section from there."""
    write(
        "book/main.tex",
        r"\documentclass{book} \newcommand{\one}{1} \begin{document}",
        DEFINITION,
        FALSE,
        r"\include{parts/one} \include{parts/two} \end{document}",
    )
    write("book/parts/one.tex", CHAPTER, r"\input{parts/section}")
    write("book/parts/section.tex", CHAPTER.replace("1", "3"))
    write("book/parts/two.tex", CHAPTER)
    settings("main = 'book/main.tex'")


def test_a_chapter_alone_is_read_through_its_main_file(book, monkeypatch):
    one = {"book/parts/one.tex": "proved", "book/parts/section.tex": "refuted"}
    two = {"book/parts/two.tex": "proved"}
    assert verdicts("book/parts/one.tex") == one
    assert verdicts("book/parts") == one | two
    assert verdicts("book/parts/two.tex", "book") == {"book/main.tex": "refuted"} | one | two
    monkeypatch.chdir("book/parts")
    assert verdicts("two.tex") == {"two.tex": "proved"}
    assert check("two.tex").exit_code == 0


def test_a_chapter_may_name_its_main_file(book):
    settings()
    assert verdicts("book/parts/two.tex") == {"book/parts/two.tex": "unchecked"}
    write("book/parts/two.tex", "% !TEX root = ../main.tex", CHAPTER)
    assert verdicts("book/parts/two.tex") == {"book/parts/two.tex": "proved"}


def test_a_file_that_the_main_one_leaves_out_is_read_alone(book):
    write("book/parts/spare.tex", CHAPTER, FALSE)
    assert verdicts("book/parts/spare.tex") == {"book/parts/spare.tex": "unchecked refuted"}


@pytest.mark.parametrize("damage", [b"\xff", b"% hmmproof: hiden=z\n"])
def test_a_broken_main_file_is_its_chapters_error(book, damage):
    Path("book/main.tex").write_bytes(damage + Path("book/main.tex").read_bytes())
    [(name, error)] = verdicts("book/parts/two.tex").items()
    assert (name, error.startswith("its main file book/main.tex: ")) == ("book/parts/two.tex", True)


def test_unsaved_text_stands_in_for_its_file(book):
    name = "book/parts/two.tex"
    Path(name).unlink()
    assert verdicts("--stdin-filename", name, input=CHAPTER.replace("1", "2")) == {name: "refuted"}
    main = Path("book/main.tex")
    edited = {main: main.read_text().replace(r"{\one}{1}", r"{\one}{2}")}
    assert check_source(Path(name), CHAPTER).ok
    assert check_source(Path(name), CHAPTER, edited).exit_code == 1
    assert not Path(name).exists()
