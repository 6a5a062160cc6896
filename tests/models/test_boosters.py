"""XGBoost and LightGBM obey the parameters in their manuals, and `plan` refuses others."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import FEATURES, loans, run, table_study
from models.fits import fitted, recipe, training
from xgboost import XGBClassifier

import vintagelab
from vintagelab import StudyError
from vintagelab.models.boosting import BoostedBitsets
from vintagelab.models.fitting import fit_model
from vintagelab.models.training import Training

VALID = [
    ("boosted_trees", {"booster": "dart", "rate_drop": 0.3}),
    ("boosted_trees", {"booster": "gblinear"}),
    ("boosted_trees", {"early_stopping_rounds": 3}),
    ("boosted_trees", {"eta": 0.3, "lambda": 2, "interaction_constraints": [["a", "grade"], ["b"]]}),
    ("boosted_trees", {"scale_pos_weight": 5, "max_depth": 0, "max_leaves": 4, "grow_policy": "lossguide"}),
    ("lightgbm", {"is_unbalance": True}),
    ("lightgbm", {"neg_bagging_fraction": 0.2, "learning_rate": 0.3}),
    ("lightgbm", {"early_stopping_rounds": 3, "min_data_in_leaf": 5, "force_col_wise": True}),
    ("lightgbm", {"interaction_constraints": [["a", "grade"], ["b"]], "max_bin": 31}),
    ("lightgbm.LGBMClassifier", {"lambda_l1": 1, "verbose": -1}),
]
WRONG = [
    ("boosted_trees", {"max_dept": 3}, "Did you mean 'max_depth'"),
    ("boosted_trees", {"subsample": 2}, "subsample"),
    ("boosted_trees", {"monotone_constraints": {"aa": 1}}, "'aa' is not a feature"),
    ("boosted_trees", {"monotone_constraints": {"grade": 1}}, "is a category"),
    ("lightgbm", {"monotone_constraints": {"a": 2}}, "a direction is 1"),
    ("lightgbm", {"monotone_constraints": [1]}, "there are 3 features"),
    ("lightgbm", {"min_data_in_lef": 3}, "Did you mean 'min_data_in_leaf'"),
    ("lightgbm", {"num_leaves": 1}, "num_leaves"),
    ("lightgbm", {"eta": 0.1, "learning_rate": 0.2}, "the same thing"),
    ("random_forest", {"max_depth": "deep"}, "max_depth"),
    ("random_forest", {"criterion": "best"}, "criterion"),
]


def scores(kind, **params):
    table = loans([2000], 600)
    return fitted({"kind": kind, "params": {"n_estimators": 20} | params}, table).score(
        table.select(FEATURES)
    )


def test_valid_parameters_work_and_give_the_books_level():
    models = {
        f"m{at}": {"kind": kind, "params": {"n_estimators": 20} | params}
        for at, (kind, params) in enumerate(VALID)
    }
    table = loans([2000], 1500)
    results = run(table_study(models, holdout={"repeats": 1}), table, out=None)
    assert set(results.auc.filter(pl.col("auc") > 0.65)["model"]) == set(models)
    assert not {"failed", "estimator warning"} & set(results.notes["topic"])
    for kind, params in VALID:
        assert scores(kind, **params).mean() == pytest.approx(table[:600]["bad"].mean(), rel=0.25)


@pytest.mark.parametrize(("kind", "params", "message"), WRONG)
def test_plan_refuses_a_wrong_parameter(kind, params, message):
    study = table_study({"m": {"kind": kind, "params": params}}, holdout={})
    with pytest.raises(StudyError, match=f"models.m: .*{message}"):
        vintagelab.plan(study, data=loans([2000], 200), jobs=1, quiet=True)


@pytest.mark.parametrize("kind", ["boosted_trees", "lightgbm"])
def test_an_alias_displaces_our_default(kind):
    assert scores(kind, eta=0.5).tolist() == scores(kind, learning_rate=0.5).tolist() != scores(kind).tolist()


def test_a_fixed_seed_stands_unless_the_fit_measures_luck():
    fixed = recipe({"kind": "lightgbm", "params": {"seed": 7, "bagging_seed": 8}})
    seeds = [replace(fixed, overrules_seeds=flag).estimator(1).get_params() for flag in (False, True)]
    kept, overruled = ([params["random_state"], params["bagging_seed"]] for params in seeds)
    assert kept == [7, 8]
    assert len({*kept, *overruled}) == 4  # seeds that differed still differ


def test_lightgbms_subsample_acts_on_its_own():
    assert (
        scores("lightgbm", subsample=0.5).tolist()
        == scores("lightgbm", subsample=0.5, bagging_freq=1).tolist()
    )


@pytest.mark.parametrize(
    ("kind", "params"),
    [
        ("boosted_trees", {"monotone_constraints": {"b": 1}}),
        ("lightgbm", {"monotone_constraints": {"b": 1}}),
        ("lightgbm", {"monotone_constraints": [0, 0, 1]}),
        ("random_forest", {"monotonic_cst": {"b": 1}}),
    ],
)
def test_a_constraint_by_feature_holds_that_feature_and_no_other(kind, params):
    table = loans([2000], 1500, log_odds=lambda year, a, b: np.sin(2 * a) + np.sin(2 * b))
    rows = Training(table.select("grade", "a", "b"), table["bad"].to_numpy(), np.arange(1500))
    model = fit_model(recipe({"kind": kind, "params": {"n_estimators": 40} | params}), rows, 1)[0]
    line = np.linspace(-2, 2, 50)
    assert np.diff(model.score(pl.DataFrame({"grade": "A", "a": 0.0, "b": line}))).min() >= 0
    assert np.diff(model.score(pl.DataFrame({"grade": "A", "a": line, "b": 0.0}))).min() < 0


@pytest.mark.parametrize(
    ("params", "is_fast"),
    [
        ({"max_depth": 4}, True),
        ({"max_depth": 2, "gamma": 3, "num_parallel_tree": 2, "base_score": 0.3}, True),
        ({"max_depth": 9}, False),
        ({"max_depth": 3, "booster": "dart", "rate_drop": 0.3}, False),
    ],
)
def test_the_scores_are_xgboosts_own(params, is_fast):
    table = loans([2000], 1500)
    params = params | {"n_estimators": 20, "learning_rate": 0.3, "random_state": 0, "n_jobs": 1}
    model, prepared = fit_model(
        recipe({"kind": "boosted_trees", "params": params}), training(table[:1000]), 1
    )
    library = XGBClassifier(**params).fit(prepared.inputs, prepared.y)
    x = table.select(FEATURES)
    assert isinstance(model.estimator, BoostedBitsets) == is_fast
    assert model.score(x) == pytest.approx(library.predict_proba(model.preparation(x))[:, 1], abs=1e-5)
