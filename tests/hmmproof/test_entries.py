"""A report leads with its false steps, and gives each cause once."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from documents import FORWARD, TRANSPOSED

import hmmproof
from hmmproof.render.html import as_html
from hmmproof.render.terminal import as_text
from hmmproof.symbolic.report import Problem

MACROS = "".join(f"$$P(O) = {n} \\lik$$\n\n" for n in range(1, 43))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    (folder / "a.md").write_text(f"$$P(O) = \\other$$\n\n$${FORWARD}$$\n\n{MACROS}")
    (folder / "b.md").write_text(f"$$P(O) = \\lik$$\n\n$${TRANSPOSED}$$\n\n$$\\beta_T(i) = 2$$")
    return hmmproof.check_file(folder)


def headings(text):
    return re.findall(r"(?m)^((?:refuted|malformed|unchecked|proved).*)", text)


def test_the_terminal_has_false_steps_first_and_then_the_commonest_cause(report):
    assert headings(as_text(report)) == [
        "refuted: the two sides are not equal",
        "refuted: the two sides are not equal",
        r"unchecked[unknown-macro]: \lik is an unknown macro",
        r"unchecked[unknown-macro]: \other is an unknown macro",
    ]
    assert re.search(r"False steps, at the top: \S+b.md lines 3, 5\n", as_text(report))


def test_an_entry_names_the_remedy_and_every_place(report):
    entry = as_text(report).split("\n\n")[2]
    lines = ", ".join(map(str, range(7, 88, 2)))
    assert "a.md:5:" in entry
    assert re.search(rf"42 more steps, at \S+a.md lines {lines}; \S+b.md line 1$", entry)
    assert "--macros FILE" in entry


def test_verbose_lists_every_step_in_its_order(report):
    verdicts = [re.match(r"\w+", line)[0] for line in headings(as_text(report, verbose=True))]
    assert verdicts == ["unchecked", "proved", *["unchecked"] * 43, "refuted", "refuted"]


def test_the_page_has_one_line_for_each_cause(report):
    page = ElementTree.fromstring(as_html(report).partition("<body>")[2].partition("</body>")[0])
    assert [h.text for h in page.iter("h2")] == ["False steps", "Unchecked steps", "All steps"]
    causes = page.findall(".//section[@id='unchecked']/div/details/summary")
    first, second = ("".join(cause.itertext()) for cause in causes)
    assert re.match(r"43 steps \\lik is an unknown macro .*--macros", first)
    assert second.startswith(r"1 step \other")


def test_a_short_notebook_output_opens_each_cause_once():
    output = ElementTree.fromstring(hmmproof.check(MACROS[:60])._repr_html_())
    opened = [each.get("open") is not None for each in output.findall(".//details[@class='why']")]
    assert opened == [True, False, False]


def test_a_wrong_member_is_one_entry_for_its_two_steps():
    wrong = TRANSPOSED.partition("=")[2]
    report = hmmproof.check(f"$$\\alpha_{{t+1}}(j) ={wrong} = p(o_{{1:t+1}}, q_{{t+1}} = j)$$")
    assert len(report.failures) == 2
    assert len(headings(str(report))) == 1
    assert "1 more step" in str(report)


def test_the_baseline_makes_no_entry_and_no_plain_pass(report):
    file = report.files[1]
    steps = tuple(replace(step, in_baseline=True) for step in file.steps)
    known = hmmproof.Report(
        (replace(file, steps=steps, warnings=(Problem("one is mended"),)),), True
    )
    assert headings(str(known)) == []
    assert str(known).startswith(f"warning: {file.path}: one is mended")
    assert str(known).endswith("\n3 in the baseline, 1 warning in 1 file")
    page = as_html(known)
    assert (" as expected" in page, " passed" in page, "one is mended" in page) == (
        True,
        False,
        True,
    )
