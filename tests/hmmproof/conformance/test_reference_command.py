"""`hmmproof reference`"""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from hmmproof.cli import main

TEXT = (Path(__file__).parents[3] / "examples" / "tree-rings.json").read_text()
MODEL = json.loads(TEXT)


@pytest.fixture
def reference(tmp_path):
    def run(content, *options):
        if isinstance(content, dict):
            content = json.dumps(MODEL | content)
        path = tmp_path / "model.json"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return CliRunner().invoke(main, ["reference", str(path), *options], catch_exceptions=False)

    return run


def test_decimals_are_read_as_written(reference):
    result = json.loads(reference(TEXT, "--format", "json").output)
    assert result["exact"]["likelihood"] == "12037/1250000"  # 0.0096296, as Stamp prints it
    assert result["certified"]["likelihood"] == 0.0096296
    assert result["exact"]["alpha"][0] == ["3/50", "7/25"]
    assert result["certified"]["path"] == [1, 1, 1, 0]


def test_the_table_has_every_quantity_and_short_fractions(reference):
    output = reference(TEXT).output
    for name in "likelihood", "alpha", "beta", "gamma", "xi", "path", "new_transition":
        assert f"{name}: " in output
    assert "0.18816980975326078 (2265/12037)" in output  # 0.06 * 0.0302 / 0.0096296


def test_a_file_saved_on_windows_gives_the_same(reference):
    assert reference("\ufeff" + TEXT.replace("\n", "\r\n")).output == reference(TEXT).output


def test_a_long_sequence_shows_logarithms_where_doubles_underflow(reference):
    change = {"observations": [0, 1, 2] * 300}
    output = reference(change).output
    assert output.startswith("log_likelihood")
    assert "log_alpha" in output
    assert "880 more rows" in output
    result = json.loads(reference(change, "--format", "json").output)
    assert (result["exact"], len(result["certified"]["gamma"])) == ({}, 900)


def test_an_impossible_sequence_has_alpha_but_no_posterior(reference):
    change = {"emission": [[1, 0, 0], [1, 0, 0]]}
    assert "no path explains step 1" in reference(change).output
    result = json.loads(reference(change, "--format", "json").output, parse_constant=pytest.fail)
    assert result["certified"]["log_likelihood"] == "-inf"
    assert "gamma" not in result["certified"]


def test_the_variants(reference):
    change = {"transition": [[[0.5, 0], [0, 0.25]]], "end": [0.5, 0.75], "lengths": [1, 2]}
    change["observations"] = [None, None, None]
    result = json.loads(reference(change, "--format", "json").output)
    assert result["exact"]["likelihood"] == ["3/5", "9/40"]  # .3 + .3, and .15 + .075
    assert "new_end" in reference(change).output
    assert "(no moves)" in reference({"observations": [0]}).output
    logs = {"observations": None, "log_likelihoods": [[-0.25, "-inf"]], "initial": [1, 0]}
    assert "log P(o)\n  -0.25\n" in reference(logs).output


def test_a_gaussian_and_the_gradient(reference):
    change = {
        "initial": [1],
        "transition": [[1]],
        "emission": None,
        "means": [0],
        "covariances": [4],
    }
    change["observations"] = [0.1, None, "1/2"]
    result = json.loads(reference(change, "--format", "json").output)
    found = result["certified"]
    assert (found["new_means"], found["new_covariances"], result["exact"]) == ([0.3], [0.04], {})
    assert (found["gradient_means"], found["gradient_transition"]) == ([0.15], [[2]])
    assert "new_covariances: after one step" in reference(change).output


def test_long_work_shows_progress_in_a_terminal_only(reference, monkeypatch):
    assert reference(TEXT).stderr == ""
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    result = reference(TEXT, "--format", "json")
    assert "Computing gradient" in result.stderr
    assert json.loads(result.stdout)["format"] == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not JSON at line 1, column 1"),
        (TEXT.replace('"2/5"', "2/5"), 'a fraction goes in quotes, as "3/10"'),
        (TEXT.encode("utf-16"), "not UTF-8"),
        ("[" * 100_000, "nested too deeply"),
        (" " * 20_000_001, "larger than 20 MB"),
        ("[]", "expected an object"),
        ("{}", "the field 'initial' is missing"),
        (TEXT.replace('"comment"', '"initial"'), "'initial' is given twice"),
        ({"means": [0, 1], "covariances": [1, 1]}, "in place of emission"),
        ({"emission": None, "means": [0, 1]}, "needs both means and covariances"),
        ({"transitions": 1}, "did you mean 'transition'?"),
        ({"\x1b[2J": 1}, r"unknown field '\x1b[2J'"),
        ({"initial": {"a": 1}}, "initial is"),
        ({"emission": [[0.1, 0.4, 0.5], [0.7, "0,2", 0.1]]}, "emission[1][1] is '0,2'"),
        ({"observations": [1, 2, 3]}, "observations[2] is 3, but the symbols are 0 to 2"),
        ({"observations": "0102"}, "observations must be a flat list"),
        ({"observations": [0] * 1_000_001}, "the limit is 4,000,000"),
        ({"initial": json.loads("[" * 40 + '"1/2"' + "]" * 40)}, "nested too deeply"),
        ({"lengths": [[1], [1, 2]]}, "lengths has rows of different lengths"),
    ],
    ids=lambda value: str(value)[:30].strip(),
)
def test_a_bad_file_gets_one_line_that_names_the_cause(reference, content, cause):
    result = reference(content)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert len(result.output.splitlines()) == 1


def test_a_missing_file():
    result = CliRunner().invoke(main, ["reference", "absent.json"])
    assert (result.exit_code, result.stderr) == (
        2,
        "error: absent.json: No such file or directory\n",
    )
