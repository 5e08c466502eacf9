"""Time rivals side by side. Import this first: it pins the numerical libraries to one thread."""

import os
import time

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"


class Lap(float):
    """A time that a job returns, to stand in place of its own."""


def race(jobs, repeats=5, patience=4.0):
    """The best time of each job, in seconds, after one warm-up.

    Jobs take turns, so that a busy moment on the machine hurts all alike. One that has used
    `patience` seconds in all sits the remaining turns out.
    """
    times, spent = {name: [] for name in jobs}, dict.fromkeys(jobs, 0.0)
    for turn in range(repeats + 1):
        for name, job in jobs.items():
            if turn < 2 or spent[name] < patience:
                start = time.perf_counter()
                result = job()
                taken = time.perf_counter() - start
                times[name].append(float(result) if isinstance(result, Lap) else taken)
                spent[name] += taken * (turn > 0)
                del result
    return {name: min(taken[1:]) for name, taken in times.items()}


def report(work, ours, peer, theirs, target=None):
    """Print a row of a Markdown table: work, our time, peer, its time, ratio, target."""
    ratio = theirs / ours
    verdict = "" if target is None else f"{target:g}x, {'met' if ratio >= target else 'missed'}"
    times = f"{ours * 1e3:,.2f} ms | {peer} | {theirs * 1e3:,.2f} ms"
    print(f"| {work} | {times} | {ratio:.2f}x | {verdict} |", flush=True)


def report_growth(work, found, base, unit, most):
    """Print such a row for a figure that may be at most so many times another."""
    verdict = f"at most {most:g}x, {'met' if found / base <= most else 'missed'}"
    figures = f"{found:,.2f} {unit} | | {base:,.2f} {unit} | {found / base:.2f}x"
    print(f"| {work} | {figures} | {verdict} |", flush=True)
