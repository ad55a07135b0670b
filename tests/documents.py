"""Small documents for the tests, and their verdicts."""

import hmmproof
from hmmproof.render.json import as_json
from hmmproof.render.terminal import as_text
from hmmproof.symbolic.check import check
from hmmproof.symbolic.notation.declarations import Declarations
from hmmproof.symbolic.sources import files
from hmmproof.symbolic.sources.document import Unreadable

TABLES = r"""
$\pi_i = P(q_1 = i)$, $a_{ij} = P(q_{t+1} = j \mid q_t = i)$, $b_j(k) = P(o_t = k \mid q_t = j)$,
with $q_t \in \{1, \dots, N\}$ and $o_t \in \{1, \dots, M\}$.
"""
PASSES = r"""
$\alpha_t(i) = P(o_{1:t}, q_t = i)$, $\beta_t(i) = P(o_{t+1:T} \mid q_t = i)$,
$\gamma_t(i) = P(q_t = i \mid O)$, $\xi_t(i,j) = P(q_t = i, q_{t+1} = j \mid O)$.
"""
FORWARD = r"\alpha_{t+1}(j) = \sum_{i=1}^N \alpha_t(i) a_{ij} b_j(o_{t+1})"
TRANSPOSED = FORWARD.replace("a_{ij}", "a_{ji}")


def steps(formulas, preamble=""):
    """The steps of some formulas, one a line, that follow a preamble."""
    lines = [line.strip() for line in formulas.strip().splitlines()]
    body = "\n\n".join(line if line[0] in "#<" or "$" in line else f"$${line}$$" for line in lines)
    report = hmmproof.check(f"{preamble}\n\n{body}\n")
    assert not report.files[0].error
    assert not any(step.bug for step in report.steps), report
    return [step for step in report.steps if step.right.line > preamble.count("\n") + 1]


def verdicts(formulas, preamble=""):
    """Each verdict, and after a colon the reason code of an unchecked step."""
    found = steps(formulas, preamble)
    return " ".join(":".join(filter(None, (step.verdict, step.code))) for step in found)


def file_verdicts(path, text, **options):
    path.write_text(text, encoding="utf-8")
    report = hmmproof.check_file(path, **options)
    assert not report.files[0].error
    return " ".join(step.verdict for step in report.steps)


def survives(name, text):
    """A text of any kind ends in a report or a refusal, with no fault of the tool's own."""
    try:
        report = hmmproof.Report(tuple(check(name, files.read(name, text), Declarations())))
    except Unreadable:
        return
    assert not any(step.bug for step in report.steps), report
    assert "\x1b" not in as_text(report, verbose=True)
    as_json(report)
