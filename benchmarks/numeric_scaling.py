"""Time and memory as the sequence grows, at N = 4. Linux only: it reads the peak from /proc.

python benchmarks/numeric_scaling.py
"""

import re
import time
from pathlib import Path

import numpy as np

from hmmproof import HMM, Gaussian

N = 4
RANDOM = np.random.default_rng(0)
MODEL = HMM(*(RANDOM.dirichlet(np.ones(N), shape) for shape in ((), N, N)))
GAUSSIAN = HMM(MODEL.initial, MODEL.transition, Gaussian(np.arange(N), np.ones(N)))


def resident(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def measure(run, given, rounds=5):
    """The least seconds, and the peak of resident bytes above what was there before."""
    run(**{name: values[:10] for name, values in given.items()})
    times, peak = [], 0
    for _ in range(rounds):
        Path("/proc/self/clear_refs").write_text("5")  # resets this process's peak
        before, start = resident("VmRSS"), time.process_time()
        run(**given)
        times.append(time.process_time() - start)
        peak = max(peak, resident("VmHWM") - before)
    return min(times), peak


def certified(observations):
    reference = MODEL.certified(observations)
    return reference.log_likelihood, reference.gamma


def main():
    print("| input | task | T | ns a step | peak MB | in T x N arrays |\n" + "|---" * 6 + "|")

    def report(form, task, steps, seconds, peak):
        cost = f"{seconds / steps * 1e9:,.0f} | {peak / 1e6:.1f} | {peak / (steps * N * 8):.2f}"
        print(f"| {form} | {task} | {steps:,} | {cost} |", flush=True)

    for steps in 10**6, 10**7:
        inputs = {
            "symbols": {"observations": MODEL.sample(steps, seed=0).observations},
            # The states are far apart, and in a new order, at every step.
            "extreme logs": {"log_likelihoods": -1e4 * RANDOM.random((steps, N))},
        }
        for form, given in inputs.items():
            for run in MODEL.log_likelihood, MODEL.smooth:
                report(form, run.__name__, steps, *measure(run, given))
    given = {"observations": GAUSSIAN.sample(10**6, seed=0).observations}
    for run in GAUSSIAN.log_likelihood, GAUSSIAN.smooth:
        report("points, D=1", run.__name__, 10**6, *measure(run, given))
    given = {"observations": MODEL.sample(10**5, seed=0).observations}
    report("symbols", "certified", 10**5, *measure(certified, given, rounds=1))


if __name__ == "__main__":
    main()
