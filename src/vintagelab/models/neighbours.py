"""k-nearest neighbours."""

from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from vintagelab.models.classifier import Classifier, both_classes

_DISTANCES_AT_ONCE = 200_000


class Neighbours(Classifier):
    """Fifty by default, and never more than a quarter of the rows. All that tie for last place count."""

    def __init__(self, n_neighbors: int = 50, weights: str = "uniform", p: float = 2) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.p = p

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        if self.n_neighbors < 1 or self.weights not in ("uniform", "distance"):
            raise ValueError('n_neighbors must be 1 or more, and weights "uniform" or "distance"')
        self.rows_ = x[np.argsort(-y, kind="stable")].astype(np.float32)
        self.events_ = int(y.sum())
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        last = max(1, min(self.n_neighbors, len(self.rows_) // 4)) - 1
        # Squared distances, less each loan's own squared length, in one product of matrices.
        factors = np.vstack([-2 * self.rows_.T, (self.rows_**2).sum(axis=1)])
        padded = np.column_stack([x, np.ones(len(x))]).astype(np.float32)
        is_plain = self.p == 2 and self.weights == "uniform"
        shares = np.empty(len(x))
        step = max(32, _DISTANCES_AT_ONCE // len(self.rows_))
        for first in range(0, len(x), step):
            part = slice(first, first + step)
            distances = (
                padded[part] @ factors if is_plain else cdist(x[part], self.rows_, "minkowski", p=self.p)
            )
            votes = distances <= np.partition(distances, last)[:, last, None]
            if self.weights == "distance":
                votes = votes / np.maximum(distances, 1e-12)
            total = np.int32 if self.weights == "uniform" else float
            shares[part] = votes[:, : self.events_].sum(axis=1, dtype=total) / votes.sum(axis=1, dtype=total)
        return both_classes(shares)
