import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

import nbonline as nb
from nbonline.core.chunk import Chunk, join
from nbonline.streams import Feed
from tests.streams.helpers import drain, fed, learned, prepared, problem


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


@pytest.mark.parametrize(
    "form",
    [
        read_only,
        np.asfortranarray,
        lambda X: X.astype(np.float32),
        lambda X: X.astype(int),
        lambda X: X.astype(">f8"),
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        np.ndarray.tolist,
        sparse.csr_matrix,
        sparse.coo_array,
    ],
)
def test_every_form_of_an_array_learns_the_same(form):
    X, y = problem()
    X = X.round()
    expected = learned(nb.Stream(X, y), rate=0.01)["gd"]
    track = learned(nb.Stream(form(X), y), rate=0.01)["gd"]
    np.testing.assert_allclose(track.weights, expected.weights, rtol=1e-12)
    assert track.regret == pytest.approx(expected.regret, rel=1e-6)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_rows_are_borrowed_and_any_change_to_them_is_noticed(form):
    X = form(np.where(problem()[0] > 0, 1.0, -1.0))
    values = X.reshape(-1) if form is np.array else X.data
    (chunk,) = drain(nb.Stream(X))
    assert chunk.nbytes == chunk.checksum.hashes.nbytes and chunk.checksum.holds()
    for at in range(0, 400, 7):
        values[at] *= -1
        assert not chunk.checksum.holds()
        values[at] *= -1
    values[:8] = np.roll(values[:8], 4)
    assert not chunk.checksum.holds()


