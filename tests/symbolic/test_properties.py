"""What an edit to a whole document may do to its verdicts, and what it may not.

Each document in properties.txt defines all its names, so that no verdict rests on what a letter
usually means. The documents use the same letters for different things, and each has a step that
must not pass.
"""

import random
import re
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from cases import cases

import hmmproof

CASES = list(cases(Path(__file__).with_name("properties.txt")))
VERDICTS = {
    "\n\n".join(lines.splitlines()): expected.split()
    for lines, _, expected in (case.values for case in CASES)
}
DOCUMENTS = list(VERDICTS)
PASSED = {"proved", "verified"}

FORMULA = re.compile(r"\$\$?[^$]+\$\$?")
TOKEN = re.compile(r"\\[a-zA-Z]+|\S")
# Letters that authors use for the same purpose.
ALPHABETS = [
    ["s", "u", "w", "x", "y", "z"],
    ["i", "j", "k", "l"],
    ["t", "n"],
    ["T", "L"],
    ["a", "b", "f", "g"],
    [r"\alpha", r"\beta", r"\gamma", r"\rho"],
]
SLIPS = {
    "index": {"i": ["j"], "j": ["i", "k"], "k": ["i"]},
    "offset": {"+": ["-"], "-": ["+"], "1": ["2"], "2": ["1", "3"]},
    "letter": {"w": ["z"], "x": ["y", "z"], "y": ["x"], "z": ["x", "w"]},
    "bound": {"t": ["T", "{t-1}"], "T": ["t", "{T-1}"]},
}
REMARKS = [
    "Kalman filters, semi-Markov models and conditional random fields are left for another day.",
    "Suppose that the chain is stationary and symmetric, with two states, and work in log space.",
    r"The code was run with $N = 3$, $T = 100$ and a step size of $\alpha = 0.1$.",
    r"A circle is the set of points with $x^2 + y^2 = a^2$, and $z = x + iy$.",
]
REDEFINITION = r"Other books write $\alpha_t(i) = P(z_t = i \mid x_{1:t})$ for the filtered belief."

each_document = pytest.mark.parametrize("text", DOCUMENTS, ids=[case.id for case in CASES])


@cache
def steps(text):
    """Checks the text as a file: a snippet is taken to be about an HMM, whatever it says."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "notes.md")
        path.write_text(text, encoding="utf-8")
        report = hmmproof.check_file(path)
    assert not report.files[0].error, text
    assert not any(step.bug for step in report.steps), text
    return report.steps


def verdicts(text):
    return [step.verdict for step in steps(text)]


def reading(step):
    return step.left.reading, step.right.reading


def slips(text, changes):
    """Each text that differs by one token of a passed step, with that step.

    A variable is replaced only by another variable of the document.
    """
    lines = text.split("\n")
    unused = set(ALPHABETS[0]) - set(TOKEN.findall("".join(FORMULA.findall(text))))
    for step in steps(text):
        if step.verdict not in PASSED:
            continue
        row = step.left.line - 1
        for token in TOKEN.finditer(lines[row]):
            for new in changes.get(token[0], []):
                if new in unused:
                    continue
                line = lines[row][: token.start()] + new + lines[row][token.end() :]
                yield "\n".join([*lines[:row], line, *lines[row + 1 :]]), step


def renamed(text, rng):
    """The text with each alphabet rotated, so that no letter of it stays."""
    names = {}
    for alphabet in ALPHABETS:
        order = rng.sample(alphabet, len(alphabet))
        names.update(zip(order, order[1:] + order[:1], strict=True))

    def rename(formula):
        return TOKEN.sub(lambda token: names.get(token[0], token[0]), formula[0])

    return FORMULA.sub(rename, text)


@each_document
def test_a_document_alone_gets_its_verdicts(text):
    assert verdicts(text) == VERDICTS[text]


@pytest.mark.parametrize("kind", SLIPS)
def test_a_changed_token_is_read_or_the_step_does_not_pass(kind):
    choices = [slip for text in DOCUMENTS for slip in slips(text, SLIPS[kind])]
    for text, before in random.Random(kind).sample(choices, 8):
        (after,) = (step for step in steps(text) if step.left.line == before.left.line)
        assert after.verdict not in PASSED or reading(after) != reading(before), text


@each_document
def test_renaming_letters_keeps_every_verdict(text):
    other = renamed(text, random.Random(text))
    assert other != text
    assert verdicts(other) == VERDICTS[text], other


@each_document
def test_a_far_remark_changes_no_verdict(text):
    first, last = random.Random(text).sample(REMARKS, 2)
    preface = f"# Preface\n\n{first} {REDEFINITION}\n\n"
    whole = f"{preface}{text}\n\n# Appendix\n\n{last} {REDEFINITION}"
    start = preface.count("\n") + 1
    rows = range(start, start + text.count("\n") + 1)
    kept = [step.verdict for step in steps(whole) if step.left.line in rows]
    assert kept == VERDICTS[text], whole


@each_document
def test_appending_a_document_keeps_the_verdicts_of_both(text):
    later = random.Random(text).choice([other for other in DOCUMENTS if other != text])
    whole = f"{text}\n\n{later}"
    assert verdicts(whole) == VERDICTS[text] + VERDICTS[later], whole
