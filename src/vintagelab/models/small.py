"""Thin wrappers that make scikit-learn's simpler models sensible when events are rare."""

from copy import deepcopy

import numpy as np
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from vintagelab.designs.sampling import stratified_folds
from vintagelab.models.weights import Weights, of_rows


class _Wrapper(ClassifierMixin, BaseEstimator):
    classes_ = np.array([0, 1])
    model_: ClassifierMixin

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        return self.model_.predict_proba(x)


class PrunedTree(_Wrapper):
    """Cost-complexity pruning. `pruning` is a share of the root's entropy, so it suits any event rate."""

    def __init__(
        self,
        pruning: float = 0.003,
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        min_samples_split: int = 2,
        random_state: int | None = None,
    ) -> None:
        self.pruning, self.max_depth, self.random_state = pruning, max_depth, random_state
        self.min_samples_leaf, self.min_samples_split = min_samples_leaf, min_samples_split

    def fit(self, x: np.ndarray, y: np.ndarray, sample_weight: Weights = None) -> "PrunedTree":
        settings = self.get_params()
        totals = np.bincount(y, sample_weight)
        shares = totals / totals.sum()
        if sample_weight is not None and self.min_samples_leaf >= 1:
            settings["min_weight_fraction_leaf"] = min(
                (settings.pop("min_samples_leaf") - 1e-6) / totals.sum(), 0.5
            )
        alpha = settings.pop("pruning") * -np.sum(shares * np.log2(shares))
        self.model_ = DecisionTreeClassifier(criterion="entropy", ccp_alpha=alpha, **settings).fit(
            x, y, sample_weight
        )
        return self


class Neighbours(_Wrapper):
    """Fifty by default, and never more than a quarter of the rows."""

    def __init__(self, n_neighbors: int = 50, weights: str = "uniform", p: float = 2) -> None:
        self.n_neighbors, self.weights, self.p = n_neighbors, weights, p

    def fit(self, x: np.ndarray, y: np.ndarray) -> "Neighbours":
        count = max(1, min(self.n_neighbors, len(y) // 4))
        self.model_ = KNeighborsClassifier(count, weights=self.weights, p=self.p, algorithm="brute").fit(x, y)
        return self


class NaiveBayes(ClassifierMixin, BaseEstimator):
    """Gives log-odds, since its probabilities round to 0 or 1 and would tie.

    The wide smoothing stops a level with no events, and so no variance, from deciding everything.
    """

    def __init__(self, var_smoothing: float = 0.1) -> None:
        self.var_smoothing = var_smoothing

    def fit(self, x: np.ndarray, y: np.ndarray, sample_weight: Weights = None) -> "NaiveBayes":
        x = x.astype(float)
        self.model_ = GaussianNB(var_smoothing=0).fit(x, y, sample_weight)
        squares = (x - np.average(x, axis=0, weights=sample_weight)) ** 2
        self.model_.var_ += self.var_smoothing * np.average(squares, axis=0, weights=sample_weight).max()
        return self

    def decision_function(self, x: np.ndarray) -> np.ndarray:
        return np.arcsinh(np.diff(self.model_.predict_joint_log_proba(x.astype(float)))[:, 0])


class Network(_Wrapper):
    """Stops on the log loss of a fifth of the rows.

    scikit-learn stops on accuracy, which rare events never move.
    """

    def __init__(
        self,
        hidden_layer_sizes: tuple[int, ...] = (32, 16),
        alpha: float = 0.01,
        learning_rate_init: float = 0.002,
        max_iter: int = 200,
        patience: int = 8,
        random_state: int | None = None,
    ) -> None:
        self.hidden_layer_sizes, self.alpha, self.learning_rate_init = (
            hidden_layer_sizes,
            alpha,
            learning_rate_init,
        )
        self.max_iter, self.patience, self.random_state = max_iter, patience, random_state

    def fit(
        self, x: np.ndarray, y: np.ndarray, sample_weight: Weights = None, groups: np.ndarray | None = None
    ) -> "Network":
        held = (
            stratified_folds(y, np.arange(len(y)) if groups is None else groups, 5, self.random_state or 0)
            == 0
        )
        rows = x[~held]
        labels = y[~held]
        weights = of_rows(sample_weight, ~held)
        network = MLPClassifier(
            self.hidden_layer_sizes,
            alpha=self.alpha,
            learning_rate_init=self.learning_rate_init,
            random_state=np.random.RandomState(self.random_state),
        ).partial_fit(rows, labels, weights, classes=self.classes_)
        # Start at the event rate, so that the early epochs are not spent on finding it.
        start = logit(np.clip(np.average(network.predict_proba(rows)[:, 1], weights=weights), 1e-6, 1 - 1e-6))
        network.intercepts_[-1] += logit(np.average(y, weights=sample_weight)) - start
        best, waited = np.inf, 0
        for _ in range(self.max_iter):
            loss = log_loss(
                y[held],
                network.partial_fit(rows, labels, weights).predict_proba(x[held]),
                labels=self.classes_,
                sample_weight=of_rows(sample_weight, held),
            )
            waited += 1
            if loss < best:
                best, waited, self.model_ = loss, 0, deepcopy(network)
            if waited >= self.patience:
                break
        return self
