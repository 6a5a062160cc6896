"""The flexible terms: broken lines in age, in the share of the term, and in the months of fixed rate left.

Each is flat beyond what the fit saw.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from vintagelab.models.hazards.motion import AGE, SHARE

_CANDIDATES = {
    AGE: (1, 2, 3, 6, 9, 12, 18, 24, 30, 36, 48, 60, 84, 120, 180, 240, 300),
    SHARE: (0.25, 0.5, 0.7, 0.8, 0.9, 0.95),
}
_FIX_CANDIDATES = (-24, -12, -6, -3, -2, -1, 0, 1, 2, 3, 6, 12, 24)
_EVENTS_IN_A_PIECE = 20
_RISE = 1.0
_RISE_AT_FIX_END = 4.0
"""Before any data, the standard deviation of the rise in log-odds over one piece."""


@dataclass(frozen=True)
class Ramps:
    knots: dict[str, np.ndarray]
    ranges: dict[str, tuple[float, float]]

    @property
    def rises(self) -> dict[str, float]:
        """Each ramp's name, and its prior standard deviation."""
        return {
            _name(feature, low, high): _RISE if feature in _CANDIDATES else _RISE_AT_FIX_END
            for feature, knots in self.knots.items()
            for low, high in pairwise(knots)
        }

    def expanded(self, x: pl.DataFrame) -> pl.DataFrame:
        """With a ramp from 0 to 1 for each piece, in place of the features themselves."""
        ramps = [
            pl.Series(_name(feature, low, high), ((values - low) / (high - low)).clip(0, 1), nan_to_null=True)
            for feature, knots in self.knots.items()
            for values in [x[feature].to_numpy()]
            for low, high in pairwise(knots)
        ]
        return pl.DataFrame([*(column for column in x if column.name not in self.knots), *ramps])

    def clipped(self, x: pl.DataFrame) -> pl.DataFrame:
        return x.with_columns(x[feature].clip(*limits) for feature, limits in self.ranges.items())


def _name(feature: str, low: float, high: float) -> str:
    return f"{feature}, {low:.4g} to {high:.4g}"


def learn_ramps(x: pl.DataFrame, y: np.ndarray, weight: np.ndarray, fix: str | None) -> Ramps:
    candidates = _CANDIDATES | ({fix: _FIX_CANDIDATES} if fix else {})
    knots = {}
    ranges = {}
    for feature, places in candidates.items():
        values = x[feature].to_numpy()
        known = ~np.isnan(values)
        knots[feature] = (
            _knots(values[known], y[known], weight[known], places) if known.any() else np.zeros(1)
        )
        if known.any():
            ranges[feature] = (float(values[known].min()), float(values[known].max()))
    return Ramps(knots, ranges)


def _knots(
    values: np.ndarray, y: np.ndarray, weight: np.ndarray, candidates: tuple[float, ...]
) -> np.ndarray:
    """Every piece holds enough events, or enough months for their absence to tell."""
    levels, level_of = np.unique(values, return_inverse=True)
    seen = np.bincount(level_of, y).cumsum()
    due = np.bincount(level_of, weight).cumsum() * y.sum() / weight.sum()

    def evidence(low: float, high: float) -> float:
        first, last = np.searchsorted(levels, [low, high], "right") - 1
        return max(seen[last] - seen[first], due[last] - due[first])

    remaining = np.maximum(seen[-1] - np.append(0, seen[:-1]), due[-1] - np.append(0, due[:-1]))
    top = levels[max(np.sum(remaining >= _EVENTS_IN_A_PIECE) - 1, 0)]
    knots = [levels[0]]
    for place in (*(place for place in candidates if place < top), top):
        if place > knots[-1] and evidence(knots[-1], place) >= _EVENTS_IN_A_PIECE:
            knots.append(place)
    return np.array(knots, float)
