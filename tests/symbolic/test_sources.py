"""Where formulas are found in each type of file, and where they are not."""

import json
import os
import subprocess

import pytest
from documents import FORWARD, TRANSPOSED, file_verdicts

import hmmproof
from hmmproof.symbolic.sources import files
from hmmproof.symbolic.sources.document import Formula, Heading, Prose

HOLDS_FORMULAS = {
    "inline.md": "So $@$ holds.",
    "display.md": "So $$@$$ holds.",
    "round.md": r"So \(@\) holds.",
    "square.md": "\\[\n@\n\\]",
    "escaped-for-jekyll.md": "---\nlayout: post\n---\n\\\\[ @ \\\\]",
    "github-fence.md": "```math\n@\n```",
    "github-inline.md": "So $`@`$ holds.",
    "myst-fence.md": "```{math}\n:label: forward\n@\n```",
    "myst-role.md": "So {math}`@` holds.",
    "myst-admonition.md": "````{note}\n$$@$$\n````",
    "quarto.qmd": "::: {#thm-a}\n$$\n@\n$$ {#eq-forward}\n:::",
    "bookdown.Rmd": "\\begin{equation}\n@ (\\#eq:forward)\n\\end{equation}",
    "quote.md": "> $$\n> @\n> $$",
    "list.md": "1. Step:\n\n    $$@$$",
    "table.md": "| a | b |\n|---|---|\n| step | $@$ |",
    "prices.md": "It costs $5 and $6.\n\n$$@$$",
    "script.md": '<script type="math/tex; mode=display">@</script>',
    "unclosed.md": "$$@\n\nMore words follow here.",
    "paper.tex": "\\begin{document}\n\\begin{align*}\n@ % a remark\n\\end{align*}\n\\end{document}",
    "shorthand.tex": "\\def\\be{\\begin{equation}}\\def\\ee{\\end{equation}}\n\\be @ \\ee",
    "wrapper.tex": "\\def\\so#1#2{So \\[ #2 \\label{#1} \\]}\n\\so{a}{@}",
    "loop.tex": "\\begin{algorithmic}\\For{$t = 1, \\dots, T-1$}\n\\State $@$",
    "sweave.Rnw": "<<a>>=\nx$y = 1\n@@\n\\[ @ \\]",
    "directive.rst": ".. math::\n   :label: forward\n\n   @\n",
    "role.rst": "So :math:`@` holds.",
    "bare.txt": "Some words stand here.\n@",
    "UPPER.MD": "$$@$$",
}
HOLDS_NONE = {
    "fence.md": "```python\n$@$\n```",
    "indented.md": "Code:\n\n    $@$",
    "span.md": "Type `$@$` there.",
    "comment.md": "<!-- $@$ -->",
    "chunk.Rmd": "```{r}\n$@$\n```",
    "comment.tex": "% $@$",
    "verbatim.tex": "\\begin{verbatim}\n$@$\n\\end{verbatim}",
    "off.tex": "\\iffalse $@$ \\fi",
    "after-the-end.tex": "\\begin{document}\\end{document}$@$",
    "literal.rst": "Type::\n\n   :math:`@`\n",
    "comment.rst": ".. old\n   :math:`@`\n",
}


def filled(template, formula):
    return template.replace("@@", "\0").replace("@", formula).replace("\0", "@") + "\n"


@pytest.mark.parametrize("name", HOLDS_FORMULAS)
def test_a_formula_is_found_at_its_place(tmp_path, name):
    path = tmp_path / name
    assert file_verdicts(path, filled(HOLDS_FORMULAS[name], FORWARD)) == "proved"
    text = filled(HOLDS_FORMULAS[name], TRANSPOSED)
    path.write_text(text)
    [step] = hmmproof.check_file(path).steps
    assert step.verdict == "refuted"
    line = text.splitlines()[step.right.line - 1]
    assert line[step.right.column - 1 :].startswith(TRANSPOSED.partition(" = ")[2])


