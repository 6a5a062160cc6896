"""Cumulative incidence under competing exits, and scores for its prediction that allow for censoring.

Time is in whole months from 1. A loan is at risk up to and including its `duration`.
"""

from typing import NamedTuple

import numpy as np

from vintagelab.stats.auc import Z95


class Durations(NamedTuple):
    duration: np.ndarray
    is_event: np.ndarray
    """It ended by the cause in question."""
    has_left: np.ndarray
    """It ended by any cause, and so is not censored."""
    weight: np.ndarray

    def by_month(self, weight: np.ndarray, months: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For months 1 to `months`: the weight at risk, that of the events, and that of all exits."""
        month = self.duration.clip(0, months + 1)
        ending, events, exits = (
            np.bincount(month, weight * mask, months + 2) for mask in (True, self.is_event, self.has_left)
        )
        return ending[::-1].cumsum()[::-1][1:-1], events[1:-1], exits[1:-1]


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.zeros(len(whole)), where=whole > 0)


def cumulative_incidence(loans: Durations, months: int) -> tuple[float, float, float]:
    """Aalen and Johansen's estimate at that month, and its 95% interval.

    The interval is Wilson's, at the sample size that gives the delta method's variance.

    >>> loans = Durations(np.array([1, 1, 2, 3]), np.array([1, 0, 1, 0]), np.array([1, 0, 1, 0]), np.ones(4))
    >>> cumulative_incidence(loans, 2)[0]
    0.625
    """
    at_risk, events, exits = loans.by_month(loans.weight, months)
    hazard = _share(events, at_risk)
    leaving = _share(exits, at_risk)
    surviving = np.append(1, np.cumprod(1 - leaving)[:-1])
    curve = np.cumsum(surviving * hazard)
    rate = float(min(curve[-1], 1))
    later = _share(rate - curve, 1 - leaving)
    all_squares, event_squares, exit_squares = loans.by_month(loans.weight**2, months)
    of_staying = later * leaving - surviving * hazard
    squares = (
        event_squares * (of_staying + surviving - later) ** 2
        + (exit_squares - event_squares) * (of_staying - later) ** 2
        + (all_squares - exit_squares) * of_staying**2
    )
    variance = _share(squares, at_risk**2).sum()
    followed = loans.weight[loans.has_left.astype(bool) | (loans.duration >= months)]
    size = (
        rate * (1 - rate) / variance if 0 < rate < 1 - 1e-12 else followed.sum() ** 2 / (followed @ followed)
    )
    middle = (rate + Z95**2 / (2 * size)) / (1 + Z95**2 / size)
    half = Z95 * np.sqrt(rate * (1 - rate) / size + Z95**2 / (4 * size**2)) / (1 + Z95**2 / size)
    return rate, float(np.clip(middle - half, 0, rate)), float(np.clip(middle + half, rate, 1))


def still_followed(loans: Durations, months: int) -> np.ndarray:
    """For months 1 to `months`, the chance that a loan is not yet censored, by Kaplan and Meier."""
    at_risk, _, exits = loans.by_month(loans.weight, months)
    stayed = at_risk[:-1] - exits[:-1]
    kept = np.where(stayed > 0, _share(at_risk[1:], stayed), 1)
    return at_risk[0] / loans.weight.sum() * np.cumprod(np.append(1, kept))


def censoring_weights(loans: Durations, months: int) -> tuple[np.ndarray, np.ndarray]:
    """Whether each loan had the event by that month, and a weight by which the known stand for the rest."""
    is_known = loans.has_left.astype(bool) | (loans.duration >= months)
    followed = still_followed(loans, months)[loans.duration.clip(1, months) - 1]
    return loans.is_event.astype(bool) & (loans.duration <= months), _share(loans.weight * is_known, followed)


def brier_score(loans: Durations, predicted: np.ndarray, months: int) -> float:
    happened, weight = censoring_weights(loans, months)
    return float(np.average((happened - predicted) ** 2, weights=weight))


def censored_auc(loans: Durations, predicted: np.ndarray, months: int) -> float:
    """The chance that a loan with the event by that month outscores one without; NaN if either is lacking."""
    happened, weight = censoring_weights(loans, months)
    level = np.unique(predicted, return_inverse=True)[1]
    cases = np.bincount(level, weight * happened)
    controls = np.bincount(level, weight * ~happened)
    pairs = cases.sum() * controls.sum()
    return float(cases @ (controls.cumsum() - controls / 2) / pairs) if pairs else np.nan
