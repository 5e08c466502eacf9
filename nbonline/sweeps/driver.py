"""Plans a sweep, hands it to the workers, and shows the results as they come."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from numbers import Integral
from time import perf_counter
from typing import Any
from weakref import WeakSet

from nbonline.core.errors import warn
from nbonline.run import UnstableWarning
from nbonline.sweeps import jobs, lanes
from nbonline.sweeps.course import Course
from nbonline.sweeps.outcome import Outcome
from nbonline.sweeps.plan import Plan, plan
from nbonline.sweeps.results import Sweep
from nbonline.sweeps.workers import Workers, workers
from nbonline.tracks.reference import Against, checked
from nbonline.views import kernel

FRAME_SECONDS = 0.25


def sweep(
    learners: Any,
    data: Any,
    *,
    seeds: Any = None,
    rows: int | None = None,
    against: Any = None,
    executor: Any = None,
    plot: bool = True,
    **grid: Any,
) -> Sweep:
    """Run each learner on each stream, at every combination of `grid` and for every seed.

    `learners` is a learner or a function that makes one, and `data` is a stream, an adversary or
    a function that makes one; give several of either in a dict by name. Each keyword of `grid`
    lists values for whichever learners and functions take that keyword. `seeds`, a count or a
    list, goes in the same way to `seed` or `random_state`. `rows` ends each run early, and
    `against` is as in `Run`. `executor` is a `concurrent.futures.Executor` or a Dask `Client`.

    A member that blows up or fails is a marked row. After an interrupt, the result holds those
    that had finished.

    >>> import nbonline as nb
    >>> result = sweep(nb.GD(), nb.datasets.sparse_target, rate=[0.001, 0.01, 0.1], seeds=2)
    >>> result.best
    {'learner': 'GD', 'rate': 0.01}
    >>> result.to_frame()["status"].to_list()
    ['done', 'done', 'done', 'done', 'unstable', 'unstable']
    """
    if rows is not None and (not isinstance(rows, Integral) or rows < 1):
        raise ValueError(f"rows must be a whole number, 1 or more, not {rows!r}.")
    planned, against = plan(learners, data, seeds, grid), checked(against)
    result = Sweep(planned.grid, planned.members)
    with (
        workers(executor) as pool,
        _watched(result, plot) as refresh,
        warnings.catch_warnings(),
        suppress(KeyboardInterrupt),
    ):
        warnings.simplefilter("ignore", UnstableWarning)  # the table says so
        _run(planned, rows, against, pool, result.outcomes, refresh)
    for problem in result.problems():
        warn(problem)
    return result


def _run(
    planned: Plan,
    rows: int | None,
    against: Against,
    pool: Workers,
    outcomes: list[Outcome],
    refresh: Callable[[], None],
) -> None:
    """Fill in `outcomes`. Only its jobs hold a course, so its rows are freed as they end."""
    pending: dict[Any, list[int]] = {}
    courses: WeakSet[Course] = WeakSet()

    def collect() -> None:
        for job in [job for job in pending if job.done() and not job.cancelled()]:
            # A job as a whole fails when its worker dies, or when it cannot be sent.
            error = job.exception()
            for number in pending[job]:
                outcomes[number] = Outcome.failed(error) if error else job.result()[number]
            del pending[job]

    try:
        for source, numbers in planned.sources:
            learners = {}
            for number in numbers:
                try:
                    learners[number] = jobs.made(planned.members[number].make)
                except Exception as error:
                    outcomes[number] = Outcome.failed(error)
            courses.add(course := Course(source, rows, against))
            if not callable(source):
                course.history()  # here, as a generator cannot travel and bad data is an error
            pending |= pool.submit(course, list(lanes.units(learners)))
        while not all(job.cancelled() for job in pending):
            wait(pending, FRAME_SECONDS)
            collect()
            refresh()
    finally:
        collect()
        for job in pending:
            job.cancel()
        for course in courses:
            course.stopped = True


@contextmanager
def _watched(result: Sweep, plot: bool) -> Iterator[Callable[[], None]]:
    """In a notebook, plots that fill in and then leave a picture. Gives what refreshes them."""
    if not (plot and kernel.present()):
        yield lambda: None
        return
    from nbonline.views.plots import live

    due = 0.0

    def refresh() -> None:
        nonlocal due
        if (start := perf_counter()) >= due and kernel.attended():
            plots.update(result.panels())
            due = start + 10 * (perf_counter() - start)  # drawing takes a tenth of the time

    with live(result.panels()) as plots:
        yield refresh
        plots.update(result.panels())
