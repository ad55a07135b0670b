"""What the words around a formula do to its verdict."""

import pytest

import hmmproof

MARKOV = "$$p(x_t | x_{1:t-1}) = p(x_t | x_{t-1})$$"
PLAIN = "# An HMM\n\n$$p(x_t | z_t, z_{t-1}) = p(x_t | z_t)$$\n\nThe states $z_t$ are hidden.\n\n"


def last_verdict(tmp_path, text):
    (path := tmp_path / "notes.md").write_text(text, encoding="utf-8")
    return hmmproof.check_file(path).steps[-1].verdict


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        (f"We have\n{MARKOV}", "refuted"),
        (f"If they formed a chain, we would have\n{MARKOV}", "unchecked"),
        (f"Students write\n{MARKOV}\nwhich is wrong.", "unchecked"),
        (f"Is {MARKOV[1:-1]}?", "unchecked"),
        (f"Take an i.i.d. sequence. Then\n{MARKOV}", "unchecked"),
        (f"Take any sequence. Then\n{MARKOV}", "refuted"),
        (
            f"If $t = 1$ there is nothing to do.\n\nIn general we have, for every model,\n{MARKOV}",
            "refuted",
        ),
        ("Assume that\n$$a_{ij} = a_{ji}$$", "definition"),
        ("It follows that\n$$a_{ij} = a_{ji}$$", "refuted"),
        ("We put\n$$d_i = a_{ii} (1 - a_{ii})$$", "definition"),
        ("The probability of staying once is\n$$d_i = a_{ii}^2 (1 - a_{ii})$$", "unchecked"),
    ],
)
def test_words_around_a_formula(tmp_path, words, verdict):
    assert last_verdict(tmp_path, PLAIN + words) == verdict


@pytest.mark.parametrize(
    ("model", "verdict"),
    [
        ("Each observation depends only on its state.", "proved"),
        ("No observation depends on the previous observation.", "proved"),
        ("Unlike before, each observation depends on the previous observation.", "unchecked"),
        ("Each state depends on the two states before it.", "unchecked"),
    ],
)
def test_a_model_in_words_is_not_the_plain_one(tmp_path, model, verdict):
    step = "$$p(x_{t+1:T} | z_t, x_{1:t}) = p(x_{t+1:T} | z_t)$$"
    assert last_verdict(tmp_path, f"# Our HMM\n\n{model}\n\n{step}") == verdict


def test_a_first_order_assumption_does_not_state_a_second_order_model(tmp_path):
    text = """# A second-order HMM

Recall that $$p(z_t | z_{1:t-1}) = p(z_t | z_{t-1})$$ We now take
$$p(z_t | z_{1:t-1}) = p(z_t | z_{t-1}, z_{t-2})$$
$$p(z_{t+1} | z_t, z_{t-1}) = p(z_{t+1} | z_t)$$"""
    assert last_verdict(tmp_path, text) == "refuted"


def test_a_macro_file_may_open_a_display(tmp_path):
    (tmp_path / "macros.tex").write_text(
        r"\newcommand{\be}{\begin{equation}} \newcommand{\ee}{\end{equation}}"
    )
    (path := tmp_path / "notes.tex").write_text("\\be\n\\beta_T(i)\n=\n0\n\\ee\n")
    (tmp_path / "pyproject.toml").write_text('[tool.hmmproof]\nmacros = ["macros.tex"]\n')
    assert [step.verdict for step in hmmproof.check_file(path).steps] == ["refuted"]


def test_no_pass_on_the_textbook_meaning_where_other_steps_need_another(tmp_path):
    text = r"""# Filtering in an HMM

Here $\alpha_t(j)$ is the belief.
$$\sum_j \alpha_t(j) = 1$$
$$\alpha_t(j) p(x_{1:t}) = p(x_{1:t}, z_t = j)$$
$$p(x_{1:T}) = \sum_j \alpha_T(j)$$"""
    assert last_verdict(tmp_path, text) == "unchecked"


@pytest.mark.parametrize(
    "step", ["P(Dry, Dry, Rain) = P(Dry) P(Rain | Dry)", "P(Rain | Rain) P(Dry) = P(Dry)"]
)
def test_values_in_a_row_are_not_taken_for_events(tmp_path, step):
    assert last_verdict(tmp_path, f"# A Markov chain\n\n$${step}$$") == "unchecked"
