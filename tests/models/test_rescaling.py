"""Resampled models give the population's probabilities."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from helpers import FEATURES, loans
from models.fits import fitted
from scipy.special import logit

from vintagelab.models.rescaling import fit_line


@pytest.mark.parametrize("intercept", [-4.5, -2.8])
@pytest.mark.parametrize("kind", ["balanced_forest", "undersampled_boosted_trees"])
def test_resampled_models_get_the_level_and_the_slope_on_new_loans(kind, intercept):
    table = loans([2000], 50_000, log_odds=lambda year, a, b: intercept + a + 0.5 * b)
    train = table[:20_000]
    test = table[20_000:]
    scores = fitted({"kind": kind}, train).score(test.select(FEATURES))
    line = sm.Logit(test["risk"].to_numpy(), sm.add_constant(logit(scores))).fit(disp=0)
    assert scores.mean() == pytest.approx(train["bad"].mean(), rel=0.07)
    assert line.params[1] == pytest.approx(1, abs=0.2)


def test_a_loans_other_rows_do_not_flatter_the_forests_slope():
    noise = loans([2000], 2000, log_odds=lambda year, a, b: np.full(len(a), -2.0))
    model = fitted({"kind": "balanced_forest", "params": {"n_estimators": 200}}, pl.concat([noise[:600]] * 2))
    assert logit(model.score(noise[600:].select(FEATURES))).std() < 0.4


@pytest.mark.parametrize("sign", [1, -1])
def test_the_order_stands_even_where_the_held_out_scores_point_the_wrong_way(sign):
    log_odds = np.linspace(-6, 6, 400)
    scores = fit_line(log_odds, (sign * log_odds > 0).astype(int)).apply(4 * log_odds)
    assert (np.diff(scores) > 0).all()
