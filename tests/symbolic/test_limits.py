"""Input that is too large, circular or hostile gets a message, and stops nothing else."""

import tracemalloc
from collections import Counter
from fractions import Fraction
from itertools import pairwise

import pytest
from documents import FORWARD

import hmmproof
from hmmproof.symbolic import terms as tm
from hmmproof.symbolic.explain import mending
from hmmproof.symbolic.interpretation.candidates import candidates
from hmmproof.symbolic.interpretation.glossary import parameters
from hmmproof.symbolic.interpretation.probe import Meter, probe
from hmmproof.symbolic.interpretation.senses import Names
from hmmproof.symbolic.limits import Budget
from hmmproof.symbolic.model import hmm
from hmmproof.symbolic.reading.passage import Passage

GOOD = f"\n\n$${FORWARD}$$\n"
DOUBLING = "".join(rf"\def\{'x' * (n + 1)}{{\{'x' * n}\{'x' * n}}}" for n in range(1, 40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r"\def\a{\a} $P(O) = \a$", "expands without end"),
        (r"\def\a#1{\a{#1#1}} $P(O) = \a x$", "expands without end"),
        (r"\def\x{1}" + DOUBLING + "$P(O) = \\" + "x" * 40 + "$", "expands without end"),
        ("$$P(O) = " + "(" * 10_000 + "1" + ")" * 10_000 + "$$", "nests deeper than the limit"),
        ("$$P(O) = " + "{" * 10_000 + "1" + "}" * 10_000 + "$$", "nests deeper than the limit"),
        ("$$P(O) = " + "x^{" * 5_000 + "}" * 5_000 + "$$", "nests deeper than the limit"),
        ("$$P(O) = " + "1 + " * 20_000 + "1$$", "longer than the limit"),
        ("$$P(O) = " + "1 + " * 5_000 + "1$$", "more than the limit"),
        (r"$$P(o_{t+1000}) = \sum_i P(q_t = i, o_{t+1000})$$", "limit"),
        (r"$$P(O) = (-P(O))^{99999999999}$$", "limit of 200"),
        (r"$$P(O) = 9^{9^{9^{9^9}}} P(O)$$", "exact arithmetic"),
        (r"\input{main}", "includes itself"),
        (r"\input{../secret}", "outside the project"),
        (r"\input{link}", "outside the project"),
        (r"\input{absent}", "does not exist"),
    ],
    ids=lambda value: value[:24],
)
def test_a_limit_is_named_and_the_next_formula_is_checked(tmp_path, text, message):
    (tmp_path / "secret.tex").write_text(GOOD)
    (project := tmp_path / "project").mkdir()
    (project / "link.tex").symlink_to(tmp_path / "secret.tex")
    (project / "main.tex").write_text(text + GOOD)
    refused, good = hmmproof.check_file(project / "main.tex").steps
    assert (refused.verdict, refused.bug, good.verdict) == ("unchecked", False, "proved")
    assert message in refused.message


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "huge.md").open("wb") as file:
        file.truncate(10**9)
    assert "larger than the limit" in hmmproof.check_file(tmp_path / "huge.md").files[0].error


def test_text_is_never_run(tmp_path):
    code = f"__import__('pathlib').Path('{tmp_path}/ran').touch()"
    report = hmmproof.check(f"$$P(O) = {code}$$ <!-- hmmproof: let x = {code} -->")
    assert not report.ok
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def work(monkeypatch):
    """Counts the engines' operations, the members that are read, and the steps that are weighed."""
    counts = Counter()

    def count(owner, name, size):
        original = getattr(owner, name)

        def counted(*arguments, **options):
            counts[name] += size(*arguments, **options)
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, counted)

    count(Budget, "spend", lambda *_: 1)
    count(Passage, "with_edits", lambda *_: 1)
    count(Names, "__init__", lambda _, relations, *rest: len(relations))
    return counts


def nested(count, body, claim):
    """Each name is written in the one before. The first is a filtered probability."""
    names = [rf"\mathrm{{F{a}{b}}}" for a in "ab" for b in "abcdefghijklmno"][:count]
    lines = [rf"{names[0]}_t(i) = p(z_t = i \mid x_{{1:t}})"]
    lines += (f"{new}_t(i) = {body.replace('F', old)}" for old, new in pairwise(names))
    return "\n\n".join(f"$${line}$$" for line in [*lines, claim.replace("F", names[-1])])


@pytest.mark.parametrize(
    ("body", "total", "verdict", "message"),
    [
        ("F_t(i) + F_t(i) + F_t(i) + F_t(i)", 4**10, "verified", "no proof"),
        ("F_t(i) + F_t(i) + F_t(i) + F_t(i)", 5, "refuted", "not equal"),
        ("F_t(i) F_t(i) F_t(i) F_t(i)", 1, "unchecked", "limit of 37,500 operations"),
    ],
)
def test_eleven_definitions_that_each_use_the_one_before_four_times(
    work, body, total, verdict, message
):
    step = hmmproof.check(nested(11, body, rf"\sum_i F_t(i) = {total}")).steps[-1]
    assert step.verdict == verdict
    assert message in step.message
    assert work["spend"] < 4**9  # written out, the last name has four times as many terms


