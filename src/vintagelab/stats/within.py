"""AUCs and chances within strata, such as periods or segments, whose loans are never compared across."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from vintagelab.stats.auc import weighted_auc

_SUREST = 1e-9
_UNIFORM_SPREAD = 12**-0.5


class Scale(NamedTuple):
    """A scale on which chances can be shifted."""

    to_scale: Callable[[np.ndarray], np.ndarray]
    to_chance: Callable[[np.ndarray], np.ndarray]
    density: Callable[[np.ndarray], np.ndarray]


LOG_ODDS = Scale(logit, expit, lambda z: expit(z) * expit(-z))
PROBIT = Scale(ndtri, ndtr, lambda z: np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))


def members_of(strata: np.ndarray) -> Iterator[np.ndarray]:
    """The rows of each stratum, for strata numbered from 0."""
    return iter(np.split(np.argsort(strata, kind="stable"), np.bincount(strata).cumsum()[:-1]))


def shifted_to_match(
    chances: np.ndarray,
    strata: np.ndarray,
    loans: np.ndarray,
    events: np.ndarray,
    scale: Scale,
    slope: float = 1,
) -> np.ndarray:
    """The chances, moved by one amount in each stratum so that they predict its number of events.

    Each row stands for `loans` loans, with `events` events among them. `slope` first stretches the scale.

    >>> both = np.zeros(2, int)
    >>> shifted_to_match(np.array([0.2, 0.5]), both, np.array([10, 10]), np.array([6, 7]), LOG_ODDS).round(3)
    array([0.5, 0.8])
    """
    places = slope * scale.to_scale(np.clip(chances, _SUREST, 1 - _SUREST))
    totals = np.bincount(strata, loans)
    rates = np.bincount(strata, events) / totals
    targets = totals * np.clip(rates, _SUREST, 1 - _SUREST)
    for _ in range(50):
        predicted = np.bincount(strata, loans * scale.to_chance(places)) + 1e-300
        growth = np.bincount(strata, loans * scale.density(places)) / predicted + 1e-9
        steps = np.where((rates > 0) & (rates < 1), np.log(targets / predicted) / growth, 0)
        places += np.clip(steps, -1, 1)[strata]
        if np.abs(steps).max() < 1e-7:
            break
    return np.where(np.isin(rates, (0, 1))[strata], rates[strata], scale.to_chance(places))


def auc_within(
    strata: np.ndarray, outcome: np.ndarray, score: np.ndarray, weights: np.ndarray, loans: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each row: its stratum's AUC, or NaN without both classes; and its residual.

    Weighted, summed within `loans` and squared, the residuals add up to DeLong's variance of the AUC
    times the stratum's events. That product is what adds up across strata.
    """
    aucs = np.full(len(score), np.nan)
    residuals = np.zeros(len(score))
    for rows in members_of(strata):
        is_event = outcome[rows] == 1
        if is_event.all() or not is_event.any():
            continue
        bad = weights[rows] * is_event
        aucs[rows], influence = weighted_auc(score[rows], bad, weights[rows] - bad)
        own = influence * bad.sum() / weights[rows]
        event_loans = len(np.unique(loans[rows][is_event]))
        other_rows = len(rows) - int(is_event.sum())
        own[~is_event] *= np.sqrt(other_rows / max(other_rows - 1, 1))
        if event_loans > 1:
            own[is_event] *= np.sqrt(event_loans / (event_loans - 1))
        else:  # one loan shows no spread, so it gets that of a score that knows nothing
            own[is_event] = _UNIFORM_SPREAD
        residuals[rows] = own
    return aucs, residuals


def shortfall_within(
    strata: np.ndarray, outcome: np.ndarray, score: np.ndarray, weights: np.ndarray, chances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's part in how far its stratum's AUC falls short of the one that the chances imply.

    Returns residuals, whose weighted sum is the shortfall times the stratum's events, and their variances
    if the chances are right. The chances' level plays no part: it is first set to the stratum's.
    """
    chances = shifted_to_match(chances, strata, weights, weights * outcome, LOG_ODDS)
    noise = chances * (1 - chances)
    reach = np.zeros(len(score))
    for rows in members_of(strata):
        if not noise[rows].any():
            continue
        place = np.unique(score[rows], return_inverse=True)[1]
        sizes = np.bincount(place, weights[rows])
        # Given the number of events, AUC is linear in their ranks.
        ranks = (sizes.cumsum() - sizes / 2)[place] / (weights[rows] @ (1 - outcome[rows]))
        if len(sizes) > 1:
            reach[rows] = ranks - np.average(ranks, weights=weights[rows] * noise[rows])
    return (chances - outcome) * reach, noise * reach**2
