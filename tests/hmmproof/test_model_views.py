"""What each format says about the model that a step is decided in."""

import json
from xml.etree import ElementTree

import pytest

import hmmproof
from hmmproof.render.github import as_github
from hmmproof.render.json import as_json
from hmmproof.render.terminal import as_text

FACTORS = "p(z_t | z_{t-1}) p(x_t | x_{t-1}, z_t)"
DOCUMENT = rf"""# Autoregressive

<!-- hmmproof: model {FACTORS} -->

$$p(x_{{t+1}} \mid z_{{t+1}}, x_t) = p(x_{{t+1}} \mid z_{{t+1}}), \quad t = 1, \dots, T-1$$

# Plain

<!-- hmmproof: model p(z_t | z_{{t-1}}) p(x_t | z_t) -->

$$p(x_{{t+1}} \mid z_{{t+1}}, x_t) = p(x_{{t+1}} \mid z_{{t+1}})$$
"""


@pytest.fixture(scope="module")
def report():
    return hmmproof.check(DOCUMENT)


def test_text_gives_the_model_the_open_path_and_a_table_for_each_factor(report):
    for text in str(report), as_github(report).replace("%0A", "\n"):
        assert "open path: x_{t+1} ← x_t\n" in text
        tables = [line.split("  ")[0] for line in map(str.strip, text.split("\n")) if "[" in line]
        assert tables[:4] == ["P(z_1)", "P(x_1 | z_1)", "P(z_t | z_{t-1})", "P(x_t | x_{t-1}, z_t)"]
    models = [
        line.partition(": ")[2] for line in str(report).split("\n") if line.startswith("Model")
    ]
    assert models == [FACTORS, "p(z_t | z_{t-1}) p(x_t | z_t)"]


def test_json_points_from_each_step_to_its_model(report):
    (file,) = json.loads(as_json(report))["files"]
    kinds = [(step["verdict"], file["models"][step["model"]]["kind"]) for step in file["steps"]]
    assert kinds == [("refuted", "directed"), ("proved", "hmm")]
    example = file["steps"][0]["counterexample"]
    assert [example[key] for key in ("initial", "transition", "emission")] == [[], [], []]


def test_html_draws_each_model_and_shows_the_stated_range(report):
    page = ElementTree.fromstring(report._repr_html_())
    drawn = [each for each in page.findall("details") if each.find(".//{*}svg") is not None]
    assert [each.get("open") is not None for each in drawn] == [True, False]
    assert drawn[0].findtext(".//{*}title") == FACTORS
    (condition,) = page.findall(".//span[@class='condition']")
    assert "".join(condition.find(".//math").itertext()).strip() == "t=1,…,T−1"


def test_an_unchecked_step_shows_its_code():
    report = hmmproof.check(r"P(A, B \mid C) = P(A \mid C) P(B \mid C)")
    assert str(report).startswith(f"unchecked[{report.steps[0].code}]: ")
    assert "no model" in str(report)


def test_a_dependence_is_shown_by_an_example_in_which_the_factorisation_fails():
    report = hmmproof.check("% hmmproof: model p(a) p(b) p(c | a, b)\n" r"a \not\perp b \mid c")
    text = as_text(report, verbose=True)
    assert "= example:" in text
    assert "read as: P(a, b | c)  ≠  P(a | c) P(b | c)" in text


def test_the_report_says_where_the_joint_used_numbers():
    exact = "used exact numbers in place of symbols"
    assert exact in str(hmmproof.check(r"\max_i \alpha_t(i) = \max_j p(x_{1:t}, z_t = j)"))
    assert exact not in str(hmmproof.check(r"\beta_T(i) = 1"))
