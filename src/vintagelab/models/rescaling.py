"""Maps a model's raw output to probabilities on the population's scale, and keeps its order."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import erfcx, expit, logit

from vintagelab.models.likelihood import Likelihood, newton, ridge_on_slopes
from vintagelab.models.weights import Weights, mean_and_spread

_SQUEEZE = 1e-3
_RIDGE = 0.25
"""A prior of standard deviation 2, on the log-odds that one standard deviation of the score is worth."""
_BEND = 15.0


class Rescaling(NamedTuple):
    slope: float
    shift: float

    def apply(self, log_odds: np.ndarray) -> np.ndarray:
        line = self.slope * log_odds + self.shift
        # Far up the line, probabilities would round to 1 and tie.
        return expit(np.minimum(line, _BEND + np.log1p(np.maximum(line - _BEND, 0))))


def to_log_odds(probability: np.ndarray) -> np.ndarray:
    """Finite even for a unanimous forest. Clipping would tie distinct scores; squeezing does not."""
    return logit(_SQUEEZE + (1 - 2 * _SQUEEZE) * probability)


def fit_line(log_odds: np.ndarray, y: np.ndarray, weights: Weights = None) -> Rescaling:
    """Platt scaling, for scores of rows that the model did not see.

    The slope is its posterior mean given that it is positive. So the order always stands, and a handful of
    events that happen to score low do not flatten the scale.
    """
    mean, spread = mean_and_spread(log_odds, weights)
    if spread < 1e-9:
        return match_level(1.0, log_odds, y, weights)
    rows = np.arange(len(y) + 1)
    column = sparse.csr_matrix(((log_odds - mean) / spread, np.zeros(len(y), int), rows), (len(y), 1))
    likelihood = Likelihood(column, y, weights)
    ridges = ridge_on_slopes(1, _RIDGE)
    beta = newton(likelihood, likelihood.null_fit, ridges, tol=1e-8).beta
    error = np.linalg.inv(likelihood.hessian(likelihood.at(beta)) + np.diag(ridges))[0, 0] ** 0.5
    slope = beta[0] + error * np.sqrt(2 / np.pi) / erfcx(max(-beta[0] / error / np.sqrt(2), -20))
    return match_level(slope / spread, log_odds, y, weights)


def match_level(slope: float, log_odds: np.ndarray, y: np.ndarray, weights: Weights) -> Rescaling:
    """With the shift under which the mean score is the event rate."""
    rate = np.average(y, weights=weights)

    def excess(shift: float) -> float:
        return np.average(expit(slope * log_odds + shift), weights=weights) - rate

    ends = logit(rate) - slope * np.array([log_odds.max(), log_odds.min()]) + [-1, 1]
    return Rescaling(float(slope), brentq(excess, *ends, xtol=1e-9))
