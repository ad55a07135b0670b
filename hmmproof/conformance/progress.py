"""A progress bar on standard error, shown only in a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn


def shown(verb: str, items: Sequence[Any]) -> Iterator[Any]:
    """The items. The bar names the one in hand, and its clock runs while that takes its time."""
    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), label
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(verb, total=len(items))
        for done, item in enumerate(items):
            bar.update(task, completed=done, description=f"{verb} {getattr(item, 'id', item)}")
            yield item
