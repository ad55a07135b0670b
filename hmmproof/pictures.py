"""Pictures of the model: its graph, and the posterior over time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .render.graph import graph
from .render.html import embedded
from .render.markup import Markup, drawn, tag
from .symbolic.explain.models import describe
from .symbolic.explain.show import Printer
from .symbolic.lettering import Lettering
from .symbolic.model import hmm as plain_hmm
from .symbolic.report import Independence, ModelReport, Step

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .numeric import HMM


@dataclass(frozen=True, repr=False)
class Picture:
    """Shows itself in a notebook. `svg` is the text of an image file."""

    description: str
    svg: str
    caption: str = ""

    def __repr__(self) -> str:
        return f"Picture({self.description!r})"

    def _repr_html_(self) -> str:
        # Set inline, and not as an image, it takes the theme's colour.
        return embedded(
            drawn(Markup(self.svg), f"a graph: {self.description}"), tag("div", self.caption)
        )


def draw_graph(step: Step | None = None, number: int = 0) -> Picture:
    """The graph of an HMM; with a step, the independence that it uses or wrongly assumes.

    `number` chooses among `step.independences`. A step that has none gives its model's graph,
    or the plain HMM's if it has no model.
    """
    independences = [each for each in step.independences if each.variables] if step else []
    if number and number not in range(len(independences)):
        raise ValueError(
            f"this step rests on {len(independences)} independences, so there is no number {number}"
        )
    shown: Independence | ModelReport
    caption = ""
    if independences:
        shown = independences[number]
        description = "it is false that " * (not shown.holds) + shown.text
    elif step and step.model and step.model.variables:
        shown, description = step.model, step.model.factorisation
    else:
        shown = describe(Printer(plain_hmm(), Lettering()), None, 1, "named")
        description = "each hidden state z depends on the one before, and emits one symbol x"
        caption = "This is a plain HMM: no model is stated for the step." if step else ""
    return Picture(description, graph(shown.variables, shown.edges, description).source, caption)


def plot_posterior(
    hmm: HMM,
    observations: Any = None,
    *,
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
    **given: Any,
) -> Axes:
    """Gamma over time as shades, a row for each state, and the best path as a line over them.

    It takes observations as `HMM.smooth` does. `names` label the states.
    """
    try:
        from matplotlib import patheffects, pyplot, ticker
    except ImportError:
        raise ImportError(
            'plots need matplotlib: run `pip install ".[plot]"` in the hmmproof folder'
        ) from None
    states = len(hmm.initial)
    if names is not None and len(names) != states:
        raise ValueError(f"names must have one entry for each of {states} states, not {len(names)}")
    gamma, path = hmm.smooth(observations, **given).gamma, hmm.viterbi(observations, **given).path
    if ax is None:
        _, ax = pyplot.subplots(figsize=(9, min(1.9 + 0.3 * states, 6)), layout="constrained")
    shades = ax.imshow(gamma.T, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    ax.figure.colorbar(shades, ax=ax, label="γ = P(state | all)", pad=0.02, aspect=12)
    ax.plot(
        path, drawstyle="steps-mid", marker="o" if len(path) <= 60 else "", markersize=4,
        color="#ff9d2e", label="best path",
        path_effects=[patheffects.withStroke(linewidth=3, foreground="black")],
    )  # fmt: skip
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
    if names is not None:
        ax.set_yticks(range(states), names, parse_math=False)
    ax.set(xlabel="time", ylabel="state")
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderaxespad=0)
    return ax
