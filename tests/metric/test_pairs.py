from itertools import count

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nbonline as nb
from tests.metric.reference import learned, random_pairs

CLASSES = np.array([0, 0, 0, 1, 1, 2])
POINTS = np.arange(6.0)[:, None]


def test_draws_every_pair_of_different_rows_and_labels_it():
    pairs, feed = nb.Pairs.drawn(nb.Stream(POINTS, CLASSES), 4000, similar=0.3), nb.streams.Feed()
    feed.attach(pairs)
    chunk = feed.take(4000)
    first, second = chunk.X[:, 0].astype(int), chunk.partner[:, 0].astype(int)
    assert set(zip(first, second, strict=True)) == {(i, j) for i, j in np.ndindex(6, 6) if i != j}
    assert_array_equal(chunk.y > 0, CLASSES[first] == CLASSES[second])
    assert (chunk.y > 0).mean() == pytest.approx(0.3, abs=0.03)


def test_the_seed_fixes_the_pairs_and_more_of_them_continue_a_run():
    data, run = nb.Stream(POINTS, CLASSES), nb.Run({"pola": nb.POLA()})
    for pairs in (50, 80):
        run.stream(nb.Pairs.drawn(data, pairs, seed=3))
    assert run.t == 80
    run.stream(nb.Pairs.drawn(data, 80, seed=4))
    assert run.t == 160


def test_a_table_is_prepared_as_a_whole():
    kinds = ["a", "a", None, "b", "b", "a"]
    frame = pd.DataFrame({"size": [1.0, 2.0, 50.0, 4.0, 8.0, 1.0], "kind": kinds})
    pairs = nb.Pairs.drawn(nb.Stream(frame, target="kind"), 30)
    assert_array_equal(pairs.classes, [0, 0, 1, 1, 0])
    assert_array_equal(pairs.points[0], pairs.points[4])
    assert (np.diff(pairs.points[:4, 0]) > 0).all()
    assert_allclose(pairs.prepared(frame.dropna()), pairs.points)
    run = nb.Run({"pola": nb.POLA()})
    run.stream(pairs)
    with pytest.raises(nb.DataError, match="prepared"):
        run["pola"].transform(frame)
    with pytest.raises(nb.DataError, match="is NaN"):
        run["pola"].transform(pairs.points * np.nan)


def test_draws_from_an_endless_source():
    pairs = nb.Pairs.drawn(nb.Stream(([float(i)], "ab"[i % 2]) for i in count()), 40)
    assert_array_equal(pairs.points[:, 0], np.arange(80))


def test_labels_and_frames_as_people_give_them():
    X1, X2, y = random_pairs(30, 2)
    expected = learned(X1, X2, y).weights
    for labels in (y > 0, (y > 0).astype(int), y.tolist(), pd.Series(y)):
        assert_array_equal(learned(X1, X2, labels).weights, expected)
    first, second = (pd.DataFrame(X, columns=["a", "b"]) for X in (X1, X2))
    assert_array_equal(learned(first, second[["b", "a"]], y).weights, expected)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_first_batch_of_one_kind_keeps_its_meaning(sign):
    X1, X2, y = random_pairs(30, 2)
    y[:10] = sign
    run = nb.Run({"pola": nb.POLA()})
    for part in (slice(10), slice(10, None)):
        run.stream(nb.Pairs(X1[part], X2[part], y[part]))
    assert_array_equal(run["pola"].weights, learned(X1, X2, y).weights)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: nb.Pairs(POINTS, POINTS, CLASSES), "Pairs.drawn"),
        (lambda: nb.Pairs(POINTS, POINTS, ["same", "other"] * 3), "similar"),
        (lambda: nb.Pairs(POINTS, POINTS[1:], [1] * 6), "shape"),
        (lambda: learned(POINTS, POINTS + np.nan, [1] * 6), "of X2 is NaN"),
        (lambda: nb.Pairs.drawn(nb.Stream(POINTS), 5), "labelled"),
        (lambda: nb.Pairs.drawn(nb.Stream(POINTS, POINTS[:, 0] / 7), 5), "measurements"),
        (lambda: nb.Pairs.drawn(nb.Stream(POINTS, [1] * 6), 5), "one class"),
        (lambda: nb.Pairs.drawn(nb.Stream(POINTS, np.arange(6)), 5), "No two rows"),
    ],
)
def test_says_what_is_wrong(attempt, message):
    with pytest.raises(nb.DataError, match=message):
        attempt()
