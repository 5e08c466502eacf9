"""The weights panel draws the weights that are largest now, or those asked for."""

import numpy as np
import pytest

import nbonline as nb

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(600, 12))
EARLY, LATE = np.arange(12.0)[::-1] * 9, np.arange(12.0) * (-1) ** np.arange(12)
TABLE = {f"x {j}": X[:, j] for j in range(12)} | {
    "town, or city": RANDOM.choice(["Ely", "Rye"], 600),
    "y": 500 + np.r_[X[:100] @ EARLY, X[100:] @ LATE],
}


@pytest.fixture(scope="module")
def run():
    run = nb.Run({"gd": nb.GD(rate=0.05)})
    run.stream(nb.Stream(TABLE, target="y"))
    return run


def drawn(run, name, **options):
    (panel,) = run.panels(name, **options).values()
    return [series.label for series in panel.series if series.label], panel.note


@pytest.mark.parametrize("at", [None, 96])
def test_they_are_ranked_with_the_constant_apart(run, at):
    curves, names = run["gd"].curves, run["gd"].features
    weights = curves["weights"][-1 if at is None else list(curves["t"]).index(at)]
    labels, note = drawn(run, "weights", at=at)
    assert labels == [names[j] for j in np.argsort(-np.abs(weights[:-1]))[:7]]
    assert f"constant, not drawn, is {weights[-1]:.4g}" in note


def test_columns_can_be_named(run):
    assert drawn(run, "weights[x 2, X 9]")[0] == ["x 9", "x 2"]
    assert drawn(run, "weights:gd[constant]")[0] == ["constant"]
    towns = {"town, or city=Ely", "town, or city=Rye"}
    assert set(drawn(run, 'weights["town, or city"]')[0]) == towns
    (panel,) = run.panels("heatmap[x 1, x 3]").values()
    assert [name for _, name in panel.yticks] == ["x 1", "x 3"]
    with pytest.raises(ValueError, match=r"no weight for 'x11'\. Try x 11"):
        run.panels("weights[x11]")


def test_a_named_column_is_drawn_for_every_class():
    run = nb.Run({"gd": nb.GD()})
    run.stream(nb.datasets.iris())
    labels, _ = drawn(run, "weights[petal width (cm)]")
    assert sorted(labels) == [f"{kind}: petal width (cm)" for kind in run["gd"].classes]
    assert not any("constant" in label for label in drawn(run, "weights")[0])


def test_the_pictures_legend_reads_in_rank_order(run):
    figure = run.plot("weights")
    figure.draw_without_rendering()
    texts = figure.axes[0].get_legend().get_texts()
    texts.sort(
        key=lambda text: (-round(text.get_window_extent().y0 / 4), text.get_window_extent().x0)
    )
    assert [text.get_text() for text in texts] == drawn(run, "weights")[0]
