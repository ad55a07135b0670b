"""Smoothing, Viterbi and a Baum-Welch step beside the peers: interleaved, on one core, in float64.

    pip install ".[peers,plot]" && python benchmarks/numeric_speed.py [PLOT.png]

pomegranate joins in where it is installed.
"""

import os
import statistics
import sys
import time
from importlib.metadata import version
from importlib.util import find_spec

# Before NumPy, JAX and PyTorch size their thread pools.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import logging
from functools import partial

import numpy as np

from hmmproof import HMM

TASKS = "smoothing", "Viterbi", "Baum-Welch"
SYMBOLS, ROUNDS = 16, 7
# The shape of the transition matrix, states, sequences, and the steps in each.
DENSE = [
    ("dense", n, 1, t)
    for n, t in [
        (2, 300_000),
        (3, 200_000),
        (4, 200_000),
        (8, 100_000),
        (32, 30_000),
        (128, 4000),
        (512, 800),
    ]
]
OTHERS = [("dense", 8, 10_000, 50), *(("left-to-right", *size[1:]) for size in DENSE[:-1])]


def problem(shape, n, sequences, steps):
    random = np.random.default_rng(n)
    initial, transition = random.dirichlet(np.ones(n)), random.dirichlet(np.ones(n), n)
    if shape == "left-to-right":  # it takes about the whole sequence to reach the last state
        initial, transition = np.eye(n)[0], np.eye(n) * (1 - n / steps) + np.eye(n, k=1) * n / steps
        transition[-1, -1] = 1
    hmm = HMM(initial, transition, random.dirichlet(np.ones(SYMBOLS), n))
    return hmm, np.array([hmm.sample(steps, random).observations for _ in range(sequences)])


def hmmproof(hmm, data):
    given = {"observations": data.ravel(), "lengths": np.full(len(data), data.shape[1])}
    return data.size, [partial(run, **given) for run in (hmm.smooth, hmm.viterbi, hmm.baum_welch)]


def hmmlearn(implementation, hmm, data):
    from hmmlearn.hmm import CategoricalHMM

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    options = {"n_features": SYMBOLS, "n_iter": 1, "init_params": ""}
    model = CategoricalHMM(len(hmm.initial), implementation=implementation, **options)

    def run(method):
        model.startprob_, model.transmat_ = hmm.initial.copy(), hmm.transition.copy()
        model.emissionprob_ = hmm.emission.copy()
        with np.errstate(all="ignore"):
            method(data.reshape(-1, 1), np.full(len(data), data.shape[1]))

    return data.size, [partial(run, m) for m in (model.score_samples, model.decode, model.fit)]


def dynamax(hmm, data):
    import jax

    jax.config.update("jax_enable_x64", True)
    import jax.numpy as jnp
    from dynamax.hidden_markov_model import hmm_posterior_mode, hmm_smoother

    def smooth(initial, transition, emission, symbols):
        posterior = hmm_smoother(initial, transition, jnp.log(emission.T)[symbols])
        return posterior.marginal_loglik, posterior.smoothed_probs  # the compiler drops the rest

    def viterbi(initial, transition, emission, symbols):
        return hmm_posterior_mode(initial, transition, jnp.log(emission.T)[symbols])

    def counts(initial, transition, emission, symbols):  # the E-step alone, in its favour
        posterior = hmm_smoother(initial, transition, jnp.log(emission.T)[symbols])
        return posterior.trans_probs, posterior.smoothed_probs.T @ jax.nn.one_hot(symbols, SYMBOLS)

    arguments = [jnp.array(x) for x in (hmm.initial, hmm.transition, hmm.emission, data.squeeze())]
    functions = smooth, viterbi, counts
    if len(data) > 1:
        functions = [jax.vmap(function, (None, None, None, 0)) for function in functions]
    return data.size, [
        lambda f=f: jax.block_until_ready(f(*arguments)) for f in map(jax.jit, functions)
    ]