def test_definitions_nest_to_the_stated_depth_and_no_further():
    claims = (nested(n, "2 F_t(i)", rf"\sum_i F_t(i) = {2 ** (n - 1)}") for n in (20, 21))
    deepest, deeper = (hmmproof.check(claim).steps[-1] for claim in claims)
    assert (deepest.verdict, deeper.verdict) == ("proved", "unchecked")
    assert "nest deeper than the limit of 20" in deeper.message


def test_a_long_false_sum_is_refuted_without_trying_each_edit(work):
    (step,) = hmmproof.check(r"\alpha_t(i) = " + " + ".join([r"\beta_t(i)"] * 180)).steps
    assert (step.verdict, step.fix, work["with_edits"]) == ("refuted", None, 0)
    assert work["spend"] < 300_000


def test_the_search_for_a_fix_stops_at_its_limit_on_work(work, monkeypatch):
    monkeypatch.setattr(mending, "FIX_STEPS", 20_000)
    side = " + ".join([r"\beta_t(i)"] * 20)
    assert hmmproof.check(rf"\alpha_t(i) = {side}").steps[0].verdict == "refuted"
    assert 0 < work["with_edits"] < 20_000 / len(side)


def test_a_name_that_is_redefined_often_costs_no_more_each_time(work):
    def weighed(count):
        work.clear()
        lines = [rf"F_t(i) := {n} p(z_t = i)" for n in range(2, count + 2)]
        *definitions, last = hmmproof.check(
            "\n\n".join([*lines, rf"\sum_i F_t(i) = {count + 1}"])
        ).steps
        assert ({step.verdict for step in definitions}, last.verdict) == ({"definition"}, "proved")
        return work["__init__"]

    assert weighed(120) < 4 * weighed(40)


@pytest.mark.parametrize(
    ("formula", "most"),
    [
        (
            lambda n: rf"\alpha_{{{n}}}(j) = \sum_i \alpha_{{{n - 1}}}(i) a_{{ij}} b_j(x_{{{n}}})",
            24,
        ),
        (lambda n: rf"p(z_{{t+{n - 1}}}) = \sum_{{z_t}} p(z_t, z_{{t+{n - 1}}})", 24),
        (lambda n: rf"p(x_{{T-{n - 1}:T}}) = \sum_i p(x_{{T-{n - 1}:T}}, z_T = i)", 24),
        (lambda n: rf"\sum_j a_{{{n},j}} = 1", 24),
    ],
)
def test_a_stated_limit_is_reached_and_named(formula, most):
    at, past = (hmmproof.check(formula(n)).steps[0] for n in (most, most + 1))
    assert (at.verdict, past.verdict) == ("proved", "unchecked")
    assert f"limit of {most}" in past.message


def test_a_false_step_at_a_late_time_gets_its_counterexample():
    (step,) = hmmproof.check(r"\alpha_{20}(j) = \sum_i \alpha_{19}(i) a_{ji} b_j(x_{20})").steps
    assert (step.verdict, len(step.counterexample.observations)) == ("refuted", 20)


def test_a_probe_costs_the_same_whatever_was_probed_before():
    """Or else the order of files would decide which step meets a limit."""
    (best,) = (m for m in candidates(hmm(), (tm.TIME, "z"), dated=False) if m.label == "best score")
    arguments = tm.Time("t"), tm.Var("z", "i")
    name = tm.Apply(tm.Definition("v", parameters((tm.TIME, "z")), best.body), arguments)
    costs = []
    for number in 2, 3:
        side = tm.times(tm.Const(Fraction(number)), name)
        with (meter := Meter()).running():
            assert probe(tm.Claim(side, side, hmm()))
        costs.append(meter.steps)
    assert costs[0] == costs[1] > 100


@pytest.mark.parametrize("every", [1, 10**9])
def test_a_file_with_emoji_and_crlf_takes_at_most_six_times_its_size(tmp_path, every):
    sentence = "The chain moves on, and each state emits one symbol, which is all that we see. " * 3
    text = "".join(f"{sentence}{' 🙂' * (n % every == 0)}\n\n" for n in range(4_000)) + GOOD
    (path := tmp_path / "notes.tex").write_text(text, encoding="utf-8", newline="\r\n")
    # A small file of the same type loads the modules, whose size does not depend on the file's.
    (small := tmp_path / "small.tex").write_text(GOOD)
    hmmproof.check_file(small)
    tracemalloc.start()
    try:
        (step,) = hmmproof.check_file(path).steps
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (step.verdict, step.left.line) == ("proved", 8_003)
    assert peak < 6 * path.stat().st_size
