"""Reference outputs as tables for a terminal."""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any

import click
import numpy as np

from .model_file import Outputs

_MOST_ROWS, _LONGEST_FRACTION = 60, 25

# The name, what it is, and a letter for each axis.
_TABLES = [
    ("likelihood", "P(o)", "s"),
    ("log_likelihood", "log P(o)", "s"),
    ("alpha", "P(o_0..o_t, z_t = i)", "ti"),
    ("beta", "P(o_{t+1}..o_{T-1} | z_t = i)", "ti"),
    ("gamma", "P(z_t = i | o)", "ti"),
    ("xi", "P(z_t = i, z_{t+1} = j | o)", "tij"),
    ("path", "a most probable one", ""),
    ("path_probability", "P(path, o)", "s"),
    ("new_initial", "after one step of Baum-Welch", "i"),
    ("new_transition", "after one step of Baum-Welch", "tij"),
    ("new_emission", "after one step of Baum-Welch", "ik"),
    ("new_means", "after one step of Baum-Welch", "ide"),
    ("new_covariances", "after one step of Baum-Welch", "ide"),
    ("new_end", "after one step of Baum-Welch", "i"),
    ("gradient_initial", "d log P(o) / d entry", "i"),
    ("gradient_transition", "d log P(o) / d entry", "tij"),
    ("gradient_emission", "d log P(o) / d entry", "ik"),
    ("gradient_means", "d log P(o) / d entry", "ide"),
    ("gradient_covariances", "d log P(o) / d entry", "ide"),
    ("gradient_end", "d log P(o) / d entry", "i"),
]


def table_lines(outputs: Outputs) -> Iterator[str]:
    certified = outputs.certified
    for name, meaning, axes in _TABLES:
        if name not in certified:
            continue
        log_name = "path_log_probability" if name == "path_probability" else f"log_{name}"
        logs = np.asarray(certified.get(log_name, 0.0))
        if np.any(np.isfinite(logs) & (abs(logs) > 708)):  # beyond the range of a double
            if name == "likelihood":
                continue
            name, meaning = log_name, f"log {meaning}"
        yield click.style(name, bold=True) + f": {meaning}"
        values = np.asarray(certified[name])
        if name == "path":
            yield from _elided(
                [" ".join(map(str, values[t : t + 30])) for t in range(0, len(values), 30)]
            )
        else:
            exact = np.asarray(outputs.exact.get(name, np.full(values.shape, None)), object)
            if name == "gradient_emission" and outputs.by_step:
                axes = "ti"
            axes = axes[: values.ndim] if axes == "ide" else axes[len(axes) - values.ndim :]
            yield from _table(values, exact, axes)
        yield ""
    if outputs.impossible:
        yield f"No posterior, path or update, because {outputs.impossible}."


def _cell(value: float, exact: str | None) -> str:
    """The double and, unless those digits are the whole truth, the fraction that it stands for."""
    text = repr(float(value))
    if (
        exact is None
        or len(exact) > _LONGEST_FRACTION
        or Fraction(Decimal(text)) == Fraction(exact)
    ):
        return text
    return f"{text} ({exact})"


def _table(values: Any, exact: Any, axes: str) -> Iterator[str]:
    if not values.ndim:
        yield "  " + _cell(values, exact.item())
        return
    rows = [["", *(f"{axes[-1]}={k}" for k in range(values.shape[-1]))]]
    indices = list(np.ndindex(*values.shape[:-1]))
    for index in indices:
        label = " ".join(f"{axis}={k}" for axis, k in zip(axes, index, strict=False))
        rows.append([label, *map(_cell, values[index], exact[index])])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    yield from _elided(lines if indices else ["(no moves)"])


def _elided(lines: list[str]) -> Iterator[str]:
    if len(lines) > _MOST_ROWS:
        lines = [*lines[:11], f"... {len(lines) - 21:,} more rows in --format json", *lines[-10:]]
    return (f"  {line}" for line in lines)
