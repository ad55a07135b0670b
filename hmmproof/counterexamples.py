"""A counterexample as a model that can be run."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np

from .numeric import HMM
from .symbolic.report import Step, Tables


def to_hmm(counterexample: Step | Tables) -> HMM:
    """The model on which a step is false, with its numbers still exact for `HMM.exact`.

    An `HMM` has no silent first state, so one is summed out.
    """
    tables = counterexample.counterexample if isinstance(counterexample, Step) else counterexample
    if not isinstance(tables, Tables):
        raise ValueError("there is no counterexample here; a refuted step has one")
    if not tables.initial:
        raise ValueError(
            "this step's model is not a plain HMM; its tables are in `step.counterexample.factors`"
        )
    initial, transition = _exact(tables.initial), _exact(tables.transition)
    if getattr(tables, "silent_start", False):
        if tables.end:
            raise ValueError("this model can stop before its first symbol, and an HMM cannot")
        varying = transition.ndim == 3
        initial = initial @ (transition[0] if varying else transition)
        transition = transition[1:] if varying else transition
    if not transition.size:  # the transitions vary, and the sequence is too short for any
        transition = transition.reshape(0, len(initial), len(initial))
    return HMM(initial, transition, tables.emission, tables.end)


def _exact(table: Any) -> Any:
    return np.frompyfunc(Fraction, 1, 1)(np.array(table, object))
