"""The whole soundness run: `python -m tests.soundness.run`."""

from collections import Counter, defaultdict
from itertools import islice
from random import Random

import click
from rich.console import Console
from rich.progress import track

from .cases import handbook
from .collisions import collisions, normal_forms, tiny_values
from .constructs import READ_BY_BOTH, TRANSLATED, constructs
from .graphs import trials as on_graphs
from .graphs.draw import graph_cases, written_cases
from .learning import cases as of_learning
from .mutate import mutant
from .rewrites import chains
from .trials import by_engines, by_prover, by_reader

# What must be proved, and not only verified. Mutants go by the name of their page in proofs/.
PROVABLE = {
    "rewrite chains", "equal normal forms", "equal on a tiny model", "messages",
    "products over time", "path sums", "scaling",
    "forward-backward", "backward-and-xi", "sum-product", "paths", "mistakes",
    "graphs: independences", "graphs: marginalisations", "graphs: rewrites", "graphs: recursions",
    "graphs: factorisations", "graphs: later moves",
}  # fmt: skip
LEAST_PROVED = 0.98


def mutants(random):
    while True:
        yield mutant(random.choice(handbook()[0]), random)


# For each part of the run: its cases, how they reach the product, and how many there are.
PARTS = {
    "mutants, as text": (mutants, by_reader, 1200),
    "constructs, as text": (lambda r: constructs(r, READ_BY_BOTH + TRANSLATED), by_reader, 1000),
    "chains, as text": (lambda r: chains(r, variants=False), by_reader, 300),
    "constructs": (lambda r: constructs(r, READ_BY_BOTH), by_engines, 1800),
    "mutants": (mutants, by_prover, 6000),
    "chains": (lambda r: chains(r, variants=True), by_prover, 5000),
    "normal forms": (
        lambda r: collisions(r, "equal normal forms", normal_forms()),
        by_prover,
        2000,
    ),
    "tiny model": (
        lambda r: collisions(r, "equal on a tiny model", tiny_values()),
        by_prover,
        3000,
    ),
    "graphs": (lambda r: graph_cases(r, "directed"), on_graphs.by_prover, 22500),
    "graphs, all engines": (lambda r: graph_cases(r, "directed"), on_graphs.by_engines, 3000),
    "undirected": (lambda r: graph_cases(r, "undirected"), on_graphs.by_engines, 1500),
    "assumptions": (lambda r: graph_cases(r, "assumed"), on_graphs.by_engines, 1000),
    "graphs, as text": (written_cases, on_graphs.by_reader, 2200),
    "learning, as text": (of_learning.cases, of_learning.by_reader, 300),
}


def trials(part, count, seed=0, seen=None):
    """`count` trials of one part, none of a case that is in `seen`."""
    source, route, _ = PARTS[part]
    seen = set() if seen is None else seen

    def cases():
        for case in source(Random(f"{part} {seed}")):
            ambiguous = route is by_reader and case.known is None and case.step().is_ambiguous
            if case not in seen and not ambiguous:
                seen.add(case)
                yield case

    return map(route, islice(cases(), count))


def summary(done):
    """Prints a row for each construct, and says whether the run passed."""
    rows = defaultdict(Counter)
    for trial in done:
        kind = {True: "true", False: "false", None: "void"}[trial.true]
        group = "all that must be proved" if trial.case.construct in PROVABLE else "all others"
        for name in trial.case.construct, group, "all":
            rows[name].update(["steps", kind])
            rows[name]["proved"] += trial.true is True and trial.verdict == "proved"
            rows[name]["unchecked"] += trial.verdict == "unchecked"
            rows[name]["faults"] += trial.fault is not None
    columns = ("steps", "false", "void", "true", "proved", "unchecked", "faults")
    click.echo(" " * 34 + "".join(f"{column:>10}" for column in columns))
    for name in sorted(rows, key=lambda n: (n.startswith("all"), n not in PROVABLE, n == "all", n)):
        click.echo(f"{name:34}" + "".join(f"{rows[name][column]:10}" for column in columns))
    provable = rows["all that must be proved"]
    share = provable["proved"] / provable["true"] if provable["true"] else 1
    click.echo(f"{share:.2%} of the true steps that must be proved were proved")
    return not rows["all"]["faults"] and share >= LEAST_PROVED


@click.command()
@click.option("--seed", default=0)
@click.option("--share", default=1.0, help="Run this share of each part.")
@click.option("--part", "parts", multiple=True, type=click.Choice(list(PARTS)))
@click.option(
    "--misses",
    is_flag=True,
    help="Also list the steps that fall short without a fault.",
)
def main(seed, share, parts, misses):
    done, seen, console = [], set(), Console(stderr=True)
    for part in parts or PARTS:
        count = round(PARTS[part][2] * share)
        for trial in track(trials(part, count, seed, seen), f"{part:20}", count, console=console):
            done.append(trial)
            missed = trial.verdict == "unchecked" or bool(trial.true) != (trial.verdict == "proved")
            if trial.fault or (misses and missed):
                label = f"{trial.verdict}, {trial.true}, {trial.case.construct}"
                click.echo(f"{trial.fault or 'miss'} ({label}): {trial.case.formula}")
    raise SystemExit(not summary(done))


if __name__ == "__main__":
    main()
