"""XGBoost, with its trees scored by the same bitsets as the forest's."""

import json
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, logit
from xgboost import XGBClassifier

from vintagelab.models.tree_scoring import Trees
from vintagelab.models.weights import Weights

_DEEPEST = 5
"""The bitsets pay for every leaf, so XGBoost's own scoring wins on deeper trees."""


class BoostedTrees(XGBClassifier):
    """For the encoder's sparse matrix, in which only an indicator is ever absent, and is otherwise 1."""

    def fit(self, x: sparse.csr_matrix, y: np.ndarray, sample_weight: Weights = None) -> "BoostedTrees":
        super().fit(x, y, sample_weight=sample_weight)
        learner = json.loads(self.get_booster().save_raw("json"))["learner"]
        is_plain = (
            learner["gradient_booster"]["name"] == "gbtree"
            and learner["objective"]["name"] == "binary:logistic"
        )
        self.trees_: Trees | None = None
        if is_plain and 0 < (self.max_depth or 0) <= _DEEPEST and np.isnan(self.missing):
            is_indicator = (np.bincount(x.indices, minlength=x.shape[1]) < x.shape[0]).tolist()
            nodes = [
                node
                for tree in learner["gradient_booster"]["model"]["trees"]
                for node in _nodes(tree, is_indicator)
            ]
            columns, splits = (
                np.array([node[0] for node in nodes]),
                np.array([node[1] for node in nodes], np.float32),
            )
            # XGBoost goes left on x < split, which for float32 is x <= the number just before it.
            thresholds = np.nextafter(splits, np.float32(-np.inf)).astype(float)
            self.trees_ = Trees.of(columns, thresholds, splits.astype(float), x.shape[1])
            self.start_ = float(logit(np.ravel(self.intercept_)[0]))
        return self

    def predict_proba(self, x: sparse.csr_matrix) -> np.ndarray:  # type: ignore[override]
        if self.trees_ is None:
            return super().predict_proba(x)
        probability = expit(self.start_ + self.trees_.total(x))
        return np.column_stack([1 - probability, probability])


def _nodes(tree: dict[str, Any], is_indicator: list[bool]) -> list[tuple[int, float]]:
    """Each node's column and split, or -1 and a leaf's value, in the order that `Trees` wants."""
    nodes, waiting = [], [0]
    while waiting:
        node = waiting.pop()
        left, right = tree["left_children"][node], tree["right_children"][node]
        column, split = tree["split_indices"][node], tree["split_conditions"][node]
        if left >= 0 and is_indicator[column]:
            absent, present = left if tree["default_left"][node] else right, left if split > 1 else right
            left, right, split = absent, present, 0.5
        nodes.append((column if left >= 0 else -1, split))
        waiting += [right, left] if left >= 0 else []
    return nodes
