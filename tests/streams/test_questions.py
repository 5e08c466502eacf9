"""Rows to predict on are read as the rows that were learned."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import nbonline as nb
from tests.streams.helpers import learned, shop


def test_a_loaded_run_remembers_how_gaps_dates_and_numbers_are_written(tmp_path):
    rows = [f"{day}/01/2026;{'-200' if day == 15 else f'{day},25'};{day}" for day in range(10, 30)]
    (tmp_path / "rows.csv").write_text("\n".join(["day;price;sold", *rows]))
    run = learned(nb.read(tmp_path / "rows.csv", "sold", missing=-200))
    run.save(tmp_path / "run.nbo")
    typed = {"day": ["03/02/2026", "04/02/2026"], "price": ["1,250", "-200"]}
    plain = {"day": ["2026-02-03", "2026-02-04"], "price": [1.25, None]}
    for track in run["gd"], nb.load(tmp_path / "run.nbo")["gd"]:
        assert_array_equal(track.predict(typed), run["gd"].predict(plain))


@pytest.mark.parametrize("codes", [5, 150])
def test_a_code_is_known_without_its_leading_zeros(tmp_path, codes):
    path, t = tmp_path / "rows.csv", np.arange(900) % codes
    pl.DataFrame({"zip": [f"{code:05}" for code in t], "y": t + 0.5}).write_csv(path)
    track = learned(nb.read(path, "y"))["gd"]
    assert_array_equal(track.predict(pd.read_csv(path)), track.predict(nb.read(path, "y")))


def test_categorical_labels_that_are_numbers_come_back_as_numbers():
    frame = pd.DataFrame({"x": pd.Categorical([7, 8, 9] * 40), "y": pd.Categorical([1, 2, 3] * 40)})
    track = learned(nb.Stream(frame, target="y"))["gd"]
    assert "x=7" in track.features
    assert track.predict(frame).tolist() == frame["y"].tolist()


@pytest.mark.parametrize("library", [pd, pl])
def test_labels_taken_from_the_table_leave_its_features(library):
    frame = library.DataFrame(shop())
    expected = learned(nb.Stream(frame, target="sales"))["gd"].predictions
    assert_array_equal(learned(nb.Stream(frame, frame["sales"]))["gd"].predictions, expected)


def test_experts_forecast_the_rows_where_any_is_awake(tmp_path):
    table = {"a": [1, 2, None, 4], "b": [1, 2, None, 4], "y": [1.5, 2.5, None, None]}
    run = nb.Run({"mix": nb.MLPoly(experts=["A", "B"])})
    run.stream(nb.Stream(table, target="y"))
    assert_array_equal(run.forecast()["mix"], [np.nan, 4])
    with pytest.raises(nb.DataError, match="Row 3 of those given: no expert"):
        run["mix"].predict(table)
    run.save(tmp_path / "run.nbo")
    with pytest.raises(ValueError, match="Stream some first"):
        nb.load(tmp_path / "run.nbo").forecast()


def test_an_index_lets_any_unlabelled_row_be_forecast():
    table = {"id": [*"abcdef"], "x": [1, 2, 3, 4, 5, 6], "y": [None, 2.5, None, 4.5, 5.5, None]}
    run = learned(nb.Stream(table, target="y", index="id"))
    assert run.forecast()["id"].to_list() == [*"acf"]
    assert_array_equal(run.forecast()["gd"], run["gd"].predict({"x": [1, 3, 6]}))


@pytest.mark.parametrize(
    "ids",
    [
        [17 * 10**17 + i for i in range(4)],
        ["aB1", "aB2", "Ab1", "Ab2"],
        ["1.1", "1.2", "1.10", "1.20"],
    ],
)
def test_an_index_keeps_every_digit_and_letter(tmp_path, ids):
    table = pl.DataFrame({"id": ids, "x": [1, 2, 3, 4], "y": [1.5, 2.5, 3.5, None]})
    run = learned(*(nb.Stream(part, target="y", index="id") for part in (table[:2], table[2:])))
    assert (run.t, run.forecast()["id"].to_list()) == (3, ids[3:])
    if ids[0] != "1.1":  # which a file cannot tell from a number
        table.write_csv(path := tmp_path / "rows.csv")
        assert learned(nb.read(path, "y", index="id")).forecast()["id"].to_list() == ids[3:]


def test_the_levels_of_a_pandas_index_can_be_the_index():
    frame = pd.DataFrame(shop()).set_index(["day", "city"])
    rows = learned(nb.Stream(frame, target="sales", index=["day", "city"])).to_frame("predictions")
    assert rows["day, city"][0] == ", ".join(frame.index[0])
    with pytest.raises(nb.DataError, match="Did you mean 'day'"):
        nb.Stream(frame, target="sales", index=["dya", "city"])
