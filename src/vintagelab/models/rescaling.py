"""Maps a model's raw output to probabilities on the population's scale, and keeps its order."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit, logit, softmax

from vintagelab.models.linear import Logistic
from vintagelab.models.weights import Weights, mean_and_spread, or_ones

_SQUEEZE = 1e-3
_SUREST = 3.0
"""Higher log-odds on a balanced sample are not believed, or a few rows would stand in for every event."""
_MIN_SLOPE = 0.01


class Rescaling(NamedTuple):
    slope: float
    shift: float

    def apply(self, log_odds: np.ndarray) -> np.ndarray:
        return expit(self.slope * log_odds + self.shift)


def to_log_odds(probability: np.ndarray) -> np.ndarray:
    """Finite even for a unanimous forest. Clipping would tie distinct scores; squeezing does not."""
    return logit(_SQUEEZE + (1 - 2 * _SQUEEZE) * probability)


def _matched(log_odds: np.ndarray, slope: float, rate: float, weights: np.ndarray | None = None) -> Rescaling:
    """With the shift under which the mean score is the event rate."""
    reach = slope * np.abs(log_odds).max() + 40
    return Rescaling(
        slope,
        brentq(
            lambda shift: np.average(expit(slope * log_odds + shift), weights=weights) - rate, -reach, reach
        ),
    )


def match_rate(log_odds: np.ndarray, rate: float, weights: Weights = None) -> Rescaling:
    """From the scores of non-events alone, since the model has seen every event and flatters it.

    The events are stood in for by the non-events, each in proportion to its odds.
    """
    goods = or_ones(weights, len(log_odds))
    events = goods * softmax(np.minimum(log_odds, _SUREST))
    return _matched(log_odds, 1.0, rate, (1 - rate) * goods / goods.sum() + rate * events / events.sum())


def fit_line(log_odds: np.ndarray, y: np.ndarray, weights: Weights = None) -> Rescaling:
    """Platt scaling, for scores of rows that the model did not see. The slope stays positive."""
    mean, spread = mean_and_spread(log_odds, weights)
    spread = spread or 1.0
    standardised = sparse.csr_matrix(((log_odds - mean) / spread)[:, None])
    slope = max(Logistic(ridge=1.0).fit(standardised, y, weights).coef_[0], _MIN_SLOPE)
    return _matched(log_odds, slope / spread, float(np.average(y, weights=weights)), weights)
