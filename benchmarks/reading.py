"""How the cost of reading a file grows: each shape at one size, and at ten times that.

    python benchmarks/reading.py [--megabytes 1] [--rounds 3] [SHAPE...]

Each file is checked in a process of its own, and holds one true step at its end. Time and memory
are what the check adds to that of a file with only this step.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from itertools import chain, repeat
from pathlib import Path

STEP = "\n\n$$P(O) = \\sum_i \\alpha_T(i)$$\n"
SENTENCE = "The chain moves on, and each state emits one symbol, which is all that we see.\n"
OPENERS = 20_000  # in the larger file

# Prints the processor's seconds and the peak bytes that a second file adds to a first.
MEASURE = """
import resource, sys, time, hmmproof
def usage(path):
    report = hmmproof.check_file(path)
    assert not report.files[0].error, report
    return time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
print(*(after - before for before, after in zip(*map(usage, sys.argv[1:]))))
"""

UNCLOSED = {
    "round.md": r"\( x ",
    "round.tex": r"\( x ",
    "square.md": "\\[ x\n\n",
    "environment.md": "\\begin{align} x\n",
    "environment.tex": "\\begin{align} x\n\n",
    "dollar.tex": "${ x\n\n",
    "argument.tex": r"\section{x ",
    "definition.md": r"\def\a{ ",
    "conditional.tex": r"\ifx\a\b{ ",
    "tags.md": "{% comment %} <pre> [a](",
    "fence.md": ":::{note}\n",
    "role.rst": ":math:`x ``y\n\n",
    "bracket.txt": "f(x,\n",
}
LARGE = {
    "prose.md": SENTENCE * 3 + "\n",
    "list.md": "- " + SENTENCE,
    "one-paragraph.md": SENTENCE,
    "one-fence.md": SENTENCE,
    "chinese.md": "隐马尔可夫模型的每个状态发出一个符号。 " + SENTENCE + "\n",
    "prose.tex": "% A remark.\n" + SENTENCE * 3 + "\\emph{Words} follow.\n\n",
    "prose.rst": SENTENCE * 3 + "\n",
    "prose.txt": SENTENCE * 3 + "\n",
    "images.ipynb": "iVBORw0KGgoAAAAN" * 5_000,
}


def write(path, unit, count):
    """A piece at a time, since a process inherits the peak memory of the one that starts it."""
    start, end = "", STEP
    if path.suffix == ".ipynb":
        output = {"output_type": "display_data", "data": {"image/png": unit}}
        unit = json.dumps({"cell_type": "code", "source": "plot()", "outputs": [output]}) + ","
        start, end = '{"cells": [', json.dumps({"cell_type": "markdown", "source": STEP}) + "]}"
    elif path.suffix == ".rst":
        end = STEP.replace("$$", ".. math:: ", 1).replace("$$", "")
    elif "one-fence" in path.name:
        start, end = "```\n", "```" + STEP
    with path.open("w", encoding="utf-8") as file:
        file.writelines(chain([start], repeat(unit, count), [end]))
    return path


def cost(folder, name, unit, count, rounds):
    paths = write(folder / f"empty-{name}", unit, 0), write(folder / name, unit, count)
    runs = (subprocess.check_output([sys.executable, "-c", MEASURE, *paths]) for _ in range(rounds))
    return *min(tuple(map(float, run.split())) for run in runs), paths[1].stat().st_size


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=[*UNCLOSED, *LARGE])
    parser.add_argument("--megabytes", type=float, default=1, help="of the smaller large file")
    parser.add_argument("--rounds", type=int, default=3, help="of which the quickest counts")
    options = parser.parse_args()
    print(f"{'':18} {'MB':>6} {'seconds':>8} {'growth':>7} {'MB added':>9} {'per MB':>7}")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.shapes:
            unit = (UNCLOSED | LARGE)[name]
            large = int(options.megabytes * 1e6 / len(unit.encode()))
            count = large if name in LARGE else OPENERS // 10
            small, _, _ = cost(Path(folder), name, unit, count, options.rounds)
            seconds, memory, size = cost(Path(folder), name, unit, 10 * count, options.rounds)
            print(
                f"{name:18} {size / 1e6:6.1f} {seconds:8.2f} {seconds / small:7.1f}"
                f" {memory / 1e6:9.0f} {memory / size:7.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
