import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.neural_network import MLPClassifier, MLPRegressor

import nbonline as nb
from nbonline.batch import ConjugateGradient, Quickprop
from nbonline.batch.objective import differences
from nbonline.labs.split import Split
from tests.learners.cases import numbers, three_classes, two_classes

UNITS = ["tanh", "sigmoid", "relu"]


def rows(kind, n=60, seed=0):
    return kind(np.random.default_rng(seed), n)


def trained(net, *data, **options):
    run = nb.Run({"net": net})
    run.stream(nb.Stream(*data, **options))
    return run


def objective(net, *data, **options):
    return Split.of(nb.Stream(*data, **options), net, None, 0.0, 0).objective()


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (numbers, {}),
        (numbers, {"loss": "absolute", "hidden": (3, 1)}),
        (two_classes, {"hints": ["x3", "x0"], "hint_weight": 0.3}),
        (two_classes, {"loss": "tanh"}),
        (three_classes, {"hints": "x4"}),
    ],
)
def test_both_gradients_agree_with_finite_differences(unit, kind, settings):
    data, settings = rows(kind, 12), {"hidden": (4, 3), "unit": unit} | settings
    weights = {"sample_weight": np.linspace(0.5, 1.5, 12)}
    loss = objective(nb.MLP(**settings), *data, **weights)
    start = loss.first()
    slopes = differences(lambda w: loss.evaluate(w)[0], start)
    assert_allclose(loss.evaluate(start)[1], slopes, atol=1e-8)
    one_step = trained(nb.MLP(**settings, rate=1.0, batch=12, start=start), *data, **weights)
    assert_allclose(start - one_step["net"].weights, slopes, atol=1e-8)


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("kind", [numbers, two_classes, three_classes])
@pytest.mark.parametrize(("batch", "momentum"), [(1, 0.0), (1, 0.8), (10, 0.5)])
def test_a_pass_agrees_with_scikit_learn(unit, kind, batch, momentum):
    X, y = rows(kind)
    peer = (MLPRegressor if kind is numbers else MLPClassifier)(
        hidden_layer_sizes=(6, 4),
        activation={"sigmoid": "logistic"}.get(unit, unit),
        solver="sgd",
        alpha=0,
        batch_size=batch,
        learning_rate_init=0.02,
        momentum=momentum,
        nesterovs_momentum=False,
        shuffle=False,
        random_state=0,
    )

    def layers():
        return [np.vstack(pair) for pair in zip(peer.intercepts_, peer.coefs_, strict=True)]

    peer.partial_fit(X, y, **({} if kind is numbers else {"classes": np.unique(y)}))
    del peer._optimizer  # forget the velocity
    net = nb.MLP((6, 4), unit, rate=0.02, batch=batch, momentum=momentum, start=layers())
    track = trained(net, X, y)["net"]
    peer.partial_fit(X, y)
    for ours, theirs in zip(net.layers(track.weights, peer.n_outputs_), layers(), strict=True):
        assert_allclose(ours, theirs, atol=1e-12)
    if kind is not numbers:
        assert_allclose(track.predict_proba(X), peer.predict_proba(X), atol=1e-12)


def test_decay_reaches_the_minimum_of_the_penalised_loss():
    data, rate, decay = rows(numbers, 10), 0.1, 0.01
    X, y = np.tile(data[0], (30_000, 1)), np.tile(data[1], 30_000)
    weights = trained(nb.MLP(3, rate=rate, decay=decay, batch=10), X, y)["net"].weights
    slopes = objective(nb.MLP(3), *data).evaluate(weights)[1]
    assert np.abs(weights).max() > 0.1
    assert_allclose(slopes + decay / (rate * (1 - decay)) * weights, 0, atol=1e-6)


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("loss", ["square", "absolute"])
@pytest.mark.parametrize("scale", [1e-9, 1e12])
def test_with_no_rate_the_units_of_inputs_and_labels_do_not_matter(unit, loss, scale):
    X, y = rows(numbers, 300)
    plain = trained(nb.MLP(8, unit, loss=loss), X, y)["net"].predictions
    scaled = trained(nb.MLP(8, unit, loss=loss), X * np.logspace(-8, 8, 5), scale * (y + 1000))
    assert_allclose(scaled["net"].predictions[1:] / scale - 1000, plain[1:], atol=1e-6)


