"""The notebooks in proofs/, each run from top to bottom in a kernel of its own."""

import re
from pathlib import Path

import nbclient
import nbformat
import pytest

import hmmproof

PROOFS = Path(__file__).parents[2] / "proofs"


@pytest.mark.parametrize("path", sorted(PROOFS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_its_cells_agree_with_the_command_line(path):
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "store it without outputs"
    nbclient.execute(notebook, cwd=str(PROOFS), timeout=600)
    report = hmmproof.check_file(path)
    report.assert_ok()
    for number, cell in enumerate(notebook.cells, 1):
        if cell.source.startswith("%%check"):
            (output,) = cell.outputs
            shown = re.findall(r'class="step (\w+).*?>line (\d+)<', output.data["text/html"])
            steps = [step for step in report.steps if step.cell == number]
            assert shown == [(step.verdict, str(step.place.line)) for step in steps] != []


def test_the_tour_runs_after_the_fix_that_it_suggests():
    notebook = nbformat.read(PROOFS / "tour.ipynb", 4)
    del notebook.cells[[cell.source[:16] for cell in notebook.cells].index("## Ask the joint") :]
    (cell,) = (cell for cell in notebook.cells if cell.source.startswith("%%check transposed"))
    cell.source = cell.source.replace("a_{ji}", "a_{ij}").partition("  % hmmproof")[0]
    nbclient.execute(notebook, cwd=str(PROOFS))
    assert re.findall(r'class="step (\w+)', cell.outputs[0].data["text/html"]) == ["proved"]


def test_a_false_step_fails_the_run():
    code = r"import hmmproof; hmmproof.check(r'\beta_T(i) = 2').assert_ok()"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    with pytest.raises(nbclient.exceptions.CellExecutionError, match="refuted"):
        nbclient.execute(notebook)


def test_the_manuals_examples_run_and_give_what_their_comments_say():
    manual = (PROOFS.parent / "docs" / "notebooks.md").read_text(encoding="utf-8")
    examples = re.findall(r"```(?:python|latex)\n(.*?)```", manual, re.DOTALL)
    stated = re.findall(r"^(?:\w+ = )?(.*\S) +# (\S*\d.*)", "".join(examples), re.MULTILINE)
    cells = [
        *examples,
        *(f"assert str({code}).rstrip('0') == {value.rstrip('0')!r}" for code, value in stated),
    ]
    assert len(stated) > 3
    nbclient.execute(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells))))
