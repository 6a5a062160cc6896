"""The balanced random forest of Chen, Liaw and Breiman (2004)."""

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier

from vintagelab.models.tree_scoring import Trees
from vintagelab.models.weights import Weights


class BalancedForest(ClassifierMixin, BaseEstimator):
    """Each tree grows on both classes, drawn with replacement at the size of the smaller."""

    classes_ = np.array([0, 1])

    def __init__(
        self,
        n_estimators: int = 500,
        max_features: str | int | float = "sqrt",
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators, self.max_features, self.max_depth = n_estimators, max_features, max_depth
        self.min_samples_leaf, self.random_state = min_samples_leaf, random_state

    def fit(self, x: sparse.csr_matrix, y: np.ndarray, sample_weight: Weights = None) -> "BalancedForest":
        rng = np.random.RandomState(self.random_state)
        classes = [np.flatnonzero(y == label) for label in (0, 1)]
        size = min(round(np.bincount(y, sample_weight).min()), len(y))
        chances = [
            None if sample_weight is None else sample_weight[rows] / sample_weight[rows].sum()
            for rows in classes
        ]
        grown: list[tuple[np.ndarray, ...]] = []
        self.feature_importances_ = np.zeros(x.shape[1])
        for _ in range(self.n_estimators):
            drawn = np.concatenate(
                [rng.choice(rows, size, p=p) for rows, p in zip(classes, chances, strict=True)]
            )
            rows, counts = np.unique(drawn, return_counts=True)
            tree = DecisionTreeClassifier(
                max_features=self.max_features,
                max_depth=self.max_depth,
                min_samples_leaf=self.min_samples_leaf,
                random_state=rng,
            )
            with config_context(skip_parameter_validation=bool(grown)):
                nodes = tree.fit(
                    x[rows].toarray(order="F"), y[rows], sample_weight=counts, check_input=False
                ).tree_
            self.feature_importances_ += nodes.compute_feature_importances() / self.n_estimators
            grown.append((nodes.feature, nodes.threshold, nodes.value[:, 0, 1]))
        columns, thresholds, values = map(np.concatenate, zip(*grown, strict=True))
        self.trees_ = Trees.of(columns, thresholds, values, x.shape[1])
        return self

    def predict_proba(self, x: sparse.csr_matrix) -> np.ndarray:
        share = self.trees_.total(x) / self.n_estimators
        return np.column_stack([1 - share, share])
