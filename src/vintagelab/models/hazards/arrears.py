"""Carries arrears forward without simulating them.

For each depth of arrears and each number of months since, the history shows how an exit's log-odds differed
from the model's: a line, fitted in each such cell. A forecast looks up the arrears at the as-of month.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

MONTHS_REMEMBERED = 24
_SPAN_OF_MONTH = np.array([*range(12), *[12] * 6, *[13] * 6])
_SPANS = _SPAN_OF_MONTH[-1] + 1
_GRID = np.linspace(-16, 4, 201)
_LEVEL_PRECISION = 1 / 5**2
_SLOPE_PRECISION = 1 / 0.5**2
_NEWTON_STEPS = 30


@dataclass(frozen=True)
class Arrears:
    """Rows are months in arrears, and the last, which changes nothing, is for unknown arrears."""

    shift: np.ndarray
    slope: np.ndarray

    def line(self, arrears: np.ndarray, months_since: int) -> tuple[np.ndarray, np.ndarray]:
        """Each loan's shift and slope."""
        if months_since > MONTHS_REMEMBERED:
            return np.zeros(len(arrears)), np.ones(len(arrears))
        rows = np.minimum(arrears, len(self.shift) - 2)
        span = _SPAN_OF_MONTH[months_since - 1]
        return self.shift[rows, span], self.slope[rows, span]


def learn_arrears(arrears: np.ndarray, log_odds: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Arrears:
    """`arrears` has a column for each month before the row's own, and is negative where unknown."""
    depths = max(int(arrears.max()), 0) + 1
    shape = (depths, _SPANS, len(_GRID))
    rows = np.zeros(shape)
    events = np.zeros(shape)
    place = np.rint(np.interp(log_odds, _GRID, np.arange(len(_GRID)))).astype(int)
    for column, span in zip(arrears.T, _SPAN_OF_MONTH, strict=True):
        known = column >= 0
        cells = column[known].astype(int) * len(_GRID) + place[known]
        for tally, weights in ((rows, weight), (events, weight * y)):
            tally[:, span] += np.bincount(cells, weights[known], depths * len(_GRID)).reshape(depths, -1)
    shift, slope = _fit_lines(rows, events)
    return Arrears(np.vstack([shift, np.zeros(_SPANS)]), np.vstack([slope, np.ones(_SPANS)]))


def _fit_lines(rows: np.ndarray, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A logistic regression on the model's log-odds in every cell, drawn towards changing nothing."""
    centre = (rows @ _GRID) / np.maximum(rows.sum(axis=-1), 1e-12)
    design = np.stack(np.broadcast_arrays(1.0, _GRID - centre[..., None]), axis=-1)
    precision = np.diag([_LEVEL_PRECISION, _SLOPE_PRECISION])
    change = np.zeros((*centre.shape, 2))
    for _ in range(_NEWTON_STEPS):
        chance = expit(_GRID + (design @ change[..., None])[..., 0])
        score = ((events - rows * chance)[..., None] * design).sum(axis=-2) - change @ precision
        curvature = design.swapaxes(-1, -2) @ ((rows * chance * (1 - chance))[..., None] * design) + precision
        step = np.linalg.solve(curvature, score[..., None])[..., 0]
        change += step / np.maximum(np.abs(step).max(axis=-1, keepdims=True), 1)
    return change[..., 0] - change[..., 1] * centre, 1 + change[..., 1]
