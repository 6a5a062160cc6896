"""Parts of the book, on data whose truth is planted."""

import numpy as np
import polars as pl
import pytest
from audit import books
from audit.worlds_segments import segmented
from helpers import loans, run, table_study
from polars.testing import assert_frame_equal
from sklearn import metrics

from vintagelab.stats.auc import delong_covariance

TRUTH = {"truth": {"kind": "column", "column": "risk"}}


def test_a_failure_in_one_segment_shows():
    table = loans([2000, 2002], 4000)
    table = table.with_columns(
        risk=pl.when(pl.col("grade") == "B").then(pl.col("risk").shuffle(1)).otherwise("risk")
    )
    segments = run(table_study(TRUTH, segments={"by": ["grade"]}), table).segments
    assert segments.filter("is_weak")["level"].to_list() == ["B"]
    rows, found = table[4000:].filter(grade="A"), segments.filter(level="A").row(0, named=True)
    y, score = rows["bad"].to_numpy(), rows["risk"].to_numpy()
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(y, score))
    assert found["auc_high"] - found["auc"] == pytest.approx(
        1.96 * np.sqrt(delong_covariance(y, [score], np.arange(len(y))).item()), rel=0.01
    )


def test_splitting_by_a_risk_driver_lowers_auc_but_makes_no_segment_weak():
    results = run(books.study(segments={"by": ["grade"]}), segmented(0, each=20_000))
    grades = results.segments.filter(pl.col("level") != "(all)")
    assert grades["auc"].max() < results.segments["auc"][0] - 0.05
    assert grades["auc"].to_numpy() == pytest.approx(grades["auc_implied"].to_numpy(), abs=0.04)
    assert "yes" not in results.verdicts["answer"]


def test_a_segment_is_off_only_relative_to_the_book():
    factor = pl.when(region="south").then(3).otherwise(1.5)
    table = books.with_risk(segmented(0), factor * pl.col("pd"))
    results = run(books.study(segments={"by": ["region"]}), table)
    assert results.segments.filter(pl.col("ratio") > 1, answer="yes")["level"].to_list() == ["south"]
    assert "too low a PD for region = south" in " ".join(results.findings)


def test_small_segments_are_pooled_and_every_loan_is_still_counted():
    town = pl.when(pl.int_range(pl.len()) % 1000 == 0).then(pl.format("T{}", pl.int_range(pl.len())))
    table = segmented(0).with_columns(region=town.otherwise("region"))
    segments = run(books.study(segments={"by": ["region"]}), table).segments
    assert segments["level"].to_list() == ["(all)", "east", "north + (rare levels)", "south", "west"]
    assert segments["loans"].to_list() == [8000, 2000, 2000, 2000, 2000]


def test_whole_number_weights_give_the_segments_of_repeated_rows():
    table = segmented(0, each=1000).with_columns(weight=1 + 2 * (pl.col("z") > 0))
    by = {"by": ["region"]}
    weighted = run(books.study(data={"weight": "weight"}, segments=by), table).segments
    repeated = run(
        books.study(segments=by), table[np.repeat(np.arange(len(table)), table["weight"])]
    ).segments
    estimates = ["loans", "events", "auc", "auc_implied", "predicted", "observed", "ratio"]
    assert_frame_equal(weighted.select(estimates), repeated.select(estimates), rel_tol=1e-5)
    assert (weighted["auc_low"] < repeated["auc_low"]).all()
