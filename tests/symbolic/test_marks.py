"""What an author tells the tool: marks on steps, and declarations of notation."""

import pytest
from documents import FORWARD, TRANSPOSED, file_verdicts

import hmmproof

COMMENTS = {
    "a.md": ("<!-- hmmproof: {} -->\n", "$${}$$\n\n"),
    "a.tex": ("% hmmproof: {}\n", "\\[ {} \\]\n\n"),
    "a.rst": (".. hmmproof: {}\n\n", ".. math:: {}\n\n"),
}
# True only if `u` is the hidden one.
AMBIGUOUS = r"P(u_{t+1} \mid u_t, w_t) = P(u_{t+1} \mid u_t)"


def marked(tmp_path, name, mark, *formulas):
    comment, display = COMMENTS[name]
    path = tmp_path / name
    path.write_text(comment.format(mark) + "".join(map(display.format, formulas)))
    return hmmproof.check_file(path)


@pytest.mark.parametrize("name", COMMENTS)
def test_a_mark_covers_the_next_formula_only(tmp_path, name):
    report = marked(tmp_path, name, "ignore", TRANSPOSED, FORWARD)
    assert [step.verdict for step in report.steps] == ["skipped", "proved"]
    assert report.ok
    report = marked(tmp_path, name, "expect-fail a is transposed", TRANSPOSED, TRANSPOSED)
    assert [step.expected for step in report.steps] == ["a is transposed", None]
    assert not report.ok


@pytest.mark.parametrize("name", COMMENTS)
def test_an_expected_failure_passes_only_while_it_fails(tmp_path, name):
    assert marked(tmp_path, name, "expect-fail", TRANSPOSED).ok
    for formula in FORWARD, r"P(O) = \unknown":
        report = marked(tmp_path, name, "expect-fail", formula)
        assert report.exit_code == 1
        assert "marked to fail" in report.files[0].problems[0].message


def test_a_mark_inside_a_chain_covers_its_row(tmp_path):
    text = r"""\begin{align} P(O) &= \sum_i \alpha_T(i) \\
        &= \sum_i \beta_1(i) \\ % hmmproof: ignore
        &= 1 \end{align}"""
    assert file_verdicts(tmp_path / "a.tex", text) == "proved skipped refuted"


@pytest.mark.parametrize("name", COMMENTS)
def test_declared_letters_outrank_inference(tmp_path, name):
    assert marked(tmp_path, name, "hidden=u observed=w", AMBIGUOUS).steps[0].verdict == "proved"
    assert marked(tmp_path, name, "hidden=w observed=u", AMBIGUOUS).steps[0].verdict == "refuted"


@pytest.mark.parametrize(
    ("declaration", "formula"),
    [
        (r"let F_t(i) = P(o_{1:t}, q_t = i)", r"P(O) = \sum_i F_T(i)"),
        (r"let a_{ij} = P(q_{t+1} = i | q_t = j)", TRANSPOSED),
        (r"\newcommand{\fw}{\alpha}", r"P(O) = \sum_i \fw_T(i)"),
        ("macros=own.tex", r"P(O) = \sum_i \fw_T(i)"),
        ("first-time=0", r"\alpha_0(i) = \pi_i b_i(o_0) \cdot \beta_{T-1}(i) + 0 P(o_1)"),
        ("length=m", r"P(O) = \sum_i \alpha_m(i)"),
        ("states=2", r"P(O) = \alpha_T(1) + \alpha_T(2)"),
    ],
)
def test_a_declaration_supplies_what_is_missing(tmp_path, declaration, formula):
    (tmp_path / "own.tex").write_text(r"\def\fw{\alpha}")
    assert marked(tmp_path, "a.md", declaration, formula).ok
    (tmp_path / "b.md").write_text(f"$${formula}$$")
    assert declaration == "first-time=0" or not hmmproof.check_file(tmp_path / "b.md").ok


def test_an_unchecked_step_shows_the_declaration_to_add():
    [step] = hmmproof.check(r"P(O) = \sum_i \fw_T(i)").steps
    assert step.verdict == "unchecked"
    assert r"\newcommand{\fw}" in step.help


@pytest.mark.parametrize(
    "formula",
    [
        r"P(O) = \sum_j F_T(j)",
        r"\alpha_{t+1}(j) = \sum_i \alpha_t(i) b_i(o_t) a_{ij}",
        r"\max_Q P(O, Q) = \max_j W_T(j)",
        r"\log P(O) = \sum_{t=1}^T \log c_t",
        r"\log P(O) = \log \sum_j \exp \hat u_T(j)",
        TRANSPOSED,
    ],
)
def test_the_declaration_in_the_help_works_when_it_is_pasted(formula):
    [before] = hmmproof.check(f"$${formula}$$").steps
    assert before.verdict in ("unchecked", "refuted")
    declaration = before.help[before.help.index("hmmproof:") :]
    [after] = hmmproof.check(f"<!-- {declaration} -->\n\n$${formula}$$").steps
    assert after.verdict == "proved"