@pytest.mark.parametrize("n", [100, 50_000])
def test_an_array_changed_after_streaming_never_gives_a_wrong_regret(n):
    X, y = problem(n)
    y = (y > 0).astype(int)
    truth = learned(nb.Stream(X.copy(), y.copy()))["gd"].regret
    run = learned(nb.Stream(X, y))
    X[n // 2 :], y[:] = 0, 0
    try:
        assert run["gd"].regret == pytest.approx(truth, rel=1e-6)
    except nb.DataError as error:
        assert "has changed" in str(error)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinite")])
def test_a_bad_value_stops_the_run_just_before_its_row(form, value, word):
    X, y = problem()
    X[50, 2] = value
    run = nb.Run({"gd": nb.GD()})
    for _ in range(2):
        with pytest.raises(nb.DataError, match=rf"Row 51 \(X\[50\]\): column 'c' is {word}"):
            run.stream(nb.Stream(form(X), y, features=list("abcd")))
        assert run.t == 50
    X[50, 2] = 1
    run.stream(nb.Stream(form(X), y, features=list("abcd")))
    np.testing.assert_array_equal(run["gd"].weights, learned(nb.Stream(form(X), y))["gd"].weights)


def test_a_bad_label_can_be_skipped():
    X, y = problem()
    y[3] = np.nan
    feed = fed(nb.Stream(X, y))
    assert len(feed.take(100)) == 3
    with pytest.raises(nb.DataError, match=r"Row 4.*label 'y' is NaN"):
        feed.take(100)
    feed.skip(1)
    np.testing.assert_array_equal(join(drain(feed)).y, y[4:])
    assert feed.notes() == ["1 row was skipped on request"]


def test_marked_gaps_are_filled_from_the_past_and_flagged():
    X = np.array([[1.0], [2], [np.nan], [-9], [100]])
    chunk = join(drain(nb.Stream(X, missing=[np.nan, -9]), [2]))
    assert chunk.X.ravel().tolist() == [1, 2, 1.5, 1.5, 100]
    assert chunk.missing.ravel().tolist() == [False, False, True, True, False]
    assert np.isnan(X[2, 0])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: nb.Stream(np.ones(3), np.ones(3)), r"reshape\(-1, 1\)"),
        (lambda: nb.Stream(np.ones((3, 2)), np.ones(4)), "3 rows but y has 4"),
        (lambda: nb.Stream(np.ones((0, 2))), "empty"),
        (lambda: nb.Stream([]), "empty"),
        (lambda: nb.Stream([[1, 2], [3]]), "same length"),
        (lambda: nb.Stream(np.eye(2) * 1j), "real numbers"),
        (lambda: nb.Stream("a.csv"), r"read\("),
        (lambda: nb.Stream(np.eye(2), target="y"), "is an array"),
        (lambda: nb.Stream(np.eye(2), features=["a"]), "1 names for 2"),
        (lambda: nb.Stream(np.eye(2), epochs=0), "epochs"),
        (lambda: nb.Stream(np.eye(2), delay=1.5), "delay"),
        (lambda: drain(nb.Stream(np.eye(2), [1, 2], sample_weight=[1, -1])), "Row 2.*weight"),
        (lambda: drain(nb.Stream(np.eye(2), np.ones((2, 2)))), "summing to 1"),
        (lambda: nb.Stream(sparse.csr_array((1, 2**24 + 1))), "limit is 16,777,216"),
        (lambda: fed(nb.Stream(np.ones((1001, 1)), [f"c{k}" for k in range(1001)])), "1,000"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_data_that_does_not_fit_changes_nothing():
    X, y = problem()
    feed = fed(nb.Stream(X, y))
    feed.take(10)
    for other in (nb.Stream(X[:, :2], y), nb.Stream(X)):
        with pytest.raises(nb.DataError):
            feed.attach(other)
    np.testing.assert_array_equal(feed.take(5).X, X[10:15])


@pytest.mark.parametrize(
    ("y", "classes", "loss", "positive"),
    [
        ([2, 1, 2], (1, 2), "logistic", 1),
        ([0.5, 1.5, 0.5], (0.5, 1.5), "logistic", 1),
        ([3.2, 4.7], (3.2, 4.7), "square", 1),
        ([True, False, True], (False, True), "logistic", 1),
        (["b", "a", "c"], ("a", "b", "c"), "softmax", 1),
        ([7, 0, 3], (0, 3, 7), "square", 1),
        ([0.1, 0.2, 0.3], None, "square", 1),
        ([1, 1, 1], (1,), "logistic", 0),
        ([0, 1] * 200 + [2], (0, 1, 2), "square", 1),
        (list(range(1001)), None, "square", 1),
    ],
)
def test_labels_choose_classes_and_loss(y, classes, loss, positive):
    stream = nb.Stream(np.ones((len(y), 1)), y)
    schema = fed(stream).schema
    assert (schema.classes, schema.loss, schema.positive) == (classes, loss, positive)
    assert prepared(stream)["(labels)"] == y


@pytest.mark.parametrize("pair", [(1, 2), ("ham", "spam"), (False, True), (-1.0, 1.0)])
def test_any_two_labels_come_back_as_given(pair):
    X = problem()[0]
    y = [pair[int(x > 0)] for x in X[:, 0]]
    answers = learned(nb.Stream(X, y))["gd"].predict([[-3, 0, 0, 0], [3, 0, 0, 0]]).tolist()
    assert answers == list(pair) and type(answers[0]) is type(pair[0])


def test_each_epoch_is_a_seeded_permutation():
    X, y = problem(20)

    def order(seed):
        stream = nb.Stream(X, y, shuffle=seed, epochs=2, sample_weight=np.arange(20))
        chunk = join(drain(stream, [7]))
        at = chunk.weight.astype(int)
        np.testing.assert_array_equal(np.c_[chunk.X, chunk.y], np.c_[X, y][at])
        return at.tolist()

    first, second = order(0)[:20], order(0)[20:]
    assert sorted(first) == sorted(second) == list(range(20)) != first != second
    assert order(0) == order(True) != order(1)
    assert order(False) == 2 * list(range(20))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_chunks_split_join_and_dump(form):
    X, y = problem()
    (chunk,) = drain(nb.Stream(form(X), y))
    again = Chunk.restore(join([chunk.part(0, 30), chunk.part(30, 100)]).dump())
    assert again.raw is again.X and again.checksum is None and again.schema == chunk.schema
    assert abs(again.X - form(X)).max() == 0 and again.nbytes >= X.nbytes + y.nbytes


def test_a_million_feature_names_cost_nothing():
    feed = fed(nb.Stream(sparse.csr_array((2, 2**20))))
    assert Feed.restore(feed.dump()).schema.features[-1] == "x1048575"
    assert len(pickle.dumps(feed.dump())) < 2000


def test_plain_arrays_import_no_table_or_sparse_library():
    code = (
        "import sys, numpy as np, nbonline.streams as s\n"
        "feed = s.Feed(); feed.attach(s.Stream(np.eye(3), [0, 1, 1])); feed.take(3)\n"
        "print([m for m in ('polars', 'narwhals', 'scipy.sparse', 'sklearn') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_an_adversary_is_checked():
    assert nb.Adversary(lambda t, w: [t, 1]).row(3, None).X.tolist() == [[3, 1]]
    for row, message in [
        (([1, np.nan], 1), "'x1' is nan"),
        (([1], 1), "Return 2"),
        ("a", "numbers"),
    ]:
        with pytest.raises(nb.DataError, match=message):
            nb.Adversary(lambda t, w, row=row: row, d=2).row(0, np.zeros(2))
