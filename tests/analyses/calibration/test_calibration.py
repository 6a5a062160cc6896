"""Levels and grades, on data whose truth is planted."""

import numpy as np
import polars as pl
import pytest
from helpers import loans, run, table_study
from scipy.stats import beta, norm
from sklearn import metrics
from sklearn.metrics import roc_auc_score

from vintagelab.stats.auc import delong_covariance

TRUTH = {"truth": {"kind": "column", "column": "risk"}}
PD = {"production": {"kind": "column", "column": "risk"}}


def alone(models=PD, **sections):
    return table_study(models, data={"features": []}, walk_forward={"period": "year"}, **sections)


def test_calibration_measures_equal_their_definitions():
    table = loans(range(2000, 2003), 1500)
    results, before, test = (
        run(table_study(TRUTH, calibration={"grades": [0.1, 0.3]}), table),
        table[:1500],
        table[3000:],
    )
    row, y, p = results.calibration.row(0, named=True), test["bad"].to_numpy(), test["risk"].to_numpy()
    grade = np.searchsorted([0.1, 0.3], p)
    now = metrics.roc_auc_score(y, grade)
    initial = metrics.roc_auc_score(before["bad"], np.searchsorted([0.1, 0.3], before["risk"]))
    spread = np.sqrt(delong_covariance(y, [grade], np.arange(len(y))).item())
    expected = [
        metrics.brier_score_loss(y, p),
        metrics.log_loss(y, p),
        2 * metrics.roc_auc_score(y, p) - 1,
        1 - norm.cdf((initial - now) / spread),
    ]
    assert [row[name] for name in ("brier", "log_loss", "gini", "p_auc")] == pytest.approx(expected)
    assert results.calibration_grades["loans"].to_list() == np.histogram(p, [0, 0.1, 0.3, 1])[0].tolist()
    assert row["p_jeffreys"] == pytest.approx(beta.cdf(p.mean(), y.sum() + 0.5, len(y) - y.sum() + 0.5))
    assert "yes" not in results.verdicts["answer"]


def test_the_summary_catches_a_level_that_fails_while_auc_holds():
    table = loans(range(2000, 2005), 3000, log_odds=lambda year, a, b: -4.5 + a + 2 * (year == 2003))
    results = run(table_study(calibration={}, walk_forward={"gaps": [1]}), table)
    assert results.auc["auc"].min() > 0.55
    assert any("under-predicted events in 2003Q1 to 2003Q4" in sentence for sentence in results.findings)


def test_a_modest_but_significant_error_in_the_level_reaches_the_summary():
    results = run(alone(calibration={}), loans(each=6000).with_columns(pl.col("risk") * 0.8))
    assert "under-predicted events in 2000 to 2003" in " ".join(results.findings)


def test_ratings_percentages_and_the_banks_own_grades():
    table = loans([2020]).with_columns(
        rating=pl.when(pl.col("risk") < 0.1).then(pl.lit("AA")).otherwise(pl.lit("b")),
        percent=100 * pl.col("risk"),
    )
    models = {
        "rating": {"kind": "column", "column": "rating", "order": ["aa", "B"]},
        "pd": {"kind": "column", "column": "percent", "percent": True},
    }
    results = run(alone(models, calibration={"grades": "rating"}), table, out="out")
    assert results.auc["auc"][0] == pytest.approx(roc_auc_score(table["bad"], table["risk"] >= 0.1))
    assert results.calibration_grades["grade"].to_list() == ["AA", "b"]
    assert results.calibration_grades["predicted"][0] == pytest.approx(
        table.filter(rating="AA")["risk"].mean()
    )
