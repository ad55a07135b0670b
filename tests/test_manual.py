"""The examples and links of the README and docs/."""

import re
from pathlib import Path

import pytest

import hmmproof
from hmmproof.symbolic import limits
from hmmproof.symbolic.gaps import Gap

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("proofs/*.md")]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def outcomes(report):
    return " ".join(f"{s.verdict}: {s.code}" if s.code else s.verdict for s in report.steps)


def stated(example):
    """The verdicts in its comments, with the code of each unchecked step."""
    return " ".join(re.findall(r"(?m)(?:%|<!--) (?!hmmproof)([a-z :-]+?)(?: -->)?$", example))


@pytest.mark.parametrize("example", blocks("docs/writing.md", "latex"), ids=lambda text: text[:20])
def test_a_snippet_has_the_verdicts_in_its_comments(example):
    assert outcomes(hmmproof.check(example)) == stated(example) != ""


@pytest.mark.parametrize("example", blocks("docs/writing.md", "markdown"), ids=lambda t: t[:20])
def test_a_file_has_the_verdicts_in_its_comments(example, tmp_path):
    (tmp_path / "notes.md").write_text(example, encoding="utf-8")
    assert outcomes(hmmproof.check_file(tmp_path / "notes.md")) == stated(example) != ""


def test_the_settings_example_declares_what_it_shows(tmp_path):
    (tmp_path / "pyproject.toml").write_text(blocks("docs/writing.md", "toml")[0])
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper/macros.tex").write_text(r"\newcommand{\seen}{x_{1:T}}")
    (tmp_path / "notes.md").write_text(
        r"""
$$p(\seen) = \sum_i F_T(i)$$

$$\sum_i p(z_{t+1} = j | z_t = i) = 1$$

$$p(x_{t+1} | z_{t+1}, x_t) = p(x_{t+1} | z_{t+1})$$
"""
    )
    assert outcomes(hmmproof.check_file(tmp_path / "notes.md")) == "proved verified refuted"


def section(page, title):
    return (ROOT / page).read_text(encoding="utf-8").split(f"## {title}\n")[1].split("\n## ")[0]


def test_the_table_of_codes_is_complete():
    table = section("docs/checking.md", "Why a step is unchecked")
    assert sorted(re.findall(r"(?m)^\| `(.*?)`", table)) == sorted(Gap)


def test_each_limit_is_in_the_manual():
    tables = section("docs/writing.md", "Limits")
    for name, value in vars(limits).items():
        if name.isupper() and not name.startswith(("FILE", "INPUT")):
            assert re.search(rf" {value:,}\b(?!,\d)", tables), name


def test_the_readme_shows_a_real_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes.md").write_text(blocks("README.md", "markdown")[0])
    command, shown = blocks("README.md", "console")[0].split("\n", 1)
    assert command == "$ hmmproof check notes.md"
    assert str(hmmproof.check_file("notes.md")).startswith(shown)


def test_the_readmes_python_runs():
    names = {}
    exec("".join(blocks("README.md", "python")), names)
    assert names["report"].ok


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"\$[^$]+\$|`[^`]+`", "", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in path.read_text("utf-8").lower()
