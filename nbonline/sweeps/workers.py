"""Hands jobs to an executor: our own threads, the user's, or a Dask cluster."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from nbonline.sweeps.course import Course
from nbonline.sweeps.jobs import Unit, work
from nbonline.sweeps.outcome import Outcome

COPIES = 8
"""The most times that a course is sent to an executor that must be sent it with every job."""


class Workers:
    def __init__(self, executor: Any) -> None:
        self._client = None
        if "distributed" in sys.modules:
            from distributed import Client
            from distributed.cfexecutor import ClientExecutor

            client = executor._client if isinstance(executor, ClientExecutor) else executor
            if isinstance(client, Client):
                self._client = client
                # Dask would otherwise hash each job's arguments to name it.
                executor = client.get_executor(pure=False) if executor is client else executor
        if not isinstance(executor, Executor):
            raise TypeError(
                f"executor= takes a concurrent.futures.Executor or a Dask Client, not {executor!r}."
            )
        self._executor = executor

    def submit(
        self, course: Course, units: list[Unit]
    ) -> dict[Future[dict[int, Outcome]], list[int]]:
        """Start the members of a course. Gives each job with the numbers of its members."""
        shared: Any = course
        if self._client:
            [shared] = self._client.scatter([course], broadcast=True, hash=False)
        count = len(units)
        if not (self._client or isinstance(self._executor, ThreadPoolExecutor)):
            count = min(count, COPIES)
        jobs = [units[i::count] for i in range(count)]
        return {
            self._executor.submit(_Job(job), shared): [number for unit in job for number in unit]
            for job in jobs
        }


class _Job:
    """Keeps its units out of the arguments, which Dask would take apart and put together."""

    def __init__(self, units: list[Unit]) -> None:
        self.units = units

    def __call__(self, course: Course) -> dict[int, Outcome]:
        return work(course, self.units)


@contextmanager
def workers(executor: Any) -> Iterator[Workers]:
    """The user's executor, which is left open, or else a thread for each core."""
    if executor is not None:
        yield Workers(executor)
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = ThreadPoolExecutor(cores, "nbonline-sweep")
    try:
        yield Workers(threads)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
