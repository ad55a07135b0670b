"""What each kind of markup renders, from the cases in `markup/`."""

import re
from pathlib import Path

import pytest
from docutils import core, nodes

import hmmproof

SIDES = {"LEFT": "P(O)", "RIGHT": r"\sum_i \alpha_T(i)"}
WORDS = SIDES | {"STEP": " = ".join(SIDES.values()), "FALSE": r"P(O) = \sum_i \beta_1(i)"}


def filled(text):
    return re.sub(rf"(?<![=\w])({'|'.join(WORDS)})\b", lambda word: WORDS[word[0]], text)


def cases(pattern):
    for table in sorted((Path(__file__).parent / "markup").glob(pattern)):
        for case in re.split(r"^== ?(?!=)", table.read_text("utf-8"), flags=re.MULTILINE)[1:]:
            head, _, body = case.partition("\n")
            verdicts, name, title = map(str.strip, head.split("|"))
            parts = [name, *re.split(r"^-- (\S+)\n", filled(body), flags=re.MULTILINE)]
            files = dict(zip(parts[::2], parts[1::2], strict=True))
            yield pytest.param(files, verdicts.split(), id=f"{name}: {title}")


@pytest.mark.parametrize(("files", "expected"), list(cases("*.cases")))
def test_what_is_rendered_gets_a_verdict_and_nothing_else(tmp_path, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    report = hmmproof.check_file(tmp_path / next(iter(files)))
    assert not report.files[0].error
    assert [step.verdict for step in report.steps if step.verdict != "skipped"] == expected, report


ALONE = [case for case in cases("rst.cases") if len(case.values[0]) == 1]


@pytest.mark.parametrize(("files", "expected"), [c for c in ALONE if "proved" in c.values[1]])
def test_docutils_renders_the_same_steps(files, expected):
    tree = core.publish_doctree(files["a.rst"], settings_overrides={"halt_level": 2})
    for unused in list(tree.findall(nodes.substitution_definition)):
        unused.parent.remove(unused)
    formulas = tree.findall(lambda node: isinstance(node, nodes.math | nodes.math_block))
    rendered = " ".join(word for node in formulas for word in node.astext().split())
    assert rendered == " ".join([WORDS["STEP"]] * len(expected))
