import csv
import io
import itertools

import numpy as np
import pytest
from scipy import sparse

import nbonline as nb
from nbonline.streams import limits
from nbonline.streams.sources import iterables
from tests.streams.helpers import drain, fed, learned, prepared, problem, records, shop


@pytest.mark.parametrize("form", [np.array, list, tuple, lambda x: sparse.csr_array(x[None])])
def test_a_generator_gives_what_its_array_would(form):
    X, y = problem()
    pairs = ((form(x), label) for x, label in zip(X, y, strict=True))
    assert prepared(drain(nb.Stream(pairs), [7])) == prepared(nb.Stream(X, y))


def test_a_feature_joins_at_the_row_where_it_first_appears():
    rows = [({"a": 1.0}, True), ({"a": 2.0}, True), ({"a": 3.0, "b": 4.0}, True)]
    first, second = drain(nb.Stream(iter(rows)))
    assert (len(first), list(first.schema.features)) == (2, ["a", "constant"])
    assert (len(second), list(second.schema.features)) == (1, ["a", "constant", "b"])
    assert learned(nb.Stream(iter(rows)))["gd"].weights[2] > 0


def test_a_third_class_after_500_rows():
    random = np.random.default_rng(0)
    kinds = np.r_[random.integers(2, size=500), 2, random.integers(3, size=499)]
    pairs = [(np.eye(3)[k], "cab"[k]) for k in kinds]
    first = fed(nb.Stream(iter(pairs)))
    chunks = drain(first)
    assert sum(len(c) for c in chunks if len(c.schema.classes) < 3) == 500
    assert learned(nb.Stream(iter(pairs)))["gd"].predict(np.eye(3)).tolist() == list("cab")


@pytest.mark.parametrize(
    ("first", "positive"), [(True, 0), ("Yes", 0), (1, 0), (False, 1), ("a", 1)]
)
def test_the_first_label_fixes_which_class_is_positive(first, positive):
    assert fed(nb.Stream(iter([([1.0], first)]))).schema.positive == positive


@pytest.mark.parametrize("buffer", [np.zeros(1), [0.0], {0: 0.0}])
def test_a_generator_may_reuse_its_buffer(buffer):
    def reusing():
        for t in range(5):
            buffer[0] = t
            yield buffer, t + 0.5

    assert np.vstack([c.raw for c in drain(nb.Stream(reusing()))]).ravel().tolist() == [
        0,
        1,
        2,
        3,
        4,
    ]


def test_rows_before_a_generator_raises_are_learned():
    X, y = problem()

    def failing():
        yield from zip(X[:40], y[:40], strict=True)
        raise OSError("unplugged")

    run = nb.Run({"gd": nb.GD()})
    with pytest.raises(nb.DataError, match=r"Row 41.*unplugged") as caught:
        run.stream(nb.Stream(failing()))
    assert run.t == 40 and isinstance(caught.value.__cause__, OSError)
    run.stream(nb.Stream(zip(X[40:], y[40:], strict=True)))
    np.testing.assert_array_equal(run["gd"].weights, learned(nb.Stream(X, y))["gd"].weights)


def test_an_exhausted_generator_says_so():
    pairs = zip(*problem(), strict=True)
    stream = nb.Stream(pairs)
    run = learned(stream)
    with pytest.warns(UserWarning, match="at its end"):
        run.stream(nb.Stream(pairs))
    with pytest.raises(nb.DataError, match="exhausted"):
        learned(stream)
    with pytest.raises(nb.DataError, match="exhausted"):
        nb.Stream(iter([]))


def test_the_same_iterator_continues_and_nothing_is_drawn_ahead():
    pairs = (([float(t)], t + 0.5) for t in itertools.count())
    feed = fed(nb.Stream(pairs))
    start = feed.copy()
    chunk = feed.take(10)
    assert not feed.can_return_to(start)
    feed.give_back(chunk, 0)
    assert feed.can_return_to(start)
    feed.take(1)
    feed.attach(nb.Stream(pairs))
    assert np.concatenate([c.X.ravel() for c in (feed.take(1), feed.take(1))]).tolist() == [1, 2]
    assert next(pairs)[0] == [10]


def test_each_run_iterates_a_collection_for_itself():
    class Pairs:
        def __iter__(self):
            return zip(*problem(), strict=True)

    data = Pairs()
    stream, run = nb.Stream(data), nb.Run({"gd": nb.GD()})
    run.stream(stream, rows=30)
    run.stream(nb.Stream(data))
    assert run.t == learned(stream).t == 100


def test_a_slow_generator_gives_its_rows_as_they_arrive(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(iterables, "monotonic", lambda: clock[0])

    def slow():
        while True:
            clock[0] += 1
            yield [1.0, 2.0]

    feed = fed(nb.Stream(slow()))
    assert [len(feed.take(1000)) for _ in range(3)] == [2, 1, 1]


@pytest.mark.parametrize(
    ("odd", "message"),
    [(([1.0], 1.5), "1 features, not 2"), (([1, "x"], 1.5), "'x'"), (([1, 2], np.nan), "NaN"),
     (({"a": 1}, 1.5), "dict"), (([1, np.inf], 1.5), "infinite")],
)  # fmt: skip
def test_a_bad_item_can_be_skipped_and_nothing_else_is_lost(odd, message):
    good = [([1.0, t], t + 0.5) for t in range(20)]
    run = nb.Run({"gd": nb.GD()})
    with pytest.raises(nb.DataError, match=f"Row 14: .*{message}"):
        run.stream(nb.Stream(iter([*good[:13], odd, ([0, 0], None), *good[13:]])))
    run.skip()
    run.stream()
    np.testing.assert_array_equal(run["gd"].weights, learned(nb.Stream(good))["gd"].weights)


def test_a_dict_reader_gives_what_typed_dicts_would():
    text = io.StringIO()
    writer = csv.DictWriter(text, shop())
    writer.writeheader(), writer.writerows(records(shop()))
    spelled = nb.Stream(csv.DictReader(io.StringIO(text.getvalue())), target="sales")
    assert prepared(spelled) == prepared(nb.Stream(shop(), target="sales"))


def test_a_stray_first_word_does_not_turn_numbers_into_categories():
    with pytest.raises(nb.DataError, match=r"Row 2.*began with words"):
        drain(nb.Stream(iter([{"a": "oops"}, {"a": 1.5}])))


def test_surplus_categories_are_hashed_however_the_stream_is_cut():
    def rows(sizes):
        stream = nb.Stream({"who": f"u{t % 130}", "x": t} for t in range(200))
        chunks = drain(stream, sizes)
        assert len(chunks[-1].schema.features) == 2 + limits.CATEGORIES + limits.HASHED
        return [sparse.csr_array(c.X)[[i]].indices.tolist() for c in chunks for i in range(len(c))]

    assert rows([1000]) == rows([3])
    assert rows([1000])[20] == rows([1000])[150] != rows([1000])[120]


def test_limits_on_late_keys_and_classes(monkeypatch):
    monkeypatch.setattr(limits, "LATE_COLUMNS", 5)
    with pytest.raises(nb.DataError, match="text="):
        drain(nb.Stream({f"w{t}": 1} for t in itertools.count()))
    with pytest.raises(nb.DataError, match=r"Row 7.*text="):
        nb.Stream([{f"w{t}": 1} for t in range(10**5)])
    with pytest.raises(nb.DataError, match=r"Row 1001.*1,000 different labels"):
        drain(nb.Stream(([1.0], f"c{t}") for t in itertools.count()))
    with pytest.raises(nb.DataError, match=r"list\(rows\)"):
        nb.Stream(iter([[1.0]]), epochs=2)
