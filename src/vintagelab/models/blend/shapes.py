"""The shapes that a feature's curve is a sum of, and how large each is expected to be."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from vintagelab.models.blend.grids import Feature, LevelGrid, NumberGrid


class Family(NamedTuple):
    """Shapes of one sort, whose sizes are learned together across features."""

    name: str
    variance: float
    """Of a coefficient, before any data, summed over the features."""
    firmness: float
    """How many coefficients' worth of evidence pull one shape's variance to its family's."""


TREND = Family("trend", 0.35, 2)
BEND = Family("bend", 0.09, 2)
LEVELS = Family("levels", 0.18, 2)
ORDER = Family("order", 0.035, 1)
GAP = Family("gap", 6, 1)

_TREND_MIX = np.array([0.4, 0.4, 0.2])
_BEND_MIX = np.array([0.3, 0.3, 0.4])
"""Parts of the rank, its normal score and the value itself, in the axis that a shape is drawn along."""
_WAVE_DECAY = 1.25


class Shape(NamedTuple):
    family: Family
    table: np.ndarray
    """A row for each slot and a column for each coefficient. Each column averages 0."""


def shapes_of(feature: Feature, bends: int) -> list[Shape]:
    """Nothing for a constant feature. A number gets at most `bends` coefficients beyond its trend."""
    if isinstance(feature.grid, NumberGrid):
        return list(_of_number(feature.grid, feature.shares, bends))
    return list(_of_category(feature.grid, feature.shares))


def _of_number(grid: NumberGrid, shares: np.ndarray, bends: int) -> Iterator[Shape]:
    if 0 < shares[-1] < 1:
        yield Shape(GAP, _indicators(shares, [grid.size - 1]))
    if len(grid.knots) < 2:
        return
    known = shares[:-1] / shares[:-1].sum()
    scores = ndtri(grid.ranks.clip(1e-6, 1 - 1e-6))
    axes = _standardised(np.column_stack([grid.ranks, scores, grid.spans]), known)
    trend = _standardised(axes @ _TREND_MIX, known)
    if len(grid.knots) == 2:
        yield Shape(TREND, _with_gap(trend[:, None] * _rarity(known[0])))
        return
    yield Shape(TREND, _with_gap(trend[:, None]))
    yield Shape(BEND, _with_gap(_bends(axes, trend, known, min(bends, len(grid.knots) - 2))))


def _bends(axes: np.ndarray, trend: np.ndarray, shares: np.ndarray, count: int) -> np.ndarray:
    """Cosine waves, smaller as they get shorter, and the ways from the trend to the rank and to the value."""
    along = axes @ _BEND_MIX
    along = (along - along[0]) / np.ptp(along)
    turns = np.arange(1, count + 2)
    heights = turns**-_WAVE_DECAY
    waves = np.cos(np.pi * np.outer(along, turns)) * heights / np.sqrt(np.sum(heights[1:] ** 2) / 2)
    waves -= shares @ waves
    waves -= np.outer(trend, (shares * trend) @ waves)
    every = np.column_stack([waves, axes[:, [0, 2]] - trend[:, None]])
    directions = np.linalg.svd(every * np.sqrt(shares)[:, None], full_matrices=False).Vh
    return every @ directions[:count].T


def _of_category(grid: LevelGrid, shares: np.ndarray) -> Iterator[Shape]:
    seen = np.flatnonzero(shares)
    if len(seen) == 2:
        flag = _indicators(shares, seen[:1])
        yield Shape(TREND, _standardised(flag, shares) * _rarity(shares[seen[0]]))
    elif len(seen) > 2:
        yield Shape(LEVELS, _indicators(shares, seen))
        yield Shape(ORDER, _standardised(grid.ranks(shares)[:, None], shares))


def _indicators(shares: np.ndarray, slots: np.ndarray | list[int]) -> np.ndarray:
    """Centred, and 0 in a slot that no training row is in, which so gets the average effect."""
    return (np.eye(len(shares))[:, slots] - shares[slots]) * (shares > 0)[:, None]


def _rarity(share: float) -> float:
    """Standardising a rare flag would expect a huge effect of it, so that is half undone."""
    return (4 * share * (1 - share)) ** 0.25


def _standardised(table: np.ndarray, shares: np.ndarray) -> np.ndarray:
    centred = table - shares @ table
    return centred / np.sqrt(shares @ centred**2 + 1e-12)


def _with_gap(table: np.ndarray) -> np.ndarray:
    return np.vstack([table, np.zeros(table.shape[1])])
