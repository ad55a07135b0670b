"""`hmmproof crosscheck`"""

from itertools import groupby
from typing import Any

import click

_ENGINES = "float64", "likelihoods", "logs", "exact", "certified", "sum-product"


def _cell(comparison: Any) -> str:
    if comparison is None:
        return "-"
    if comparison.quantity == "draws":
        return "FAIL" if comparison.failed else "pass"
    return f"{comparison.error:.1e}" if comparison.error else "0"


@click.command()
def crosscheck() -> None:
    """Hold the numeric recursions against the SymPy joint.

    Prints the worst relative error of each quantity, over several sizes and kinds of model and
    every observation sequence. Exits with 1 if any is above 1e-13, if an exact or certified
    result differs at all, or if draws have the wrong frequencies.
    """
    from rich.console import Console
    from rich.table import Table

    from hmmproof import crosscheck as engine
    from hmmproof.conformance.progress import shown

    report = engine.crosscheck(shown("Summing the joint of", engine.MODELS))
    for title, worst in ("worst error", report.worst), ("with Gaussians", report.worst_gaussian):
        engines = [name for name in _ENGINES if name in worst.get("likelihood", ())]
        table = Table(title, *engines, box=None, pad_edge=False, padding=(0, 1, 0, 0))
        for quantity in filter(worst.__contains__, engine.PAGES):
            table.add_row(quantity, *(_cell(worst[quantity].get(name)) for name in engines))
        if worst:
            Console(markup=False, highlight=False).print(table, "")

    for page, quantities in groupby(engine.PAGES, engine.PAGES.get):
        click.echo(f"proofs/{page}.md derives {', '.join(quantities)}")
    click.echo("proofs/gaussian.md derives a Gaussian's update and gradient")
    for failure in report.failures:
        click.echo(
            f"error: {failure.quantity} ({failure.engine}) is off by {failure.error:.1e} "
            f"at {failure.where}"
        )
    verdict = "FAILED: not all" if report.failures else "ok: all"
    click.echo(
        f"\n{verdict} {report.numbers:,} numbers are within {engine.TOLERANCE:g} of the joint "
        f"({report.models} models, {report.sequences} sequences)"
    )
    raise SystemExit(1 if report.failures else 0)