@pytest.mark.parametrize("name", HOLDS_NONE)
def test_code_and_comments_are_not_mathematics(tmp_path, name):
    assert file_verdicts(tmp_path / name, filled(HOLDS_NONE[name], TRANSPOSED)) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\\beta_T(i)=1\n\\beta_T(i)=2\n\\beta_T(i)=1\n\\beta_T(i)=3", "proved refuted " * 2),
        ("\\beta_T(i)=1\nP(O) = 1", "proved refuted"),
        ("P(O)\n= \\sum_i \\alpha_T(i)\n= \\sum_i \\beta_1(i)", "proved refuted"),
        ("\\beta_T(i)=\\begin{cases}\n2\n\\end{cases}\n\\beta_T(i)=1", "refuted proved"),
        ("\\beta_T(i)=1\n% hmmproof: ignore\n\\beta_T(i)=2", "proved skipped"),
        ("\\beta_T(i)=1\nAnd then we get \\beta_T(i)=2", "proved unchecked"),
    ],
)
def test_no_bare_line_is_passed_over(tmp_path, text, expected):
    assert file_verdicts(tmp_path / "notes.txt", text) == expected.strip()
    assert [step.verdict for step in hmmproof.check(text).steps] == expected.split()


def test_of_text_copied_from_a_page_only_the_latex_counts(tmp_path):
    glyphs = "\n".join("βT(i)=1")
    text = f"The last one is\n{glyphs}\n\\beta_T(i)=1\nβT\u200b(i)=1\nP(O)=∑i\u200bαT\u200b(i)\n"
    assert file_verdicts(tmp_path / "pasted.txt", text) == "proved"


def test_a_notebook_counts_all_cells_and_runs_none(tmp_path):
    ran = tmp_path / "ran"
    cells = [
        {"cell_type": "code", "source": f"open({str(ran)!r}, 'w')  # ${TRANSPOSED}$"},
        {"cell_type": "markdown", "source": ["Text.\n", "\n", f"$${FORWARD}$$"]},
        {"cell_type": "code", "source": f"%%check\n{TRANSPOSED}", "outputs": []},
    ]
    path = tmp_path / "notes.ipynb"
    path.write_text(json.dumps({"cells": cells, "nbformat": 4}))
    found = [(s.verdict, s.cell, s.right.line) for s in hmmproof.check_file(path).steps]
    assert found == [("proved", 2, 3), ("refuted", 3, 2)]
    assert not ran.exists()


@pytest.mark.parametrize(
    "definition",
    [
        r"\newcommand{\fw}[2]{\alpha_{#1}(#2)}",
        r"\newcommand\fw[2]{\alpha_{#1}(#2)}",
        r"\def\fw#1#2{\alpha_{#1}(#2)}",
        r"\let\al\alpha \newcommand*{\fw}[2]{\al_{#1}(#2)}",
        r"\newcommand{\inner}[2][T]{\alpha_{#1}(#2)} \newcommand{\fw}[2]{\inner[#1]{#2}}",
    ],
)
def test_macros(tmp_path, definition):
    text = definition + r" \DeclareMathOperator{\Pb}{P} $\Pb(O) = \sum_i \fw{@}{i}$"
    assert file_verdicts(tmp_path / "a.tex", text.replace("@", "T")) == "proved"
    assert file_verdicts(tmp_path / "a.tex", text.replace("@", "1")) == "refuted"


def test_an_included_file_is_checked_once_in_its_documents_notation(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "own.sty").write_text(r"\newcommand{\fw}{\alpha}")
    (tmp_path / "parts" / "one.tex").write_text("\n" + r"$P(O) = \sum_i \fw_T(i)$")
    (tmp_path / "main.tex").write_text(r"\usepackage{amsmath,own} \input{parts/one}")
    report = hmmproof.check_file(tmp_path)
    found = [(f.path, step.verdict, step.right.line) for f in report.files for step in f.steps]
    assert found == [(str(tmp_path / "parts" / "one.tex"), "proved", 2)]


def test_a_folder_leaves_out_what_git_ignores(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / ".gitignore").write_text("build/\n")
    for name in "notes.md", "sub/笔记.TEX", "build/copy.md", ".hidden/copy.md", "script.py":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"$${FORWARD}$$")
    paths = [file.path for file in hmmproof.check_file(tmp_path).files]
    assert paths == [str(tmp_path / "notes.md"), str(tmp_path / "sub" / "笔记.TEX")]
    assert hmmproof.check_file(tmp_path / "build").ok