@pytest.mark.parametrize("settings", [{}, {"unit": "relu"}, {"batch": 4, "momentum": 0.9}])
def test_with_no_rate_it_beats_the_best_line_on_a_curve(settings):
    run = nb.Run({"net": nb.MLP(**settings)})
    run.stream(nb.datasets.noisy_curve(5000, noise=0.1))
    assert run["net"].loss < 0.5 * run.summary()["net"]["comparator loss"]
    assert run["net"].bound is None
    assert "the best linear predictor" in str(run.summary())


@pytest.mark.parametrize("row", [0, 1000])
def test_with_no_rate_it_gets_over_one_wild_row(row):
    X = np.random.default_rng(0).normal(size=(20_000, 3))
    y = X[:, 0] * X[:, 1]
    X[row], y[row] = 1e5 * X[row], 1e3
    track = trained(nb.MLP(), X, y)["net"]
    assert np.mean((track.predict(X[-1000:]) - y[-1000:]) ** 2) < 0.2 * y[-1000:].var()


def test_with_no_rate_most_starts_solve_xor():
    xor = nb.datasets.xor()
    data = np.tile(xor.X, (300, 1)), np.tile(xor.y, 300)
    tracks = [trained(nb.MLP(8, seed=seed), *data)["net"] for seed in range(10)]
    assert sum((track.predict(xor.X) == xor.y).all() for track in tracks) >= 9


def test_tuned_weights_are_in_the_units_of_the_data_and_predict_the_next_row():
    (X, y), net = rows(numbers), nb.MLP(4)
    run = nb.Run({"net": net})
    run.stream(nb.Stream(100 * X, 7 * y + 3), rows=59)
    first, last = net.layers(run["net"].weights)
    by_hand = np.tanh(100 * X @ first[1:] + first[0]) @ last[1:, 0] + last[0, 0]
    assert_allclose(run["net"].predict(100 * X), by_hand)
    run.stream()
    assert run["net"].predictions[-1] == pytest.approx(by_hand[-1])


@pytest.mark.parametrize("rate", [None, 0.1])
def test_sparse_rows_give_what_dense_ones_do(rate):
    X, y = rows(two_classes)
    X[np.abs(X) < 0.6] = 0
    runs = [trained(nb.MLP(4, rate=rate, hints="x2"), A, y) for A in (X, sparse.csr_array(X))]
    assert_allclose(*(run["net"].weights for run in runs))
    assert_allclose(*(run["net"].regret for run in runs), rtol=1e-4)
    assert_allclose(*(runs[0]["net"].predict_proba(A) for A in (X, sparse.csr_array(X))))
    assert runs[1].panels(runs[1].panel_names)


def test_a_hint_shapes_the_network_but_no_prediction_or_comparator_sees_it():
    X, y = rows(numbers)
    X[:, 2] = y
    hinted, control = (trained(nb.MLP(4, hints="x2", hint_weight=w), X, y)["net"] for w in (1, 0))
    assert not np.allclose(hinted.predictions, control.predictions)
    assert_array_equal(hinted.predict(X), hinted.predict(X * [1, 1, -5, 1, 1]))
    assert_allclose(hinted.comparator, np.linalg.lstsq(X * [1, 1, 0, 1, 1], y)[0], atol=1e-6)


def test_a_bad_hint_is_named():
    X, y = rows(numbers)
    with pytest.raises(nb.DataError, match="no column 'and'"):
        trained(nb.MLP(hints="and"), X, y)
    X[:7, 0], X[7, 0] = 1, 3
    with pytest.raises(nb.DataError, match=r"Row 8 .*'x0' is 3"):
        trained(nb.MLP(hints="x0", hint_loss="logistic", prune=0.5, prune_at=4), X, y)


def test_pruning_removes_the_weakest_for_good_and_the_rest_retrain():
    data, net = rows(numbers, 200), nb.MLP(4, rate=0.05, momentum=0.5, prune=0.75, prune_at=96)
    run, whole = trained(net, *data), trained(nb.MLP(4, rate=0.05, momentum=0.5), *data)
    at = run["net"].curves["t"].tolist().index(96)
    moments = whole["net"].curves["weights"][at], run["net"].curves["weights"][at]
    for before, cut, end in zip(*map(net.layers, (*moments, run["net"].weights)), strict=True):
        gone = cut == 0
        assert gone[1:].mean() == 0.75 and not gone[0].any()
        assert np.abs(before[gone]).max() < np.abs(before[1:][~gone[1:]]).min()
        assert_array_equal(cut[~gone], before[~gone])
        assert_array_equal(end == 0, gone)
    assert not np.allclose(moments[1], run["net"].weights)
    assert "pruned to 11 of 29 weights after row 96" in str(run.summary())


