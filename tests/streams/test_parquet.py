"""Parquet as pandas and Arrow write it."""

import uuid

import numpy as np
import pandas as pd
import pytest

import nbonline as nb
from tests.streams.helpers import prepared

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
    FRAME.assign(day=pd.date_range("2026-01-01", periods=40, tz="+05:30")).to_parquet(path)
    with pytest.raises(nb.DataError, match="If pandas opens it"):
        nb.read(path, "y")
    assert "day=Mon" in prepared(nb.Stream(pd.read_parquet(path), target="y"))
    with pytest.raises(nb.DataError, match="is a folder"):
        nb.read(tmp_path, "y")
