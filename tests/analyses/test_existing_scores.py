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


def test_loans_without_the_score_are_left_out_of_every_models_test():
    table = loans([2000, 2002]).with_columns(risk=pl.when(pl.col("grade") != "A").then("risk"))
    results, scored = run(table_study(PD | {"logistic": {}}, costs={}), table), table[800:].drop_nulls()
    assert results.auc["loans"].to_list() == [len(scored)] * 2
    assert results.auc["auc"][0] == pytest.approx(roc_auc_score(scored["bad"], scored["risk"]))
    assert "missing scores" in results.notes["topic"]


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
