"""Every model and step, against shuffled labels and at a rare event rate."""

import numpy as np
import pytest
from helpers import FEATURES, SMALL_BOOSTING, SMALL_FOREST, loans, run, table_study
from models.fits import recipe, training
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

from vintagelab.models.catalogue import CATALOGUE
from vintagelab.models.fitting import cross_fit, fit_model

QUICK = {
    kind: {"kind": kind, "params": {"n_estimators": 15} if "n_estimators" in entry.params else {}}
    for kind, entry in CATALOGUE.items()
}
QUICK["neural_network"]["params"] = {"patience": 3}
STEPS = {
    "grid": SMALL_BOOSTING | {"tune": {"grid": {"max_depth": [1, 6]}}},
    "random search": SMALL_FOREST | {"tune": {"grid": {"max_depth": [2, 4, 8]}, "draws": 2}},
    "undersample": {"kind": "logistic", "resample": "undersample"},
    "smote": QUICK["random_forest"] | {"resample": "smote", "tune": {"grid": {"min_samples_leaf": [1, 5]}}},
    "smote on a sparse matrix": SMALL_BOOSTING | {"resample": "smote"},
    "smote and lasso": {"kind": "lasso_logistic", "resample": "smote"},
    "both": {"kind": "knn", "resample": "both", "params": {"n_neighbors": 15}},
    "segment": {"kind": "logistic", "keep_segment": {"column": "a", "between": [0.5, 9], "rest_share": 0.3}},
    "filter, logs and groups": {
        "kind": "logistic",
        "drop_correlated": 0.5,
        "log": ["a"],
        "impute_by": "grade",
    },
    "stepwise on evidence": {"kind": "logistic", "bins": 30, "woe": True, "stepwise": True},
    "class weights": {
        "kind": "sklearn.linear_model.LogisticRegression",
        "params": {"class_weight": "balanced"},
    },
    "no probabilities": {"kind": "sklearn.svm.LinearSVC"},
}


@pytest.mark.parametrize("name", [*QUICK, *STEPS])
def test_shuffled_labels_score_a_half_on_test_rows_and_in_every_inner_fold(name):
    table = loans([2000], 3000, log_odds=lambda year, a, b: np.full(len(a), -1.7))
    train, test, spec = training(table[:1500]), training(table[1500:]), recipe((QUICK | STEPS)[name])
    model = fit_model(spec, train, 1)[0]
    aucs = [roc_auc_score(test.y, model.score(test.x)), roc_auc_score(train.y, cross_fit(spec, train, 1)[1])]
    # One standard error is 0.021.
    assert [*aucs, *(tried.auc for tried in model.search)] == pytest.approx(
        [0.5] * (2 + len(model.search)), abs=0.065
    )


@pytest.mark.parametrize("name", [*QUICK, *STEPS])
def test_at_a_rare_event_rate_scores_rank_well_and_are_on_the_populations_scale(name):
    table = loans([2000], 24_000, log_odds=lambda year, a, b: -6.4 + 1.4 * a + 0.6 * b)
    train, test = training(table[:12_000]), table[12_000:]
    spec = (
        {"kind": name}
        if name in ("lightgbm", "boosted_trees", "undersampled_boosted_trees", "neural_network")
        else (QUICK | STEPS)[name]
    )
    model = fit_model(recipe(spec), train, 1)[0]
    score = model.score(test.select(FEATURES))
    assert 0.7 < score.mean() / train.y.mean() < 1.4
    assert roc_auc_score(test["bad"], score) > 0.65
    assert (
        np.diff(
            score[np.argsort(model.raw(test.select(FEATURES), log_odds=bool(model.rescale)), kind="stable")]
        )
        >= 0
    ).all()


@pytest.mark.parametrize(
    "design",
    [
        {"walk_forward": {"gaps": [1], "period": "year"}},
        {"holdout": {"repeats": 1}},
        {"learning_curve": {"sizes": [200, 400], "repeats": 1}},
    ],
)
def test_every_model_works_under_every_design(design):
    derived = {
        "score": {"kind": "column", "column": "risk"},
        "mean": {"kind": "ensemble", "members": ["logistic", "score"]},
        "vote": {"kind": "ensemble", "members": ["logistic", "naive_bayes", "score"], "rule": "majority"},
    }
    results = run(
        table_study(QUICK | derived, **design), loans(range(2000, 2003), 500), models={"own": LinearSVC()}
    )
    aucs = results.get("auc", results.get("learning_curve"))
    assert set(aucs.drop_nulls("auc")["model"]) == {*QUICK, *derived, "own"}
    assert "failed" not in results.notes["topic"]
