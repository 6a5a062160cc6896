"""The chance of the event that a score stands for, learned from rows with outcomes."""

import numpy as np
from scipy import sparse
from scipy.special import expit, logit, ndtri

from vintagelab.models.linear import Logistic

_STEPS = 400
_SUREST = 1e-6


class Chances:
    """A logistic curve that may bend once: in a probability's log odds, or in any other score's ranks."""

    def __init__(
        self, outcome: np.ndarray, score: np.ndarray, weights: np.ndarray, is_probability: bool
    ) -> None:
        self.is_probability = is_probability
        self.values, place = np.unique(score, return_inverse=True)
        sizes = np.bincount(place, weights)
        self.normal_ranks = ndtri((sizes.cumsum() - sizes / 2) / sizes.sum())
        scaled = self._scaled(self.values)
        events = np.bincount(place, weights * outcome)
        self.bend = float(np.average(scaled, weights=events))
        # Fitting to narrow steps of the score gives the same curve at a cost that the rows do not set.
        step = (_STEPS * (scaled - scaled[0]) / (np.ptp(scaled) or 1)).astype(np.int64)
        used = np.unique(step)
        totals, hits, sums = (np.bincount(step, amount)[used] for amount in (sizes, events, sizes * scaled))
        counts = np.append(hits, np.maximum(totals - hits, 0)) / np.average(weights, weights=outcome)
        labels = np.repeat([1, 0], len(used))
        self.curve = Logistic(ridge=1.0).fit(self._terms(np.tile(sums / totals, 2)), labels, counts)

    def of(self, score: np.ndarray) -> np.ndarray:
        return expit(self.curve.decision_function(self._terms(self._scaled(score))))

    def _scaled(self, score: np.ndarray) -> np.ndarray:
        if self.is_probability:
            return logit(np.clip(score.astype(float), _SUREST, 1 - _SUREST))
        return np.interp(score, self.values, self.normal_ranks)

    def _terms(self, scaled: np.ndarray) -> sparse.csr_matrix:
        centred = scaled - self.bend
        return sparse.csr_matrix(np.column_stack([centred, np.maximum(centred, 0)]))
