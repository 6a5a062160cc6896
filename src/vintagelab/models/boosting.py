"""Scores XGBoost's trees by the same bitsets as the forests'."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from vintagelab.models.classifier import both_classes
from vintagelab.models.encoding import Term
from vintagelab.models.trees.scoring import Trees

_DEEPEST = 6
"""The bitsets pay for every leaf, so XGBoost's own scoring wins on deeper trees."""


@dataclass(frozen=True)
class BoostedBitsets:
    trees: Trees
    start: float
    feature_importances_: np.ndarray

    def predict_proba(self, x: sparse.csr_matrix) -> np.ndarray:
        return both_classes(expit(self.start + self.trees.total(x)))


def for_scoring(fitted: Any, sample: sparse.csr_matrix, terms: list[Term]) -> Any:
    """A faster stand-in for a fitted XGBoost, if it gives the sample the same scores; else itself.

    In the encoder's sparse matrix only an indicator is ever absent, and it is otherwise 1.
    """
    if fitted.booster not in (None, "gbtree") or not 0 < (fitted.max_depth or 0) <= _DEEPEST:
        return fitted
    model = json.loads(fitted.get_booster().save_raw("json"))["learner"]["gradient_booster"].get("model")
    if not model or np.any(np.array(model.get("weight_drop", 1)) != 1):
        return fitted
    is_indicator = [term.level is not None for term in terms]
    nodes = np.array([node for tree in model["trees"] for node in _nodes(tree, is_indicator)], np.float32)
    # XGBoost goes left on x < split, which for float32 is x <= the number just before it.
    thresholds = np.nextafter(nodes[:, 1], np.float32(-np.inf)).astype(float)
    trees = Trees.of(nodes[:, 0].astype(int), thresholds, nodes[:, 1].astype(float), len(terms))

    starts = fitted.predict(sample, output_margin=True) - trees.total(sample)
    stand_in = BoostedBitsets(trees, float(starts.mean()), total_gains(fitted))
    is_same = np.allclose(stand_in.predict_proba(sample), fitted.predict_proba(sample), rtol=1e-4, atol=1e-6)
    return stand_in if is_same else fitted


def total_gains(fitted: Any) -> np.ndarray:
    """XGBoost's default is the mean gain of a split, which cannot be added up over a category's levels."""
    if fitted.booster == "gblinear":
        return np.empty(0)
    gains = fitted.get_booster().get_score(importance_type="total_gain")
    return np.array([gains.get(f"f{column}", 0.0) for column in range(fitted.n_features_in_)])


def _nodes(tree: dict[str, Any], is_indicator: list[bool]) -> list[tuple[int, float]]:
    """Each node's column and split, or -1 and a leaf's value, in the order that `Trees` wants."""
    nodes = []
    waiting = [0]
    while waiting:
        node = waiting.pop()
        left = tree["left_children"][node]
        split = tree["split_conditions"][node]
        if left < 0:
            nodes.append((-1, split))
            continue
        right = tree["right_children"][node]
        column = tree["split_indices"][node]
        if is_indicator[column]:
            absent = left if tree["default_left"][node] else right
            present = left if split > 1 else right
            nodes.append((column, 0.5))
            waiting += [present, absent]
        else:
            nodes.append((column, split))
            waiting += [right, left]
    return nodes
