"""Our trees against the libraries'."""

import numpy as np
import pytest
from helpers import loans
from imblearn.ensemble import BalancedRandomForestClassifier
from models.fits import encoded, fitted
from scipy import sparse
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from vintagelab.models.trees.forests import BalancedForest, ExtraTrees, RandomForest
from vintagelab.models.trees.pruned import PrunedTree
from vintagelab.models.trees.scoring import Trees
from vintagelab.models.trees.stumps import BoostedStumps


@pytest.fixture(scope="module")
def matrix():
    return encoded()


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


def test_the_balanced_forest_agrees_with_imbalanced_learns():
    x, y = encoded()
    x = sparse.csr_matrix(x.toarray().round(1))
    ours = BalancedForest(150, random_state=0).fit(x[:2000], y[:2000]).predict_proba(x[2000:])[:, 1]
    library = BalancedRandomForestClassifier(
        150, sampling_strategy="all", replacement=True, bootstrap=False, random_state=0
    )
    theirs = library.fit(x[:2000].toarray(), y[:2000]).predict_proba(x[2000:].toarray())[:, 1]
    assert np.corrcoef(ours, theirs)[0, 1] > 0.98
    assert ours.mean() == pytest.approx(theirs.mean(), abs=0.01)


@pytest.fixture(scope="module")
def coarse():
    """Under 128 values in each column, so that binning loses nothing."""
    x, y = encoded(2000)
    return sparse.csr_matrix(x.toarray().round(1)), y


@pytest.mark.parametrize("pruning", [0.0, 0.002, 0.02])
def test_the_pruned_tree_equals_scikit_learns(coarse, pruning):
    x, y = coarse
    entropy = -np.log2([y.mean(), 1 - y.mean()]) @ [y.mean(), 1 - y.mean()]
    library = DecisionTreeClassifier(
        criterion="entropy", max_depth=4, min_samples_leaf=30, ccp_alpha=pruning * entropy
    )
    ours = PrunedTree(pruning, max_depth=4, min_samples_leaf=30)
    assert ours.fit(x, y).predict_proba(x) == pytest.approx(
        library.fit(x.toarray(), y).predict_proba(x.toarray())
    )


def test_the_stumps_equal_scikit_learns_adaboost(coarse):
    x, y = coarse
    library = AdaBoostClassifier(n_estimators=20, learning_rate=0.7).fit(x.toarray(), y)
    assert BoostedStumps(20, 0.7).fit(x, y).decision_function(x) == pytest.approx(
        library.decision_function(x.toarray())
    )


@pytest.mark.parametrize(
    ("ours", "library"), [(RandomForest, RandomForestClassifier), (ExtraTrees, ExtraTreesClassifier)]
)
def test_a_forest_agrees_with_scikit_learns(matrix, ours, library):
    x, y = matrix
    fit = ours(100, min_samples_leaf=10, random_state=0).fit(x[:1500], y[:1500])
    twin = library(100, min_samples_leaf=10, random_state=0).fit(x[:1500].toarray(), y[:1500])
    assert np.corrcoef(fit.predict_proba(x)[:, 1], twin.predict_proba(x.toarray())[:, 1])[0, 1] > 0.98
    assert fit.feature_importances_ == pytest.approx(twin.feature_importances_, abs=0.04)


def test_out_of_bag_votes_know_nothing_of_a_rows_own_label(matrix):
    x = matrix[0][:1500]
    y = np.random.default_rng(0).permutation(matrix[1][:1500])
    forest = BalancedForest(100, random_state=0).fit(x, y)
    assert roc_auc_score(y, forest.predict_proba(x)[:, 1]) > 0.9
    assert roc_auc_score(y, forest.out_of_bag(x, np.arange(1500))[0]) == pytest.approx(0.5, abs=0.06)


def test_a_parameter_that_only_scikit_learn_has_still_works():
    spec = {"kind": "random_forest", "params": {"n_estimators": 3, "criterion": "entropy"}}
    assert fitted(spec, loans([2000], 200)).estimator.criterion == "entropy"
