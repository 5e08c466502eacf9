"""Parquet as pandas and Arrow write it."""

import os
import uuid

import numpy as np
import pandas as pd
import pytest

import nbonline as nb
from tests.streams.helpers import drain, prepared

FRAME = pd.DataFrame(np.random.default_rng(0).integers(-20, 20, (40, 2)) / 8, columns=["x", "y"])


def test_an_index_with_no_name_is_no_feature(tmp_path):
    rows = FRAME.query("x > -1")
    rows.to_parquet(tmp_path / "rows.parquet")
    rows.to_csv(tmp_path / "once.csv")
    pd.read_csv(tmp_path / "once.csv").to_csv(tmp_path / "twice.csv")
    for name in "rows.parquet", "once.csv", "twice.csv":
        assert prepared(nb.read(tmp_path / name, "y")) == prepared(nb.Stream(rows, target="y"))


def test_bytes_can_identify_rows(tmp_path):
    frame = FRAME.assign(id=[uuid.UUID(int=2**127 + i).bytes for i in range(40)])
    run = nb.Run({"gd": nb.GD()})
    for part in frame[:30], frame[::-1]:
        part.to_parquet(tmp_path / "rows.parquet")
        run.stream(nb.read(tmp_path / "rows.parquet", "y", index="id"))
    assert run.t == 40


def test_what_cannot_be_read_names_its_remedy(tmp_path):
    path, plain = tmp_path / "rows.parquet", prepared(nb.Stream(FRAME, target="y"))
    FRAME.assign(month=pd.period_range("2026-01", periods=40, freq="M")).to_parquet(path)
    with pytest.raises(nb.DataError, match="drop='month'"):
        nb.read(path, "y")
    assert prepared(nb.read(path, "y", drop="month")) == plain
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(nb.DataError, match="If pandas opens it"):
        nb.read(path, "y")
    with pytest.raises(nb.DataError, match="is a folder"):
        nb.read(tmp_path, "y")


@pytest.mark.parametrize(
    ("zone", "utc"),
    [("+05:30", "06:30"), ("-03:30", "15:30"), ("+01:00", "11:00"), ("Asia/Kolkata", "06:30")],
)
def test_times_in_any_zone_are_read_as_utc(tmp_path, zone, utc):
    frame = FRAME.assign(day=pd.date_range("2026-01-01 12:00", periods=40, tz=zone))
    frame.to_parquet(path := tmp_path / "rows.parquet")
    environment = dict(os.environ)
    assert drain(nb.read(path, "y", index="day"))[0].index[0] == np.datetime64(f"2026-01-01T{utc}")
    assert prepared(nb.read(path, "y")) == prepared(nb.Stream(frame, target="y"))
    assert dict(os.environ) == environment


@pytest.mark.parametrize("target", ["y", "grade"])
@pytest.mark.parametrize(
    "values", [[10, 20, 30, 20], [1, 2, None, 5], [0.5, 2.0], [True, False], ["yes", "Yes", "no"]]
)
def test_categoricals_count_as_they_do_in_the_frame(tmp_path, target, values):
    frame = FRAME.assign(grade=pd.Categorical((values * 20)[:40]))
    frame.to_parquet(path := tmp_path / "rows.parquet")
    read, given = nb.read(path, target), nb.Stream(frame, target=target)
    assert read.options == given.options and read.source.options == given.source.options
    assert prepared(read) == prepared(given)


def test_whole_numbers_declared_categories_are_indicators_and_classes(tmp_path):
    frame = pd.DataFrame({" shop ": [7, 9, 7] * 9, "y": [100, 200, 300] * 9}, dtype="category")
    frame.to_parquet(path := tmp_path / "rows.parquet")
    (chunk,) = drain(nb.read(path, "y"))
    assert list(chunk.schema.classes) == [100, 200, 300]
    assert prepared([chunk])["shop=9"] == [0, 1, 0] * 9
