"""Snapshots count obligors as well as rows, and weights reach the data's description."""

from datetime import date

import numpy as np
import polars as pl
from helpers import loans, run, table_study
from polars.testing import assert_frame_equal

import vintagelab


def snapshots():
    """Four a year. Of each year's 200 obligors, 50 are new. Every 25th is flagged in 2002."""
    rows = [
        (obligor, date(year, month, 28), year == 2002 and obligor % 25 == 0)
        for year in range(2000, 2003)
        for month in (3, 6, 9, 12)
        for obligor in range(50 * (year - 2000), 50 * (year - 2000) + 200)
    ]
    book = pl.DataFrame(rows, ["id", "issued", "bad"], orient="row")
    features = np.random.default_rng(0).normal(size=(3, 300))[:, book["id"]]
    return book.with_columns(a=features[0], b=features[1], grade=features[2])


def notes(**sections):
    planned = vintagelab.plan(table_study(**sections), data=snapshots(), jobs=1)
    return planned, " ".join(planned.notes["text"])


def test_obligors_and_defaulters_are_counted_once():
    results = run(table_study({"a": {"kind": "column", "column": "a", "higher_is": "safer"}}), snapshots())
    assert results.periods.filter(period="2002")["loans", "events", "obligors", "defaulters"].rows() == [
        (800, 32, 200, 8)
    ]
    assert results.accounting.filter(fate="used")["loans", "obligors", "defaulters"].rows() == [
        (1600, 300, 8)
    ]


def test_a_defaulter_in_four_snapshots_is_not_four_events_to_judge_by():
    assert "The test loans hold 8 events" in notes()[1]


def test_the_share_of_test_obligors_that_training_saw_is_stated():
    assert "50% of a test's obligors are also in its training years" in notes()[1]
    assert "share no obligor" in notes(holdout={})[1]


def test_an_obligors_own_later_snapshot_is_no_repeated_row():
    for sections in ({}, {"holdout": {}}):
        assert "repeated rows" not in notes(**sections)[0].notes["topic"]


def test_the_features_are_described_as_if_rows_were_repeated_by_their_weights():
    table = loans(each=100).with_columns(weight=1 + 2 * (pl.col("a") > 0))
    table = table.with_columns(b=pl.when(pl.col("a") < 1).then("b"))
    weighted = run(table_study(data={"weight": "weight"}), table)
    repeated = run(table_study(data={"id": None}), table[np.arange(400).repeat(table["weight"])])
    for name in ("features", "correlations"):
        assert_frame_equal(weighted.tables[name], repeated.tables[name])
