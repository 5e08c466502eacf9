"""Time rivals side by side. Import this first: it pins the numerical libraries to one thread."""

import os
import time

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"


def race(jobs, repeats=5, patience=4.0):
    """The best time of each job, in seconds, after one warm-up.

    Jobs take turns, so that a busy moment on the machine hurts all alike. One that has used
    `patience` seconds in all sits the remaining turns out.
    """
    times = {name: [] for name in jobs}
    for turn in range(repeats + 1):
        for name, job in jobs.items():
            if turn < 2 or sum(times[name]) < patience:
                start = time.perf_counter()
                job()
                times[name].append(time.perf_counter() - start)
    return {name: min(taken[1:]) for name, taken in times.items()}


def report(work, ours, peer, theirs, target=None):
    """Print a row of a Markdown table: work, our time, peer, its time, ratio, target."""
    ratio = theirs / ours
    verdict = "" if target is None else f"{target:g}x, {'met' if ratio >= target else 'missed'}"
    times = f"{ours * 1e3:,.2f} ms | {peer} | {theirs * 1e3:,.2f} ms"
    print(f"| {work} | {times} | {ratio:.2f}x | {verdict} |", flush=True)
