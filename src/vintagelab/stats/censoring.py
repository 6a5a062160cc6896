"""Scores for a predicted cumulative incidence that allow for censoring.

Time is in whole months from 1. A loan is at risk up to and including its `duration`.
"""

from typing import NamedTuple

import numpy as np

from vintagelab.stats.incidence_curve import ratio_or_zero


class Durations(NamedTuple):
    duration: np.ndarray
    is_event: np.ndarray
    """It ended by the cause in question."""
    has_left: np.ndarray
    """It ended by any cause, and so is not censored."""
    weight: np.ndarray


def still_followed(loans: Durations, months: int) -> np.ndarray:
    """For months 1 to `months`, the chance that a loan is not yet censored, by Kaplan and Meier."""
    month = loans.duration.clip(0, months + 1)
    at_risk = np.bincount(month, loans.weight, months + 2)[::-1].cumsum()[::-1][1:-1]
    exits = np.bincount(month, loans.weight * loans.has_left, months + 2)[1:-1]
    stayed = at_risk[:-1] - exits[:-1]
    kept = np.where(stayed > 0, ratio_or_zero(at_risk[1:], stayed), 1)
    return at_risk[0] / loans.weight.sum() * np.cumprod(np.append(1, kept))


def censoring_weights(loans: Durations, months: int) -> tuple[np.ndarray, np.ndarray]:
    """Whether each loan had the event by that month, and a weight by which the known stand for the rest."""
    is_known = loans.has_left.astype(bool) | (loans.duration >= months)
    followed = still_followed(loans, months)[loans.duration.clip(1, months) - 1]
    return loans.is_event.astype(bool) & (loans.duration <= months), ratio_or_zero(
        loans.weight * is_known, followed
    )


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