def test_a_repository_inside_a_folder_is_searched_by_its_own_rules(tmp_path):
    for folder in tmp_path, tmp_path / "module":
        subprocess.run(["git", "init", "-q", folder], check=True)
    (tmp_path / "module" / ".gitignore").write_text("draft.md\n")
    for name in "draft.md", "module/notes.md", "module/draft.md":
        (tmp_path / name).write_text(f"$${FORWARD}$$")
    link = ["git", "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module"]
    subprocess.run(link, cwd=tmp_path, check=True)
    paths = [file.path for file in hmmproof.check_file(tmp_path).files]
    assert paths == [str(tmp_path / "draft.md"), str(tmp_path / "module" / "notes.md")]


def test_what_cannot_be_opened_in_a_folder_is_reported(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):  # permissions do not stop root
        if os.fspath(path).endswith("closed"):
            raise PermissionError(13, "Permission denied", os.fspath(path))
        return real(path)

    (tmp_path / "closed").mkdir()
    (tmp_path / "link.md").symlink_to("absent.md")
    monkeypatch.setattr(os, "scandir", scandir)
    errors = [file.error for file in hmmproof.check_file(tmp_path).files]
    assert errors == ["permission denied", "no such file or directory"]


def test_a_notebook_is_read_as_jupyter_reads_it(tmp_path):
    output = {"data": {"application/json": [float("nan"), float("-inf"), "HUGE"]}}
    cells = [
        {"cell_type": "code", "source": f"\n  %%check --strict\n{FORWARD}", "outputs": [output]},
        {"cell_type": "code", "source": f"%%markdown\n\ud83d ${TRANSPOSED}$"},
        {"cell_type": "raw", "source": f"${TRANSPOSED}$"},
        {"cell_type": "raw", "source": f"${FORWARD}$", "metadata": {"format": "text/latex"}},
    ]
    path = tmp_path / "notes.ipynb"
    path.write_text(json.dumps({"cells": cells}).replace('"HUGE"', "9" * 5000))
    found = [(s.verdict, s.cell, s.right.line) for s in hmmproof.check_file(path).steps]
    assert found == [("proved", 1, 3), ("refuted", 2, 2), ("proved", 4, 1)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "Title\n=====\n> We **assume** [a&nbsp;chain](b.html)<br> $x$ of `x`{.py}\n\n- T"),
        ("a.rst", "Title\n=====\nWe **assume** :term:`a chain` :math:`x` of ``x``\n\n.. x\n\nT"),
        (
            "a.tex",
            "\\documentclass{article}\\def\\c{chain}\\begin{document}\\section{Title}\\label{x}\n"
            "We \\emph{assume}% not\n{} a~\\c{} $x$\n\\index{x}\nof \\verb|x|\\cite[2]{x}\n\nT",
        ),
    ],
)
def test_prose_holds_the_rendered_words_and_their_paragraphs(name, text):
    items = list(files.read(name, text))
    assert [item.title for item in items if isinstance(item, Heading)] == ["Title"]
    shown = (i.text for i in items if isinstance(i, Prose) or getattr(i, "text", "") == "x")
    paragraphs = [" ".join(part.split()) for part in "".join(shown).split("\n\n")]
    assert " / ".join(filter(None, paragraphs)).endswith("We assume a chain x of / T")


def test_blocks_are_the_same_wherever_a_long_file_is_cut():
    unit = (
        "1. One $a$\n\n    $b$\n\n    ```\n" + "    $no$\n\n" * 40 + "    ```\n\nA.\n\n    $no$\n\n"
    )
    text = unit * 200 + "~~~\n" + "$no$\n\n" * 8_000 + "~~~\n" + "words $c$\n" * 5_000
    found = "".join(item.text for item in files.read("a.md", text) if isinstance(item, Formula))
    assert found == "ab" * 200 + "c" * 5_000


@pytest.mark.parametrize("name", ["a.md", "a.tex", "a.txt"])
def test_an_opener_without_a_closer_reaches_only_to_the_next_one(tmp_path, name):
    text = r"\( x " * 2_000 + rf"\( {TRANSPOSED} \( {FORWARD} \)"
    assert file_verdicts(tmp_path / name, text) == "refuted proved"
