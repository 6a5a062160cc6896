"""Holdouts, learning curves, windows, and periods with few events."""

import numpy as np
import polars as pl
import pytest
from helpers import SMALL_BOOSTING, loans, predictions, run, table_study

from vintagelab.analyses.refitting.plan import vintage_in_use
from vintagelab.designs.plan import HeldOut, Sample, Selection
from vintagelab.designs.sampling import divide, stratified_folds

UNDATED = {"date": None}


@pytest.fixture
def rows():
    loan = np.arange(3000) // 3
    return pl.DataFrame(
        {"loan_id": loan.astype(str), "outcome": ((loan % 10 == 0) & (np.arange(3000) % 3 == 0)).astype(int)}
    )


def test_a_holdout_is_stratified_and_keeps_each_loans_rows_together(rows):
    training, test = (
        divide(rows, Selection((0,), held_out=HeldOut(0.3, 1, side)), [], 1) for side in (False, True)
    )
    assert (len(test), test["outcome"].sum(), len(training)) == (900, 30, 2100)
    assert not set(test["loan_id"]) & set(training["loan_id"])
    fold = stratified_folds(rows["outcome"].to_numpy(), np.arange(3000) // 3, 5, 1).reshape(-1, 3)
    assert (fold == fold[:, :1]).all()


def test_samples_are_nested_and_stratified(rows):
    small, large, other = (
        divide(rows, Selection((0,), sample=Sample(*sample)), [], 1)
        for sample in ((300, 1), (900, 1), (300, 2))
    )
    assert set(small["loan_id"]) < set(large["loan_id"])
    assert set(small["loan_id"]) != set(other["loan_id"])
    assert (len(small), small["outcome"].sum()) == (300, 10)


def test_copies_of_a_row_stay_on_one_side_of_a_holdout_and_are_warned_of():
    table = loans([2000], 600, log_odds=lambda year, a, b: 0 * a).drop("id")
    study = table_study(
        {"memory": {"kind": "knn", "params": {"n_neighbors": 1}}}, data=UNDATED | {"id": None}, holdout={}
    )
    results = run(study, pl.concat([table] * 3))
    assert results.ranks["mean_auc"].item() == pytest.approx(0.5, abs=0.06)
    assert {"repeated rows", "not out of time"} <= set(results.notes.filter(level="warning")["topic"])


@pytest.mark.parametrize(
    ("window", "first_years"), [(1, [2000, 2001, 2002]), (2, [2000, 2000, 2001]), ("expanding", [2000] * 3)]
)
def test_training_windows(window, first_years):
    windows = run(
        table_study(walk_forward={"gaps": [1], "window": window, "last_test_year": 2004}),
        loans(range(2000, 2007), 200),
    ).windows
    assert windows["first_year"].to_list() == first_years


def test_a_policy_refits_on_its_schedule():
    years = list(range(2000, 2006))
    assert [vintage_in_use(years, year, 2) for year in years] == [2000, 2000, 2002, 2002, 2004, 2004]
    assert vintage_in_use(years, 2005, 0) == 2000


def test_thin_quarters_and_vintages_are_named_and_not_fatal():
    table = loans(range(2000, 2005), 300)
    year, nth = pl.col("issued").str.head(4), pl.col("bad").cum_sum().over(pl.col("issued").str.head(4))
    cleared = (
        pl.col("issued").is_between(pl.lit("2003-01"), pl.lit("2003-04"))
        | ((year == "2001") & (nth > 2))
        | ((year == "2000") & (nth > 1))
    )
    models = {"logistic": {}, "lasso_logistic": {}, "boosting": SMALL_BOOSTING}
    results = run(
        table_study(models, walk_forward={"gaps": [1]}),
        table.with_columns(bad=pl.when(cleared).then(0).otherwise("bad")),
        out="out",
    )
    text = " ".join(results.notes["text"])
    assert "vintage 2000: a fit needs 2 events" in text
    assert "2001 (2)" in text
    assert "same outcome: 2003Q1" in text
    assert set(results.auc.filter(period="2003Q1").select("auc", "note").rows()) == {
        (None, "not evaluable: no events")
    }
    assert (
        results.auc.drop_nulls("auc")
        .select(pl.col("auc_low").is_null() == (pl.col("events") < 10))
        .to_series()
    ).all()
    assert set(predictions("out")["train"]) == {2001, 2002}
    assert set(results.pairs["method"]) <= {"DeLong and refits", "none"}


def verdicts(log_odds):
    models = {
        "logistic": {},
        "decision_tree": {},
        "forest": {"kind": "random_forest", "params": {"n_estimators": 30}},
        "boosting": SMALL_BOOSTING,
    }
    study = table_study(models, data=UNDATED, learning_curve={"sizes": [40, 300, 1000, 4000], "repeats": 3})
    return run(study, loans([2000], 7000, log_odds=log_odds))


def test_with_linear_risk_no_tree_is_reported_to_overtake():
    results = verdicts(None)
    assert set(results.overtaking["verdict"].drop_nulls()) <= {"level", "behind"}
    assert "yes" not in results.verdicts.filter(question="overtakes")["answer"]


def test_with_strong_interactions_boosting_overtakes_within_its_interval():
    row = (
        verdicts(lambda year, a, b: -1.5 + a + 1.2 * a * b)
        .overtaking.filter(model="boosting")
        .row(0, named=True)
    )
    assert row["verdict"] == "overtakes"
    assert 40 <= row["size_low"] <= row["size"] <= row["size_high"] <= 4000


def test_a_dated_learning_curve_is_out_of_time():
    windows = run(table_study(learning_curve={"repeats": 1}), loans()).windows
    assert set(windows.select("first_year", "last_year", "as_of", "tests").rows()) == {
        (2000, 2001, "2002-12", "2003")
    }
