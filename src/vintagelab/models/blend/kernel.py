"""Kernel ridge regression: a loan scores like the training loans that it resembles."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from vintagelab.models.blend.members import Lesson, Scorer, soft_log_odds

_RATIO = 5
_FEWEST_ROWS = 500
_BLOCK = 128
_MARGIN = 0.04
_LEAST_VARIANCE = 2e-3
_BLUR = 1e-4
"""Added to squared distances, since the root of a rounding error near 0 is not small."""


@dataclass(frozen=True)
class _Space:
    origin: np.ndarray
    scales: np.ndarray
    anchors: np.ndarray
    """Such that [point, its square, 1] times these is its squared distance to each centre."""

    @classmethod
    def around(cls, centres: np.ndarray, origin: np.ndarray, scales: np.ndarray) -> "_Space":
        points = (centres - origin) * scales
        ones = np.ones(len(points), np.float32)
        return cls(origin, scales, np.vstack([-2 * points.T, ones, np.square(points).sum(axis=1) + _BLUR]))

    def likeness(self, matrix: np.ndarray) -> np.ndarray:
        """exp(-distance) from each row to each centre."""
        points = (matrix - self.origin) * self.scales
        ones = np.ones(len(points), np.float32)
        values = np.column_stack([points, np.square(points).sum(axis=1), ones]) @ self.anchors
        np.sqrt(np.abs(values, out=values), out=values)
        return np.exp(np.negative(values, out=values), out=values)


@dataclass(frozen=True)
class _Kernel:
    space: _Space
    coefficients: np.ndarray
    mean: float

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        # A matrix product rounds by a row's place, and equal loans must tie, so each is scored once.
        as_bytes = np.ascontiguousarray(matrix).view(f"V{matrix.shape[1] * matrix.itemsize}").ravel()
        _, distinct, places = np.unique(as_bytes, return_index=True, return_inverse=True)
        blocks = np.split(matrix[distinct], np.arange(_BLOCK, len(distinct), _BLOCK))
        fitted = np.concatenate([self.space.likeness(block) @ self.coefficients for block in blocks])
        return soft_log_odds(self.mean + fitted.astype(float), _MARGIN)[places]


def fit_kernel(lesson: Lesson, noise: float, emphasis: float, most_rows: int) -> Scorer:
    """More `noise` gives a smoother fit. Two loans drawn at random lie about 1 apart."""
    centres, sample = lesson.thinned(_RATIO, _FEWEST_ROWS, most_rows)
    origin = np.average(centres, axis=0, weights=sample.evidence).astype(np.float32)
    variances = np.average((centres - origin) ** 2, axis=0, weights=sample.evidence)
    scales = np.sqrt(lesson.attention(emphasis) / (2 * variances.clip(_LEAST_VARIANCE))).astype(np.float32)
    space = _Space.around(centres, origin, scales)
    covariance = space.likeness(centres)
    np.fill_diagonal(covariance, 1 + noise / sample.evidence.clip(1e-6, 5))
    factor = cho_factor(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    mean = float(np.average(sample.y, weights=sample.evidence))
    return _Kernel(space, cho_solve(factor, (sample.y - mean).astype(np.float32), check_finite=False), mean)
