"""A large batch on one thread and on all cores, which must be otherwise idle.

python benchmarks/numeric_threads.py
"""

import time

import numba
import numpy as np

from hmmproof import HMM, Gaussian

N, D, SEQUENCES, STEPS, ROUNDS = 8, 8, 2000, 500, 9
RANDOM = np.random.default_rng(0)
EMISSIONS = {
    "symbols": RANDOM.dirichlet(np.ones(16), N),
    "points": Gaussian(RANDOM.normal(size=(N, D)), np.ones((N, D))),
}


def timed(run, observations, threads):
    numba.config.NUMBA_NUM_THREADS = threads
    start = time.perf_counter()
    run(observations, lengths=[STEPS] * SEQUENCES)
    return time.perf_counter() - start


if __name__ == "__main__":
    cores = numba.config.NUMBA_NUM_THREADS
    for name, emission in EMISSIONS.items():
        hmm = HMM(RANDOM.dirichlet(np.ones(N)), RANDOM.dirichlet(np.ones(N), N), emission)
        observations = hmm.sample(SEQUENCES * STEPS, seed=0).observations
        for run in hmm.smooth, hmm.baum_welch:
            times = [[timed(run, observations, k) for k in (1, cores)] for _ in range(ROUNDS)]
            alone, together = np.min(times, axis=0)
            print(f"{name}, {run.__name__}: {alone / together:.2f} times as fast on {cores} cores")
