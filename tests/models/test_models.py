"""Our own estimators against the libraries', and every model and step against shuffled labels."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from helpers import FEATURES, SMALL_BOOSTING, SMALL_FOREST, loans, run, table_study
from imblearn.ensemble import BalancedRandomForestClassifier
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

from vintagelab.designs.sampling import stratified_folds
from vintagelab.models.boosting import BoostedTrees
from vintagelab.models.catalogue import CATALOGUE
from vintagelab.models.encoding import Encoder
from vintagelab.models.fitting import cross_fit, fit_model
from vintagelab.models.forest import BalancedForest
from vintagelab.models.linear import Logistic, PenalisedLogistic
from vintagelab.models.recipe import make_recipe
from vintagelab.models.steps import learn_steps
from vintagelab.models.training import Training
from vintagelab.models.tree_scoring import Trees
from vintagelab.study.model import ModelSpec

QUICK = {
    kind: {"kind": kind, "params": {"n_estimators": 15} if "n_estimators" in entry.params else {}}
    for kind, entry in CATALOGUE.items()
}
QUICK["neural_network"]["params"] = {"max_iter": 15}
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


def training(table):
    return Training(table.select(FEATURES), table["bad"].to_numpy(), np.arange(len(table)))


def recipe(spec):
    return make_recipe("model", ModelSpec(**spec), None, Path.cwd())


@pytest.fixture(scope="module")
def matrix():
    table = loans([2000], 5000).with_columns(pl.col("b").round(0))
    return Encoder.learn(table.select(FEATURES), drop_reference=True).sparse(table), table["bad"].to_numpy()


def test_logistic_equals_statsmodels(matrix):
    x, y = matrix
    fit = Logistic().fit(x, y)
    assert [fit.intercept_, *fit.coef_] == pytest.approx(
        sm.Logit(y, sm.add_constant(x.toarray().astype(float))).fit(disp=0).params, abs=1e-5
    )
    assert fit.converged_
    assert not len(fit.separated_)


def test_logistic_survives_collinear_columns_and_names_separated_ones(matrix):
    x, y = matrix
    doubled = sparse.hstack([x, x[:, :1]], format="csr")
    assert Logistic().fit(doubled, y).predict_proba(doubled) == pytest.approx(
        Logistic().fit(x, y).predict_proba(x), abs=1e-5
    )
    for outcome in (0, 1):
        level = (y == outcome) & (np.arange(len(y)) < 200)
        fit = Logistic().fit(sparse.hstack([x, level[:, None]], format="csr"), y)
        assert fit.separated_.tolist() == [4]
        assert 1 < abs(fit.coef_[4]) < 8


def library_net(x, y, penalty, l1_ratio, spread):
    fit = LogisticRegression(
        C=1 / (penalty * len(y)), l1_ratio=l1_ratio, solver="saga", tol=1e-8, max_iter=5000
    )
    return fit.fit(x.toarray().astype(float) / spread, y)


@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
def test_the_penalised_fit_equals_scikit_learns(matrix, l1_ratio):
    x, y = matrix
    fit, spread = (
        PenalisedLogistic(l1_ratio, penalty_share=0.1, tol=1e-10).fit(x, y),
        x.toarray().std(axis=0, dtype=float),
    )
    assert fit.coef_ * spread == pytest.approx(
        library_net(x, y, fit.penalty_, l1_ratio, spread).coef_[0], abs=1e-4
    )
    assert 0 < np.count_nonzero(fit.coef_) < 4


def test_the_lasso_chooses_the_penalty_that_a_slow_cross_validation_does(matrix):
    x, y = matrix[0][:600], matrix[1][:600]
    spread, fold = x.toarray().std(axis=0, dtype=float), stratified_folds(y, np.arange(600), 5, 1)
    penalties = np.max(np.abs(x.T @ (y - y.mean())) / 600 / spread) * np.geomspace(1, 0.01, 8)

    def held_out_loss(penalty):
        fits = [(library_net(x[fold != k], y[fold != k], penalty, 1, spread), fold == k) for k in range(5)]
        return sum(
            log_loss(y[held], fit.predict_proba(x[held].toarray() / spread), normalize=False)
            for fit, held in fits
        )

    assert PenalisedLogistic(penalties=8, random_state=1).fit(x, y).penalty_ == pytest.approx(
        min(penalties, key=held_out_loss), rel=1e-4
    )


@pytest.mark.parametrize(
    "params", [{}, {"min_samples_leaf": 2}, {"min_samples_leaf": 7}, {"max_depth": 1}, {"max_samples": 2}]
)
def test_bitset_scoring_equals_scikit_learns_forest(matrix, params):
    x, y = matrix
    forest = RandomForestClassifier(10, random_state=0, **params).fit(x[:2000].toarray(), y[:2000])
    nodes = [
        (tree.tree_.feature, tree.tree_.threshold, tree.tree_.value[:, 0, 1]) for tree in forest.estimators_
    ]
    trees = Trees.of(*map(np.concatenate, zip(*nodes, strict=True)), width=x.shape[1])
    assert trees.total(sparse.csr_matrix(x.toarray())) / 10 == pytest.approx(
        forest.predict_proba(x.toarray())[:, 1], abs=1e-12
    )


def test_trees_that_never_split_give_every_loan_their_values():
    trees = Trees.of(np.full(3, -1), np.zeros(3), np.array([1, 0.25, 0]), width=2)
    assert trees.total(sparse.csr_matrix(np.eye(2))).tolist() == [1.25, 1.25]


@pytest.mark.parametrize(
    "params", [{"max_depth": 4}, {"max_depth": 2, "gamma": 3, "scale_pos_weight": 4}, {"max_depth": 9}]
)
def test_bitset_scoring_equals_xgboosts(matrix, params):
    x, y = matrix
    fit = BoostedTrees(n_estimators=40, n_jobs=1, **params).fit(x[:2000], y[:2000])
    assert fit.predict_proba(x) == pytest.approx(
        XGBClassifier(n_estimators=40, n_jobs=1, **params).fit(x[:2000], y[:2000]).predict_proba(x), abs=1e-5
    )


def test_the_balanced_forest_agrees_with_imbalanced_learns(matrix):
    x, y = matrix
    ours = BalancedForest(150, random_state=0).fit(x[:2000], y[:2000]).predict_proba(x[2000:])[:, 1]
    library = BalancedRandomForestClassifier(
        150, sampling_strategy="all", replacement=True, bootstrap=False, random_state=0
    )
    theirs = library.fit(x[:2000].toarray(), y[:2000]).predict_proba(x[2000:].toarray())[:, 1]
    assert np.corrcoef(ours, theirs)[0, 1] > 0.98
    assert ours.mean() == pytest.approx(theirs.mean(), abs=0.01)


@pytest.mark.parametrize("name", [*QUICK, *STEPS])
def test_shuffled_labels_score_a_half_on_test_rows_and_in_every_inner_fold(name):
    table = loans([2000], 3000, log_odds=lambda year, a, b: np.full(len(a), -1.7))
    train, test, spec = training(table[:1500]), training(table[1500:]), recipe((QUICK | STEPS)[name])
    model = fit_model(spec, train, 1)[0]
    aucs = [roc_auc_score(test.y, model.score(test.x)), roc_auc_score(train.y, cross_fit(spec, train, 1)[1])]
    # One standard error is 0.021.
    assert [*aucs, *(auc for _, auc in model.search)] == pytest.approx(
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


@pytest.mark.parametrize("intercept", [-5, -3.6, -2.8])
@pytest.mark.parametrize("kind", ["balanced_forest", "undersampled_boosted_trees"])
def test_resampled_models_predict_the_level_on_new_loans(kind, intercept):
    table = loans([2000], 24_000, log_odds=lambda year, a, b: intercept + a + 0.5 * b)
    train = training(table[:12_000])
    model = fit_model(recipe({"kind": kind, "params": {"n_estimators": 100}}), train, 1)[0]
    assert model.score(table[12_000:].select(FEATURES)).mean() == pytest.approx(train.y.mean(), rel=0.11)


def test_missing_values_and_unseen_levels_never_drop_a_row():
    model = fit_model(recipe(STEPS["filter, logs and groups"]), training(loans([2000])), 1)[0]
    assert (
        np.isfinite(
            model.score(pl.DataFrame({"a": [None, 1.0], "b": [0.0, None], "grade": ["new", None]}))
        ).sum()
        == 2
    )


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


def test_rough_hessians_on_many_rows_reach_the_same_lasso(matrix, monkeypatch):
    x, y = matrix
    x = sparse.hstack([x, (np.arange(len(y)) % 499 == 7)[:, None]], format="csr")
    exact = PenalisedLogistic(penalty_share=0.01, tol=1e-9).fit(x, y)
    monkeypatch.setattr("vintagelab.models.likelihood._ROWS_FOR_CURVATURE", 500)
    assert PenalisedLogistic(penalty_share=0.01, tol=1e-9).fit(x, y).coef_ == pytest.approx(
        exact.coef_, abs=1e-3
    )
