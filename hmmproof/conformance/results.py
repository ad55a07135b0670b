"""The reference engines' results, under the names that the vectors and `reference` use."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..numeric import HMM, Gaussian, Parameters, Reference

MODEL_FIELDS = "initial", "transition", "emission", "means", "covariances", "end"
EVIDENCE_FIELDS = "observations", "likelihoods", "log_likelihoods", "lengths"

_ALWAYS = "likelihood", "log_likelihood", "alpha", "log_alpha", "beta", "log_beta"
_IF_POSSIBLE = (
    "filtered",
    "gamma",
    "xi",
    "xi_sum",
    "path",
    "path_probability",
    "path_log_probability",
)


def split(fields: dict[str, Any]) -> tuple[HMM, dict[str, Any]]:
    """The model, and the keywords that give it its evidence."""
    initial, transition, emission, means, covariances, end = map(fields.get, MODEL_FIELDS)
    if means is not None or covariances is not None:
        if means is None or covariances is None or emission is not None:
            raise ValueError("a Gaussian needs both means and covariances, in place of emission")
        emission = Gaussian(means, covariances)
    model = HMM(initial, transition, emission, end)
    return model, {name: fields[name] for name in EVIDENCE_FIELDS if name in fields}


def named(prefix: str, parameters: Parameters) -> dict[str, Any]:
    return {f"{prefix}_{name}": part for name, part in parameters.arrays().items()}


def results(reference: Reference, track: Callable[[Any], Iterable[str]] = iter) -> dict[str, Any]:
    """Everything that is defined: an impossible sequence has no posterior.

    `track` wraps the list of things to compute, as a progress bar does.
    """
    values: dict[str, Any] = {}
    for name in track((*_ALWAYS, *_IF_POSSIBLE, "update", "gradient")):
        if name not in _ALWAYS and not np.isfinite(values["log_likelihood"]).all():
            break
        if name == "update":
            values |= named("new", reference.unchecked_update)
        elif name == "gradient":
            values |= named("gradient", reference.gradient)
        else:
            values[name] = getattr(reference, name)
    return values
