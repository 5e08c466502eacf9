"""Where a sweep runs does not change its table."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

import nbonline as nb
from nbonline.sweeps import sweep
from nbonline.sweeps.course import Course

noisy = partial(nb.datasets.sparse_target, d=7, n=300, noise=0.5)


def table(executor):
    fixed = noisy(seed=9)
    data = {"made": noisy, "generator": nb.Stream(zip(fixed.X, fixed.y, strict=True))}
    learners = {"gd": nb.GD(), "eg": nb.EGPM(radius=3)}
    rates = np.geomspace(1e-3, 3, 9)
    return sweep(learners, data, rate=rates, seeds=2, executor=executor).to_frame()


@pytest.fixture(scope="module")
def serial():
    with ThreadPoolExecutor(1) as one:
        found = table(one)
    assert set(found["status"]) == {"done", "unstable"}
    return found


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_threads(serial):
    assert_frame_equal(table(None), serial, check_exact=True)


def test_processes(serial):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        assert_frame_equal(table(processes), serial, check_exact=True)


def test_dask(serial, client):
    assert_frame_equal(table(client), serial, check_exact=True)
    assert_frame_equal(table(client.get_executor()), serial, check_exact=True)


def test_dask_is_sent_the_data_once(client, monkeypatch):
    sent, state = [], Course.__getstate__
    monkeypatch.setattr(Course, "__getstate__", lambda self: sent.append(1) or state(self))
    result = sweep(lambda c: nb.GD(rate=lambda t: c / t), noisy(), c=[0.01] * 20, executor=client)
    assert set(result.to_frame()["status"]) == {"done"}
    assert len(sent) == 1
