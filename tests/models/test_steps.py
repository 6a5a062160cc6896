"""The steps that any model can take."""

import numpy as np
import polars as pl
import pytest
from helpers import loans, run, table_study
from models.fits import recipe, training
from sklearn.metrics import roc_auc_score

from vintagelab.models.fitting import fit_model
from vintagelab.models.steps import learn_steps
from vintagelab.models.training import Training
from vintagelab.study.model import ModelSpec


def test_missing_values_and_unseen_levels_never_drop_a_row():
    model = fit_model(
        recipe({"kind": "logistic", "drop_correlated": 0.5, "log": ["a"], "impute_by": "grade"}),
        training(loans([2000])),
        1,
    )[0]
    assert (
        np.isfinite(
            model.score(pl.DataFrame({"a": [None, 1.0], "b": [0.0, None], "grade": ["new", None]}))
        ).sum()
        == 2
    )


@pytest.mark.parametrize("weights", [None, np.arange(1.0, 201)])
def test_odd_names_and_empty_or_constant_columns_pass_every_step(weights):
    table = loans([2000], 200)
    x = table.select(
        **{"^a.*$": "a", "*": "grade", "same": 1.0, "none": pl.lit(None, pl.Float64)},
        text=pl.lit(None, pl.String),
    )
    spec = recipe(
        {
            "kind": "logistic",
            "impute_by": "text",
            "drop_correlated": 0.9,
            "log": ["^a.*$"],
            "bins": 3,
            "woe": True,
        }
    )
    model = fit_model(spec, Training(x, table["bad"].to_numpy(), np.arange(200), weights), 1)[0]
    assert roc_auc_score(table["bad"], model.score(x)) > 0.6


def test_each_step_on_a_small_frame():
    x = pl.DataFrame(
        {
            "a": [1.0, 3, None, 10, 30, None] * 5,
            "twice": [2.0, 6, None, 20, 60, None] * 5,
            "group": list("xxxyyy") * 5,
        }
    )
    y = np.array([1, 1, 0, 1, 0, 0] * 5)

    def after(**steps):
        return learn_steps(ModelSpec(**steps), x, y)[1]

    assert after(impute_by="group")["a"][:6].to_list() == [1, 3, 2, 10, 30, 20]
    assert after(log=["a"])["a"][0] == pytest.approx(np.log(2))
    assert after(drop_correlated=0.9).columns == ["a", "group"]
    assert after(bins=2)["a"][:6].to_list() == ["up to 3", "up to 3", None, "over 3", "over 3", None]
    assert after(woe=True)["group"][0] == pytest.approx(np.log((10 + 2) / (5 + 2)))


def test_stepwise_keeps_the_real_features_and_reports_them_in_their_own_units():
    table = loans([2000], 6000).with_columns(a=pl.col("a") * 100)
    results = run(
        table_study({"card": {"kind": "logistic", "stepwise": True}}, holdout={"repeats": 1}), table
    )
    rows = results.scorecard.filter(pl.col("term") != "(intercept)")
    assert rows["term"].to_list() == ["a", "b"]
    assert (
        (rows["odds_ratio_low"] < np.exp([0.01, 0.5])) & (rows["odds_ratio_high"] > np.exp([0.01, 0.5]))
    ).all()
