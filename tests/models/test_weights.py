"""A row of weight 3 counts as three rows."""

import numpy as np
import polars as pl
import pytest
from helpers import FEATURES, loans
from models.fits import fitted, training
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from vintagelab.models.catalogue import CATALOGUE

DETERMINISTIC = {
    "logistic": {"kind": "logistic"},
    "lasso": {"kind": "lasso_logistic"},
    "tuned tree": {"kind": "decision_tree"},
    "naive Bayes": {"kind": "naive_bayes"},
    "stumps": {"kind": "adaboost", "params": {"n_estimators": 10}},
    "steps": {"kind": "logistic", "impute_by": "grade", "drop_correlated": 0.5, "params": {"ridge": 30}},
    "scorecard": {"kind": "logistic", "bins": 5, "woe": True, "stepwise": True},
}
OWN = {
    "takes none": LinearDiscriminantAnalysis(),
    "a pipeline that takes them": make_pipeline(StandardScaler(), LogisticRegression(C=0.01, tol=1e-8)),
    "a pipeline that does not": make_pipeline(PCA(2), LogisticRegression(C=0.01, tol=1e-8)),
}


@pytest.mark.parametrize("name", [*DETERMINISTIC, *OWN])
def test_whole_number_weights_equal_repeated_rows(name):
    table = loans([2000], 500).with_columns(b=pl.when(pl.col("a") < 1).then("b"))
    weights = np.random.default_rng(0).integers(1, 4, 500) + 3 * (table["a"].to_numpy() > 0.5)
    spec = DETERMINISTIC.get(name, {"kind": "own"})
    weighted = fitted(spec, table, weights, OWN.get(name))
    repeated = fitted(spec, table[np.repeat(np.arange(500), weights)], None, OWN.get(name))
    x = table.select(FEATURES)
    assert weighted.score(x) == pytest.approx(repeated.score(x), abs=1e-4)


@pytest.mark.parametrize(
    "spec", [*({"kind": kind} for kind in CATALOGUE), {"kind": "logistic", "resample": "both"}], ids=str
)
def test_a_sample_with_thinned_non_events_gives_the_books_level(spec):
    book = loans([2000], 10_000, log_odds=lambda year, a, b: -4 + a + 0.5 * b)
    sample = book.filter((pl.col("bad") == 1) | (pl.int_range(pl.len()) % 5 == 0))
    if "n_estimators" in CATALOGUE[spec["kind"]].params:
        spec = spec | {"params": {"n_estimators": 40}}
    model = fitted(spec, sample, np.where(sample["bad"] == 1, 1, 5))
    assert model.score(book.select(FEATURES)).mean() == pytest.approx(book["bad"].mean(), rel=0.2)


def test_a_search_that_cannot_take_weights_is_refused():
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 9]})
    with pytest.raises(ValueError, match="cannot take weights"):
        fitted({"kind": "own"}, loans([2000], 100), np.arange(1, 101), search)


@pytest.mark.parametrize("weight", [1, 0.01])
def test_equal_weights_of_one_or_less_are_no_weights(weight):
    assert training(loans([2000], 10), np.full(10, weight)).weights is None
