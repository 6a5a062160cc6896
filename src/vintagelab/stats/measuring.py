"""Each metric's value, and each row's influence on it.

Summed within loans and then squared, the influences add up to the metric's sampling variance.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import betainc

from vintagelab.stats.auc import auc, auc_influence

Measured = tuple[float, np.ndarray]
Weights = np.ndarray | None
_SUREST = 1e-15
_NUDGE = 1e-6


def measure(metric: str, outcome: np.ndarray, score: np.ndarray, weights: Weights = None) -> Measured:
    """A metric of `metrics.METRICS` on rows that hold both classes, and each row's influence.

    >>> measure("brier", np.array([0, 1]), np.array([0.5, 1.0]))
    (0.125, array([ 0.0625, -0.0625]))
    """
    return _MEASURES[metric](outcome, score, weights)


def _shares(weights: Weights, count: int) -> np.ndarray:
    return np.full(count, 1 / count) if weights is None else weights / weights.sum()


def _auc(outcome: np.ndarray, score: np.ndarray, weights: Weights) -> Measured:
    return auc(outcome, score, weights), auc_influence(outcome, score, weights)


def _gini(outcome: np.ndarray, score: np.ndarray, weights: Weights) -> Measured:
    value, influence = _auc(outcome, score, weights)
    return 2 * value - 1, 2 * influence


def _ks(outcome: np.ndarray, score: np.ndarray, weights: Weights) -> Measured:
    """The widest gap between the classes' distributions. The ROC curve gives it with weights, too."""
    from sklearn.metrics import roc_curve

    false_alarms, hits, thresholds = roc_curve(outcome, score, sample_weight=weights)
    widest = np.argmax(np.abs(hits - false_alarms))
    gap = float(hits[widest] - false_alarms[widest])
    shares = _shares(weights, len(score))
    bad = shares * outcome / (shares @ outcome)
    good = shares * (1 - outcome) / (shares @ (1 - outcome))
    flagged = score >= thresholds[widest]
    return abs(gap), np.sign(gap) * (bad * (flagged - hits[widest]) - good * (flagged - false_alarms[widest]))


def _average_precision(outcome: np.ndarray, score: np.ndarray, weights: Weights) -> Measured:
    from sklearn.metrics import average_precision_score

    value = float(average_precision_score(outcome, score, sample_weight=weights))
    shares = _shares(weights, len(score))
    place = np.unique(-score, return_inverse=True)[1]
    events = np.bincount(place, shares * outcome)
    flagged = np.bincount(place, shares).cumsum()
    precision = events.cumsum() / flagged
    # A row moves the precision at its own threshold and at every looser one.
    reach = events / flagged
    as_event = precision - value + _from_here_on(reach * (1 - precision))
    as_non_event = -_from_here_on(reach * precision)
    return value, shares * np.where(outcome, as_event[place], as_non_event[place]) / events.sum()


def _from_here_on(amounts: np.ndarray) -> np.ndarray:
    return amounts[::-1].cumsum()[::-1]


def _h_measure(outcome: np.ndarray, score: np.ndarray, weights: Weights) -> Measured:
    """Hand's H, with costs from Beta(2, 1 / event rate), whose mode is the event rate."""
    from scipy.optimize import isotonic_regression

    shares = _shares(weights, len(score))
    rate = float(shares @ outcome)
    place = np.unique(score, return_inverse=True)[1]
    sizes = np.bincount(place, shares)
    # The best threshold for a cost c flags the loans whose isotonic chance is above c.
    chances = isotonic_regression(np.bincount(place, shares * outcome) / sizes, weights=sizes).x.clip(0, 1)
    levels, level_of = np.unique(chances, return_inverse=True)

    def at_rate(rate: float) -> Measured:
        losses = _least_losses(levels, rate)[outcome, level_of[place]]
        blind = _least_losses(np.array([rate]), rate)[outcome, 0]
        ratio = float(shares @ losses / (shares @ blind))
        return 1 - ratio, shares * (ratio * blind - losses) / (shares @ blind)

    value, influence = at_rate(rate)
    # A row also moves the event rate, and with it the costs.
    slope = (value - at_rate(rate * (1 - _NUDGE))[0]) / (rate * _NUDGE)
    return value, influence + slope * shares * (outcome - rate)


def _least_losses(chances: np.ndarray, rate: float) -> np.ndarray:
    """The mean loss over costs of a non-event, then of an event, that is given each chance."""
    a = 2
    b = 1 / rate
    return np.array([a * betainc(a + 1, b, chances), b * (1 - betainc(a, b + 1, chances))]) / (a + b)


def _brier(outcome: np.ndarray, score: np.ndarray, weights: Weights) -> Measured:
    return _mean_loss((score - outcome) ** 2, weights)


def _log_loss(outcome: np.ndarray, score: np.ndarray, weights: Weights) -> Measured:
    score = score.clip(_SUREST, 1 - _SUREST)
    return _mean_loss(-np.log(np.where(outcome, score, 1 - score)), weights)


def _mean_loss(losses: np.ndarray, weights: Weights) -> Measured:
    value = float(np.average(losses, weights=weights))
    return value, _shares(weights, len(losses)) * (losses - value)


_MEASURES: dict[str, Callable[[np.ndarray, np.ndarray, Weights], Measured]] = {
    "auc": _auc,
    "gini": _gini,
    "ks": _ks,
    "average_precision": _average_precision,
    "h_measure": _h_measure,
    "brier": _brier,
    "log_loss": _log_loss,
}
