"""What our own estimators have in common."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin


class Classifier(ClassifierMixin, BaseEstimator):
    classes_ = np.array([0, 1])


class LogOddsClassifier(Classifier):
    decision_function: Callable[..., np.ndarray]

    def predict_proba(self, x: Any) -> np.ndarray:
        return both_classes(expit(self.decision_function(x)))


def both_classes(probability: np.ndarray) -> np.ndarray:
    """The two columns that `predict_proba` gives."""
    return np.column_stack([1 - probability, probability])