def pomegranate(hmm, data):
    import torch
    from pomegranate.distributions import Categorical
    from pomegranate.hmm import DenseHMM

    torch.set_default_dtype(torch.float64)
    n = len(hmm.initial)
    # It loops over steps in Python and stores all of xi, so it gets the start of a long sequence.
    symbols = torch.tensor(data[:, : min(2000, 2**26 // n**2), None])
    states = [Categorical(np.array([row])) for row in hmm.emission]
    model = DenseHMM(states, np.array(hmm.transition), np.array(hmm.initial), np.ones(n))

    def smooth():  # quicker than its predict_proba, which also sums xi
        logs = torch.tensor(hmm.emission.T).log()[symbols[..., 0]]
        return (model.forward(emissions=logs) + model.backward(emissions=logs)).softmax(2)

    return symbols.numel(), [
        smooth,
        lambda: model.viterbi(symbols),
        lambda: model.summarize(symbols),
    ]


LIBRARIES = {
    "hmmproof": hmmproof,
    "hmmlearn log": partial(hmmlearn, "log"),
    "hmmlearn scaling": partial(hmmlearn, "scaling"),
    "dynamax": dynamax,
} | ({"pomegranate": pomegranate} if find_spec("pomegranate") else {})


def seconds(run):
    time.sleep(0.02)  # JAX frees its buffers on another thread, in the next library's time
    start = time.process_time()  # of all threads, and without what other processes take
    run()
    return time.process_time() - start


def measure(libraries, tasks, hmm, data):
    """For each task, the median nanoseconds a step by library."""
    ready = {name: prepare(hmm, data) for name, prepare in libraries.items()}
    for k, task in enumerate(tasks):
        # The first round compiles. A peer that is then far behind the best is timed only once more.
        first = {name: seconds(runs[k]) / steps for name, (steps, runs) in ready.items()}
        times = {name: [seconds(runs[k]) / steps] for name, (steps, runs) in ready.items()}
        best = min(min(first[name], times[name][0]) for name in times if name != "hmmproof")
        for _ in range(ROUNDS - 1):
            for name, (steps, runs) in ready.items():
                if name == "hmmproof" or times[name][0] < 4 * best:
                    times[name].append(seconds(runs[k]) / steps)
        yield task, {name: statistics.median(values) * 1e9 for name, values in times.items()}


def lead(times):
    return min(t for name, t in times.items() if name != "hmmproof") / times["hmmproof"]


def plot(results, path):
    import matplotlib.pyplot as plt

    figure, panels = plt.subplots(1, 3, figsize=(10, 3.4), sharey=True, layout="constrained")
    states = [size[1] for size in DENSE]
    for panel, task in zip(panels, TASKS, strict=True):
        for name, marker in zip(LIBRARIES, "os^Dv", strict=False):
            times = [results[size][task][name] for size in DENSE]
            panel.loglog(
                states, times, marker=marker, label=name, lw=2.5 if name == "hmmproof" else 1
            )
        panel.set(title=task, xlabel="states")
        panel.set_xticks(states, states)
        panel.minorticks_off()
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("nanoseconds a step (lower is better)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def table(libraries, tasks, problems):
    """Print a row for each of (key, label, model and data) and each task. Returns times by key."""
    peers = {name.split()[0] for name in libraries} - {"hmmproof"} | {"numba"}
    print(", ".join(f"{name} {version(name)}" for name in sorted(peers)))
    print("| model | task | " + " | ".join(libraries) + " | lead |")
    print("|---" * (len(libraries) + 3) + "|")
    results = {}
    for key, label, given in problems:
        results[key] = dict(measure(libraries, tasks, *given))
        for task, times in results[key].items():
            cells = " | ".join(f"{t:,.0f}" for t in times.values())
            print(f"| {label} | {task} | {cells} | {lead(times):.1f} |", flush=True)
    return results


def main():
    label = "{}, N={}, {:,} x {:,}".format
    problems = ((size, label(*size), problem(*size)) for size in DENSE + OTHERS)
    results = table(LIBRARIES, TASKS, problems)
    leads = [lead(tasks["smoothing"]) for size, tasks in results.items() if size[0] == "dense"]
    print(
        f"\nGeometric mean of the lead in dense smoothing: {statistics.geometric_mean(leads):.1f}"
    )
    if sys.argv[1:]:
        plot(results, sys.argv[1])


if __name__ == "__main__":
    main()
