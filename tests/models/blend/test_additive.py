"""The kind `additive`."""

import numpy as np
import polars as pl
import pytest
from helpers import FEATURES, loans
from models.fits import fitted, recipe
from scipy.special import expit

from vintagelab.models.blend.additive import Additive
from vintagelab.models.fitting import fit_model
from vintagelab.models.training import Training


def along(model, name, values):
    rows = pl.DataFrame({name: values})
    others = {"a": pl.lit(0.0), "b": pl.lit(0.0), "grade": pl.lit("A")}
    return model.estimator.decision_function(rows.with_columns(**others).with_columns(rows[name]))


def curves(x, y, groups):
    model, prepared = fit_model(recipe({"kind": "additive"}), Training(x, y, groups), 0)
    return pl.DataFrame(model.estimator.describe(prepared)["feature_curves"], infer_schema_length=None)


@pytest.fixture(scope="module")
def bent():
    return loans([2000], 6_000, log_odds=lambda year, a, b: -2 + np.abs(a) + 0.5 * b)


def test_it_finds_a_bend_and_leaves_a_line_straight(bent):
    model = fitted({"kind": "additive"}, bent)
    values = np.linspace(-2, 2, 9)
    for name, truth in (("a", np.abs(values)), ("b", 0.5 * values)):
        assert np.std(along(model, name, values) - truth) < 0.12


def test_a_curve_is_flat_beyond_the_training_values(bent):
    far = along(fitted({"kind": "additive"}, bent), "b", [5.0, 1e9, np.inf])
    assert far[0] == far[1] == far[2]


def test_one_absurd_training_value_changes_next_to_nothing(bent):
    spoilt = bent.with_columns(b=bent["b"].clone().scatter(0, 1e30))
    scores = [fitted({"kind": "additive"}, table).score(bent.select(FEATURES)) for table in (bent, spoilt)]
    assert scores[0] == pytest.approx(scores[1], abs=0.01)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_constrained_curve_goes_one_way_and_keeps_the_half_that_agrees(bent, direction):
    model = fitted({"kind": "additive", "params": {"monotone_constraints": {"a": direction}}}, bent)
    curve = direction * along(model, "a", np.linspace(-4, 4, 400))
    assert np.diff(curve).min() > -1e-9
    assert curve[-1] - curve[0] > 1


def test_whole_number_weights_equal_repeated_rows():
    table = loans([2000], 500).with_columns(b=pl.when(pl.col("a") < 1).then("b"))
    weights = np.random.default_rng(0).integers(1, 4, 500) + 3 * (table["a"].to_numpy() > 0.5)
    weighted = fitted({"kind": "additive"}, table, weights)
    repeated = fitted({"kind": "additive"}, table[np.repeat(np.arange(500), weights)])
    x = table.select(FEATURES)
    assert weighted.score(x) == pytest.approx(repeated.score(x), abs=1e-4)


def test_a_feature_that_is_almost_always_zero_keeps_its_effect():
    rng = np.random.default_rng(0)
    arrears = np.repeat([0.0, 1, 2], [19_920, 40, 40])
    y = (rng.random(20_000) < expit(-6 + 3.5 * arrears)).astype(int)
    model = Additive().fit(pl.DataFrame({"arrears": arrears}), y)
    found = model.decision_function(pl.DataFrame({"arrears": [0.0, 1, 2]}))
    assert found == pytest.approx([-6, -2.5, 1], abs=1)


def test_a_missing_number_has_an_effect_of_its_own(bent):
    table = bent.with_columns(b=pl.when((pl.col("bad") == 0) | (pl.col("grade") != "B")).then("b"))
    known, missing = along(fitted({"kind": "additive"}, table), "b", [0.0, None])
    assert missing > known + 4


def test_rare_levels_share_one_effect_and_an_unseen_level_has_the_average():
    levels = ["safe"] * 400 + ["risky"] * 400 + [f"once {number}" for number in range(200)]
    y = (np.random.default_rng(0).random(1_000) < np.repeat([0.05, 0.3, 0.7], [400, 400, 200])).astype(int)
    model = Additive().fit(pl.DataFrame({"seller": levels}), y)
    first, second, unseen = model.decision_function(pl.DataFrame({"seller": ["once 0", "once 1", "new"]}))
    assert first == second
    assert expit(first) == pytest.approx(0.7, abs=0.08)
    assert unseen == pytest.approx(model.decision_function(pl.DataFrame({"seller": levels})).mean())


def test_the_table_of_curves_gives_the_models_own_differences(bent):
    points = curves(bent.select(FEATURES), bent["bad"].to_numpy(), np.arange(len(bent))).filter(feature="a")
    scored = along(fitted({"kind": "additive"}, bent), "a", points["value"])
    assert np.diff(points["effect"]) == pytest.approx(np.diff(scored))
    assert points["share"].sum() == pytest.approx(1)
    assert points["share"] @ points["effect"] == pytest.approx(0, abs=0.02)


def test_the_table_of_curves_tells_of_no_small_group():
    table = loans([2000], 300)
    x = table.select("a", seller=pl.Series(["one loan, often"] * 30 + ["few"] * 9 + ["many"] * 261))
    found = curves(x, table["bad"].to_numpy(), np.maximum(np.arange(300), 29))
    assert found["level"].drop_nulls().to_list() == ["many"]
    assert found["share"].min() >= 10 / 300
    assert not set(found["value"]) & set(table["a"])
