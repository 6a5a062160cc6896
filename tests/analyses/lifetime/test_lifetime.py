"""Cumulative incidence by vintage, out of time."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import run
from known_books import AS_OF, Book, dates

BOOK = Book(12_000, until=AS_OF + 18)
KEYS = {"lifetime": {"horizons": [12, 24, 48], "train": 2012, "sample": 15_000}}


def test_a_right_model_is_on_the_observed_curve_despite_censoring():
    lifetime = run(BOOK.study(**KEYS), BOOK.table(), out="out").tables["lifetime"]
    assert lifetime.select("train", "vintage").unique().rows() == [(2012, 2013)]
    whole = Book(12_000, until=AS_OF + 24)
    last, how = whole.endings
    is_new = whole.loans["made"] > AS_OF - 12
    for place, cause in enumerate(("default", "prepayment")):
        share = np.mean(((how == place) & (last - whole.loans["made"] < 24))[is_new])
        row = lifetime.filter(cause=cause, months=24).row(0, named=True)
        assert row["observed"] == pytest.approx(share, abs=0.005)
        assert row["low"] < row["observed"] < row["high"]
        assert row["predicted"] == pytest.approx(share, rel=0.12)
    assert lifetime.filter(cause="default", months=24)["auc"].item() == pytest.approx(0.7, abs=0.04)
    assert lifetime.filter(months=48).select(pl.col("observed").count(), pl.all("is_extrapolated")).row(
        0
    ) == (0, True)
    assert "of 1 vintage. It was furthest off for 2013" in Path("out/report.html").read_text()


def test_a_worse_vintage_shows_and_leaves_the_prediction_alone():
    table = Book(3000).table()
    is_hit = (pl.col("made") > dates([AS_OF - 12])[0]) & (pl.col("status") == "paid")
    worse = table.with_columns(status=pl.when(is_hit).then(pl.lit("bad")).otherwise("status"))
    before, after = (
        run(Book().study(**KEYS), loans).tables["lifetime"].filter(cause="default", months=24)
        for loans in (table, worse)
    )
    assert after["predicted"].item() == pytest.approx(before["predicted"].item())
    assert after["predicted"].item() < after["low"].item()
