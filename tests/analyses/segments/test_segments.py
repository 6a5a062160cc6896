"""Parts of the book, on data whose truth is planted."""

import numpy as np
import polars as pl
import pytest
from helpers import loans, run, table_study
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
