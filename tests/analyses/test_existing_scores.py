"""A validator's score, which is already in the data."""

import polars as pl
import pytest
from helpers import loans, run, table_study
from sklearn.metrics import roc_auc_score

PD = {"production": {"kind": "column", "column": "risk"}}


def alone(models=PD, **sections):
    return table_study(models, data={"features": []}, walk_forward={"period": "year"}, **sections)


def test_a_single_year_can_be_tested_and_reported():
    table = loans([2020])
    results = run(alone(calibration={}, drift={}), table, out="out")
    assert results.auc["auc"].item() == pytest.approx(roc_auc_score(table["bad"], table["risk"]))


def test_slow_drift_and_decay_are_judged_against_one_fixed_reference():
    table = loans(
        range(2018, 2024),
        3000,
        draw=lambda year, a, b: (a + 0.15 * (year - 2018), b),
        log_odds=lambda year, a, b: -2 + (1.2 - 0.2 * (year - 2018)) * a,
    )
    results = run(
        alone(calibration={}, drift={}),
        table.with_columns(risk=1 / (1 + (2 - 1.2 * pl.col("a")).exp())),
        out="out",
    )
    findings = " ".join(results.findings)
    assert "population moved (PSI above 0.25) on the score of production" in findings
    assert "a fall from the initial AUC is red" in findings
    assert "no drift" not in findings.lower()
    assert "ageing" not in results


def test_a_modest_but_significant_error_in_the_level_reaches_the_summary():
    results = run(alone(calibration={}), loans(each=6000).with_columns(pl.col("risk") * 0.8))
    assert "is red for production in 4 of 4 years" in " ".join(results.findings)


def test_loans_without_the_score_are_left_out_of_every_models_test():
    table = loans([2000, 2002]).with_columns(risk=pl.when(pl.col("grade") != "A").then("risk"))
    results, scored = run(table_study(PD | {"logistic": {}}, costs={}), table), table[800:].drop_nulls()
    assert results.auc["loans"].to_list() == [len(scored)] * 2
    assert results.auc["auc"][0] == pytest.approx(roc_auc_score(scored["bad"], scored["risk"]))
    assert "missing scores" in results.notes["topic"]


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


def test_a_reversed_score_is_pointed_out():
    assert (
        "reversed"
        in run(alone({"bureau": {"kind": "column", "column": "a", "higher_is": "safer"}}), loans()).notes[
            "topic"
        ]
    )


def test_an_existing_score_does_not_dilute_the_cost_of_a_longer_gap():
    walk, table = {"gaps": [1, 2], "period": "year"}, loans(range(2000, 2006))
    without, beside = (
        run(table_study({"logistic": {}} | more, walk_forward=walk), table).ageing for more in ({}, PD)
    )
    assert beside.equals(without)
