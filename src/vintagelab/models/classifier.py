"""What our own estimators have in common."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class Classifier(ClassifierMixin, BaseEstimator):
    classes_ = np.array([0, 1])


def both_classes(probability: np.ndarray) -> np.ndarray:
    """The two columns that `predict_proba` gives."""
    return np.column_stack([1 - probability, probability])