@pytest.mark.parametrize("options", [{}, {"shuffle": True}, {"shuffle": True, "delay": 3}])
def test_held_out_rows_are_never_learned_in_any_epoch(options):
    X, y = rows(numbers, 20)

    def outcome(labels):
        track = trained(nb.MLP(3, held_out=0.25), X, labels, epochs=3, **options)["net"]
        return track.weights, track.predictions

    changed = [outcome(y + np.eye(20)[i]) for i in range(20)]
    weights, predictions = outcome(y)
    ignored = [p for w, p in changed if np.array_equal(w, weights)]
    assert abs(len(ignored) - 5) <= 1
    assert all(np.array_equal(p, predictions) for p in ignored)


def test_the_training_panel_finds_where_overfitting_begins():
    X, y = rows(numbers, 40)
    y += np.random.default_rng(1).normal(size=40)
    panel = trained(nb.MLP(held_out=0.5), X, y, epochs=100).panels("training")["training:net"]
    training, held = panel.series
    assert training.y[-1] < 0.05 * training.y[0]
    assert held.y[-1] > 1.3 * held.y.min()
    assert panel.texts[0].x == held.x[held.y.argmin()]


def test_features_and_classes_may_join_late():
    pairs = [({"a": 1.0}, "ant"), ({"a": -1.0}, "bee")] * 20
    pairs += [({"a": 1.0}, "ant"), ({"a": -1.0}, "bee"), ({"b": 1.0}, "cat")] * 200
    learners = {
        "net": nb.MLP(4, momentum=0.5, prune=0.3, prune_at=30),
        "cascade": nb.CascadeCorrelation(every=20),
    }
    run = nb.Run(learners)
    run.stream(nb.Stream(iter(pairs), prepare=False))
    for name in run:
        assert run[name].predict([x for x, _ in pairs[-3:]]).tolist() == ["ant", "bee", "cat"]
        assert_array_equal(run[name].curves["weights"][-1], run[name].weights)
    first, last = learners["net"].layers(run["net"].curves["weights"][20], 3)
    assert first[:2].all() and not first[2].any() and not last[:, 2].any()
    assert run.panels(run.panel_names)


@pytest.mark.parametrize("unit", UNITS)
def test_an_unstable_network_is_stopped_with_advice(unit):
    run = nb.Run({"wild": nb.MLP(unit=unit, rate=5.0), "tame": nb.MLP(unit=unit)})
    with pytest.warns(nb.UnstableWarning, match="unstable at row .* Lower its rate"):
        run.stream(nb.Stream(*rows(numbers, 300)))
    assert run["tame"].t == 300 > run["wild"].t
    assert np.isfinite(run["wild"].weights).all() and np.isfinite(run["wild"].loss)
    assert run.panels(run.panel_names)


def test_batch_optimisers_race_online_updates_on_a_network():
    methods = {"cg": ConjugateGradient(), "quickprop": Quickprop(), "online": nb.MLP(6)}
    data = nb.datasets.noisy_curve(60, noise=0.1)
    race = nb.labs.optimise(data, methods, 400, model=nb.MLP(6), hold_out=0.25)
    assert all(descent.held_out.min() < 0.1 * np.var(data.y) for descent in race.values())


def test_more_units_follow_the_curve_more_closely():
    def distance(units):
        _, target, network = (
            nb.labs.hidden_layer(units, passes=3000, noise=0, n=200).panels()[0].series
        )
        return np.abs(target.y - network.y).mean()

    assert distance(6) < 0.02 < 0.1 < distance(1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hidden": 0}, "hidden"),
        ({"hidden": ()}, "hidden"),
        ({"hidden": (4, 2.5)}, "hidden"),
        ({"unit": "step"}, "tanh, sigmoid, relu"),
        ({"momentum": 1}, "below 1"),
        ({"rate": lambda t: 1 / t}, "schedule"),
        ({"prune": 0.5}, "go together"),
        ({"held_out": 20}, "below 1"),
        ({"loss": "linear"}, "cannot learn by linear loss"),
        ({"hidden": 2, "start": [1.0, 2.0]}, "15 flat weights"),
        ({"hidden": (10_000, 10_000)}, "limit"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        trained(nb.MLP(**settings), *rows(numbers))


def test_one_pass_over_mnist_reaches_95_percent(data):
    with np.load(data / "mnist.npz") as mnist:
        X, test = (mnist[name].reshape(-1, 784) / 255 for name in ("x_train", "x_test"))
        track = trained(nb.MLP(100), X, mnist["y_train"], loss="softmax")["net"]
        assert np.mean(track.predict(test) == mnist["y_test"]) >= 0.95
