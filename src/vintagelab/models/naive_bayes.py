"""Gaussian naive Bayes, made sensible for rare events."""

from typing import Self

import numpy as np
from sklearn.naive_bayes import GaussianNB

from vintagelab.models.classifier import Classifier
from vintagelab.models.weights import Weights


class NaiveBayes(Classifier):
    """Gives log-odds, since its probabilities round to 0 or 1 and would tie.

    The wide smoothing stops a level with no events, and so no variance, from deciding everything.
    """

    def __init__(self, var_smoothing: float = 0.1) -> None:
        self.var_smoothing = var_smoothing

    def fit(self, x: np.ndarray, y: np.ndarray, sample_weight: Weights = None) -> Self:
        x = x.astype(float)
        self.model_ = GaussianNB(var_smoothing=0).fit(x, y, sample_weight)
        # scikit-learn's own smoothing ignores the weights.
        squares = (x - np.average(x, axis=0, weights=sample_weight)) ** 2
        self.model_.var_ += self.var_smoothing * np.average(squares, axis=0, weights=sample_weight).max()
        return self

    def decision_function(self, x: np.ndarray) -> np.ndarray:
        return np.arcsinh(np.diff(self.model_.predict_joint_log_proba(x.astype(float)))[:, 0])
