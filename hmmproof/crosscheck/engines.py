"""What each numeric engine gives for a batch, under the names that the truth has."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..numeric import HMM, Gaussian, Parameters, sum_product
from .truth import RANKS, Truth, Values, flat

DRAWS = 1000


def answers(
    model: Parameters, truths: Sequence[Truth], collapses: bool
) -> Iterator[tuple[str, Values]]:
    steps: list[Any] = [x for truth in truths for x in truth.sequence]
    if model.is_gaussian:
        steps = [[None] * model.emission.means.shape[1] if x is None else x for x in steps]
        model = model._replace(emission=Gaussian(*model.emission))
    hmm, lengths = HMM(*model), [truth.times for truth in truths]
    possible = all(truth.values["likelihood"] > 0 for truth in truths)
    kind = "gaussian" if isinstance(model.emission, Gaussian) else "emission"

    values = _kernels(hmm, possible, kind, not collapses, observations=steps, lengths=lengths)
    if possible:
        values["draws"] = hmm.sample_paths(steps, DRAWS, seed=0, lengths=lengths)
    yield "float64", values
    yield "certified", _reference(hmm.certified(steps, lengths=lengths), possible, kind)
    if possible and len(truths) == 1:
        yield "sum-product", _graph(hmm, steps)
    if kind == "gaussian":
        return

    yield "exact", _reference(hmm.exact(steps, lengths=lengths), possible, kind)
    matrix = np.concatenate([truth.likelihoods for truth in truths]).astype(float)
    yield "likelihoods", _kernels(hmm, possible, "likelihoods", likelihoods=matrix, lengths=lengths)
    with np.errstate(divide="ignore"):
        logs = np.log(matrix)
    if logs[matrix > 0].min(initial=0) > -50:  # rounding a larger one would itself be an error
        yield "logs", _kernels(hmm, possible, "logs", log_likelihoods=logs, lengths=lengths)


def _kernels(hmm: HMM, possible: bool, kind: str, update: bool = True, **given: Any) -> Values:
    values = {
        "log_likelihood": hmm.log_likelihood(**given),
        "log_alpha": hmm.forward(**given),
        "log_beta": hmm.backward(**given),
    }
    if possible:
        posterior, best = hmm.smooth(**given), hmm.viterbi(**given)
        values |= {name: getattr(posterior, name) for name in ("gamma", "xi", "xi_sum")}
        values |= {"filtered": hmm.filter(**given), "path": best.path}
        values["log_path_probability"] = best.log_probability
        values |= _ranked(hmm.best_paths(k=RANKS, **given))
        values |= _entries("gradient", hmm.gradient(**given), kind)
        if update:
            values |= _entries(
                "update", hmm.baum_welch(**given), kind if "observations" in given else None
            )
    return values


def _reference(reference: Any, possible: bool, kind: str) -> Values:
    names = ["likelihood", "alpha", "beta"]
    if not possible:
        return {name: getattr(reference, name) for name in names}
    names += ["filtered", "gamma", "xi", "xi_sum", "path", "path_probability"]
    values = {name: getattr(reference, name) for name in names} | _ranked(
        reference.best_paths(RANKS)
    )
    values |= _entries("gradient", reference.gradient, kind)
    return values | _entries("update", reference.unchecked_update, kind)


def _ranked(found: Any) -> Values:
    paths, logs = zip(*found, strict=True)
    return {"best_paths": np.array(paths), "log_best_paths": np.array(logs)}


def _entries(quantity: str, parts: Any, kind: str | None) -> Values:
    """`kind` says what stands in the place of the emission, if that is to be compared."""
    values = {f"{quantity}/chain": flat([parts.initial, parts.transition, parts.end])}
    own = parts.emission
    if kind:
        values[f"{quantity}/{kind}"] = (
            flat([own.means, own.covariances]) if kind == "gaussian" else own
        )
    return values


def _graph(hmm: HMM, sequence: Sequence[Any]) -> Values:
    beliefs, times = sum_product(hmm.factor_graph(sequence)), range(len(sequence))
    messages = beliefs.log_messages
    return {
        "log_likelihood": beliefs.log_partition,
        "log_alpha": [messages[t, t] + messages[len(times) + 1 + t, t] for t in times],
        "log_beta": [messages[t + 1, t] for t in times],
        "gamma": [beliefs.marginals[t] for t in times],
        "xi": beliefs.factor_marginals[1 : len(times)],
    }
