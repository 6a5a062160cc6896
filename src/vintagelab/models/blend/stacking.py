"""Weighs the members by their held-out scores, shrunk towards weights that suit most tables."""

import numpy as np

from vintagelab.models.blend.posterior import FLAT, Prior, Regression
from vintagelab.models.blend.sample import Sample

_DOUBT = 0.12
"""The prior's standard deviation of a member's share."""
_ROUNDS = 3
_SLOPE_DOUBT = 0.2
_LEAST_SLOPE = 0.5
"""Of the expected slope. Held-out scores that look worse than that are unlucky, or all signal is faint."""
_LEAST_SHARE = 0.03
"""A member with less is not worth scoring."""


def stack(held_out: np.ndarray, usual: np.ndarray, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Each member's share, and the coefficient of its score in the blend's log-odds.

    `held_out` has a column for each member. The first is the additive model's, whose spread is about right
    already, and steadies the calibration where events are few.
    """
    centred = held_out - np.average(held_out, axis=0, weights=sample.evidence)
    spreads = np.sqrt(np.average(centred**2, axis=0, weights=sample.evidence)) + 1e-6
    scores = centred / spreads

    centre = usual * _slope(scores @ usual, spreads[0], sample)
    weights = _fit(scores, centre, _DOUBT * centre.sum(), sample)

    shares = weights / weights.sum() if weights.sum() > _LEAST_SLOPE * centre.sum() else usual
    shares = np.where(shares < _LEAST_SHARE, 0, shares)
    shares /= shares.sum()
    return shares, shares * _slope(scores @ shares, spreads[0], sample) / spreads


def _slope(score: np.ndarray, expected: float, sample: Sample) -> float:
    return max(_LEAST_SLOPE * expected, _fit(score[:, None], np.array([expected]), _SLOPE_DOUBT, sample)[0])


def _fit(scores: np.ndarray, means: np.ndarray, doubt: float, sample: Sample) -> np.ndarray:
    """The coefficients, none negative, of a logistic regression with a free intercept."""
    count = len(means)
    design = np.column_stack([scores, np.ones(len(scores))])
    regression = Regression(design, sample.y, sample.evidence, np.eye(count, count + 1))
    coefficients = np.append(means, sample.log_odds)
    for _ in range(_ROUNDS):
        # The further the rows pull from the prior, the looser it gets, so an unusual table is not held back.
        variance = doubt**2 + np.sum((coefficients[:-1] - means) ** 2)
        prior = Prior(np.append(means, 0), np.append(np.full(count, variance), FLAT))
        coefficients = regression.solve(coefficients, prior).coefficients
    return coefficients[:-1].clip(0)