@pytest.mark.parametrize(
    "formula",
    [
        r"p(s_{t+1} \mid s_t, s_{t-1}) = p(s_{t+1} \mid s_t)",
        r"p(y_t \mid s_t, s_{t-1}) = p(y_t \mid s_t)",
    ],
)
def test_the_model_in_the_help_works_when_it_is_pasted(tmp_path, formula):
    (tmp_path / "b.md").write_text(f"$${formula}$$")
    [before] = hmmproof.check_file(tmp_path / "b.md").steps
    assert (before.verdict, before.code) == ("unchecked", "no-model")
    declaration = before.help.partition("hmmproof: ")[2]
    assert [s.verdict for s in marked(tmp_path, "a.md", declaration, formula).steps] == ["proved"]


def test_the_project_declares_for_all_its_documents(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "own.tex").write_text(r"\def\fw{F}")
    (tmp_path / "pyproject.toml").write_text(
        "[tool.hmmproof]\nhidden = 'w'\nobserved = ['u']\nmacros = 'own.tex'\n"
        "let = ['F_t(i) = P(u_{1:t}, w_t = i)']\n"
    )
    text = f"$${AMBIGUOUS}$$ $$P(u_{{1:t}}) = \\sum_i \\fw_t(i)$$"
    assert file_verdicts(tmp_path / "docs" / "a.md", text) == "refuted proved"


@pytest.mark.parametrize(
    ("mark", "message"),
    [
        ("ignroe", "unknown mark 'ignroe'"),
        ("hiden=z", "unknown setting 'hiden'"),
        ("first-time=2", "not a value for first-time"),
        ("hidden=z observed=z", "both hidden and observed"),
        ("assume the chain is symmetric", "needs a formula"),
        ("model p(x_t | z_t) p(z_t | x_t)", "cycle"),
        ("model p(x_1) p(x_T | x_1)", "this is no model"),
        ("macros=../own.tex", "outside the project"),
    ],
)
def test_a_mistyped_comment_is_an_error_at_its_line(tmp_path, mark, message):
    report = marked(tmp_path, "a.md", mark, FORWARD)
    assert report.exit_code == 2
    assert report.files[0].error.startswith("line 1: ")
    assert message in report.files[0].error


def test_a_broken_configuration_is_an_error(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.hmmproof]\nhiden = 'z'\n")
    assert "pyproject.toml" in marked(tmp_path, "a.md", "ignore", FORWARD).files[0].error


HEADINGS = {
    "a.md": ("# A\n\n", "## B\n\n"),
    "a.tex": ("\\section{A}\n", "\\subsection{B}\n"),
    "a.rst": ("AAAA\n====\n\n", "BBBB\n----\n\n"),
}


@pytest.mark.parametrize("name", COMMENTS)
@pytest.mark.parametrize(
    ("layout", "ignored", "idle"),
    [
        ("# f section f ## f # f", "-ii-", 0),
        ("# ## section f ## f", "i-", 0),
        ("section f # f", "i-", 0),
        ("# f section # f", "--", 1),
        ("f # file f # f", "iii", 0),
        ("# section ignore f f ignore", "ii", 1),
        ("file", "", 1),
    ],
)
def test_what_a_wide_mark_covers_and_which_marks_are_idle(tmp_path, name, layout, ignored, idle):
    (comment, display), (section, subsection) = COMMENTS[name], HEADINGS[name]
    parts = {"#": section, "##": subsection, "f": display.format(TRANSPOSED)}
    parts |= {kind: comment.format(f"ignore-{kind} a draft") for kind in ("section", "file")}
    parts["ignore"] = comment.format("ignore")
    (tmp_path / name).write_text("".join(parts[part] for part in layout.split()))
    [file] = hmmproof.check_file(tmp_path / name).files
    assert "".join({"skipped": "i", "refuted": "-"}[s.verdict] for s in file.steps) == ignored
    assert [warning.message for warning in file.warnings] == ["this mark covers no step"] * idle


def test_a_file_mark_reaches_neither_the_includer_nor_the_included(tmp_path):
    step = f"\\[ {TRANSPOSED} \\]\n"
    (tmp_path / "b.tex").write_text(f"% hmmproof: ignore-file\n{step}\\input{{c}}")
    (tmp_path / "c.tex").write_text(step)
    assert file_verdicts(tmp_path / "a.tex", f"\\input{{b}}\n{step}") == "refuted skipped refuted"
