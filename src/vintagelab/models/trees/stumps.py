"""AdaBoost on stumps."""

from typing import Self

import numpy as np
from scipy import sparse

from vintagelab.models.classifier import Classifier
from vintagelab.models.trees.binning import Binned
from vintagelab.models.trees.growing import Rules, as_whole, grow
from vintagelab.models.trees.scoring import Trees
from vintagelab.models.weights import Weights, or_ones

_LEAST_ERROR = 1e-10


class BoostedStumps(Classifier):
    """Discrete AdaBoost, which is scikit-learn's SAMME for two classes. It gives an ordering."""

    def __init__(
        self, n_estimators: int = 50, learning_rate: float = 1.0, random_state: int | None = None
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, x: sparse.csr_matrix, y: np.ndarray, sample_weight: Weights = None) -> Self:
        if self.n_estimators < 1 or self.learning_rate <= 0:
            raise ValueError("n_estimators and learning_rate must be above 0")
        binned = Binned.of(x, y, sample_weight, "F")
        weights = or_ones(sample_weight, len(y))
        self.feature_importances_ = np.zeros(x.shape[1])
        nodes = []
        for _ in range(self.n_estimators):
            weights = weights / weights.sum()
            stump = grow(binned, np.arange(len(y)), as_whole(weights)[0], Rules(x.shape[1], depth=1), 0)[0]
            says_event = 2 * stump.events > stump.weight
            is_wrong = says_event[0] != y
            if stump.column[0] >= 0:
                goes_left = binned.codes[:, stump.column[0]] >> 1 <= stump.last_bin[0]
                is_wrong = np.where(goes_left, says_event[1], says_event[2]) != y
            error = np.clip(weights @ is_wrong, _LEAST_ERROR, 0.5)
            say = self.learning_rate * np.log((1 - error) / error)
            nodes.append((stump.column, stump.last_bin, np.where(says_event, say, -say)))
            self.feature_importances_[stump.column[0]] += say * (stump.column[0] >= 0)
            if not _LEAST_ERROR < error < 0.5:
                break
            weights = np.where(is_wrong, weights, weights * np.exp(-say))
        self.trees_ = Trees.on_bins(binned, *map(np.concatenate, zip(*nodes, strict=True)))
        self.total_say_ = sum(abs(values[0]) for *_, values in nodes) or 1.0
        return self

    def decision_function(self, x: sparse.csr_matrix) -> np.ndarray:
        return 2 * self.trees_.total(x) / self.total_say_
