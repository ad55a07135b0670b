"""Gaussian smoothing and an EM step beside the peers, measured as in numeric_speed.py.

pip install ".[peers]" && python benchmarks/numeric_gaussian_speed.py
"""

from numeric_speed import LIBRARIES as INSTALLED  # first: it pins the process to one core
from numeric_speed import table

# isort: split
import logging
from functools import partial

import numpy as np

from hmmproof import HMM, Gaussian

# States, dimensions, covariances, standard deviations between neighbouring means, chain, steps.
SIZES = [
    (2, 1, "diagonal", 1, "dense", 300_000),
    (4, 1, "diagonal", 1, "dense", 200_000),
    (8, 8, "diagonal", 1, "dense", 100_000),
    (8, 8, "full", 1, "dense", 100_000),
    (32, 39, "diagonal", 1, "dense", 10_000),
    (8, 39, "full", 1, "dense", 10_000),
    (4, 1, "diagonal", 6, "dense", 200_000),
    (8, 8, "diagonal", 6, "dense", 100_000),
    (4, 1, "diagonal", 6, "left-to-right", 200_000),
    (8, 8, "diagonal", 6, "left-to-right", 100_000),
]


def problem(n, size, form, gap, chain, steps):
    random = np.random.default_rng(n)
    initial, transition = random.dirichlet(np.ones(n)), random.dirichlet(np.ones(n), n)
    if chain == "left-to-right":
        initial, transition = np.eye(n)[0], np.eye(n) * (1 - 2 * n / steps)
        transition += np.eye(n, k=1) * 2 * n / steps
        transition[-1, -1] = 1
    means = gap * np.array([random.permutation(n) for _ in range(size)]).T
    covariances = random.uniform(0.8, 1.2, (n, size))
    if form == "full":
        roots = random.normal(size=(n, size, 2 * size))
        covariances = roots @ roots.swapaxes(1, 2) / (2 * size)
    hmm = HMM(initial, transition, Gaussian(means / (size**0.5 if gap == 1 else 1), covariances))
    return hmm, hmm.sample(steps, random).observations


def hmmproof(hmm, points):
    return len(points), [partial(run, points) for run in (hmm.smooth, hmm.baum_welch)]


def hmmlearn(implementation, hmm, points):
    from hmmlearn.hmm import GaussianHMM

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    form = "full" if hmm.emission.is_full else "diag"
    options = {"n_iter": 1, "init_params": "", "covars_prior": 0, "implementation": implementation}
    model = GaussianHMM(len(hmm.initial), form, **options)

    def run(method):
        model.startprob_, model.transmat_ = hmm.initial.copy(), hmm.transition.copy()
        model.means_, model.covars_ = hmm.emission.means.copy(), hmm.emission.covariances
        with np.errstate(all="ignore"):
            method(points)

    return len(points), [partial(run, method) for method in (model.score_samples, model.fit)]


def dynamax(hmm, points):
    """Its own emission classes, without the M-step."""
    import jax

    jax.config.update("jax_enable_x64", True)
    import jax.numpy as jnp
    from dynamax.hidden_markov_model import DiagonalGaussianHMM, GaussianHMM, hmm_smoother

    means, covariances = jnp.array(hmm.emission.means), jnp.array(hmm.emission.covariances)
    if hmm.emission.is_full:
        model, spread = GaussianHMM(*means.shape), {"emission_covariances": covariances}
    else:
        model, spread = (
            DiagonalGaussianHMM(*means.shape),
            {"emission_scale_diags": covariances**0.5},
        )
    emissions = model.emission_component
    parameters, _ = emissions.initialize(emission_means=means, **spread)

    def posterior(initial, transition, parameters, x):
        return hmm_smoother(
            initial, transition, emissions._compute_conditional_logliks(parameters, x)
        )

    def smooth(*arguments):
        found = posterior(*arguments)
        return found.marginal_loglik, found.smoothed_probs  # the compiler drops the rest

    def counts(*arguments):
        found = posterior(*arguments)
        return found.trans_probs, emissions.collect_suff_stats(arguments[2], found, arguments[3])

    arguments = jnp.array(hmm.initial), jnp.array(hmm.transition), parameters, jnp.array(points)
    return len(points), [
        lambda f=f: jax.block_until_ready(f(*arguments)) for f in map(jax.jit, (smooth, counts))
    ]


def pomegranate(hmm, points):
    import torch
    from pomegranate.distributions import Normal
    from pomegranate.hmm import DenseHMM

    torch.set_default_dtype(torch.float64)
    form, gaussian = "full" if hmm.emission.is_full else "diag", hmm.emission
    pairs = zip(np.array(gaussian.means), np.array(gaussian.covariances), strict=True)
    states = [Normal(mean, covariance, form) for mean, covariance in pairs]
    model = DenseHMM(states, np.array(hmm.transition), np.array(hmm.initial), np.ones(len(states)))
    x = torch.tensor(points[None, :2000])  # it loops over steps in Python

    def smooth():
        logs = torch.stack([state.log_probability(x[0]) for state in states], 1)[None]
        return (model.forward(emissions=logs) + model.backward(emissions=logs)).softmax(2)

    return x.shape[1], [smooth, lambda: model.summarize(x)]


LIBRARIES = {
    "hmmproof": hmmproof,
    "hmmlearn log": partial(hmmlearn, "log"),
    "hmmlearn scaling": partial(hmmlearn, "scaling"),
    "dynamax": dynamax,
} | ({"pomegranate": pomegranate} if "pomegranate" in INSTALLED else {})

if __name__ == "__main__":
    label = "N={}, D={} {}, {}σ apart, {}".format
    table(LIBRARIES, ("smoothing", "EM step"), ((s, label(*s), problem(*s)) for s in SIZES))
