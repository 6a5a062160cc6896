"""Friedman's test and its companions (Demsar 2006). They take the rows to be independent."""

from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtr
from scipy.stats import studentized_range


def friedman_tests(ranks: np.ndarray) -> list[dict[str, Any]]:
    """For a matrix of ranks with a row for each period.

    `friedman` is tie-corrected, as in scipy. Published tables mostly are not, so `friedman_uncorrected`
    is given too, and Iman and Davenport's F follows from it. Nemenyi's statistic is the critical
    difference in mean rank at 5%.
    """
    periods, models = ranks.shape
    between = float(np.sum((ranks.mean(axis=0) - (models + 1) / 2) ** 2))
    uncorrected = 12 * periods * between / (models * (models + 1))
    total = float(np.sum((ranks - (models + 1) / 2) ** 2))
    corrected = (models - 1) * periods**2 * between / total if total else 0.0
    room = periods * (models - 1) - uncorrected
    f = (periods - 1) * uncorrected / room if room > 1e-9 else np.inf
    tests = {
        "friedman": (corrected, chdtrc(models - 1, corrected)),
        "friedman_uncorrected": (uncorrected, chdtrc(models - 1, uncorrected)),
        "iman_davenport": (f, fdtrc(models - 1, (models - 1) * (periods - 1), f))
        if room > 1e-9
        else (None, None),
        "nemenyi": (critical_difference(periods, models), None),
    }
    return [{"test": name, "statistic": statistic, "p_value": p} for name, (statistic, p) in tests.items()]


def _rank_error(periods: int, models: int) -> float:
    return float(np.sqrt(models * (models + 1) / (6 * periods)))


def critical_difference(periods: int, models: int, alpha: float = 0.05) -> float:
    """
    >>> round(critical_difference(periods=14, models=4), 2)
    1.25
    """
    return float(studentized_range.isf(alpha, models, np.inf) / np.sqrt(2) * _rank_error(periods, models))


def rank_difference_tests(difference: float, periods: int, models: int) -> dict[str, float]:
    """For one pair's difference in mean rank: z, its own p-value, and Nemenyi's, which
    allows for all pairs.
    """
    z = abs(difference) / _rank_error(periods, models)
    nemenyi = float(studentized_range.sf(z * np.sqrt(2), models, np.inf))
    return {"rank_z": z, "p_rank": 2 * float(ndtr(-z)), "p_nemenyi": nemenyi}
