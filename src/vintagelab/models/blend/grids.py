"""Puts a feature's values on a short row of slots, so that any function of the feature is a small table."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagelab.models.blend.sample import Sample
from vintagelab.models.encoding import MISSING, common_levels

_QUANTILES = np.linspace(0.005, 0.995, 34) + 1e-7
"""A hair off round shares, so that rounding in the weights never decides between two values."""
_EVENTS_IN_A_TAIL = 5
_HUGE = 1e100
_MOST_LEVELS = 150
_FEWEST_LOANS_IN_A_LEVEL = 1.5


@dataclass(frozen=True)
class NumberGrid:
    """A slot for each knot, and a last one for a missing value. Beyond the knots, values stay at the ends."""

    name: str
    knots: np.ndarray
    ranks: np.ndarray
    """The share of loans below each knot, with half of those at it."""

    @classmethod
    def learn(cls, column: pl.Series, sample: Sample) -> "NumberGrid":
        values = numbers_of(column)
        known = np.flatnonzero(~np.isnan(values))
        if not len(known):
            return cls(column.name, np.zeros(1), np.full(1, 0.5))
        known = known[np.argsort(values[known])]
        values = values[known]
        weights = sample.evidence[known]
        knots = sorted_quantiles(values, weights, _QUANTILES)
        # Events can crowd into a tail that holds few loans, as they do in arrears.
        event_weights = weights * (sample.y[known] == sample.class_sizes.argmin())
        if event_weights.sum() > 2 * _EVENTS_IN_A_TAIL:
            tail = max(0.02, _EVENTS_IN_A_TAIL / event_weights.sum())
            of_events = sorted_quantiles(values, event_weights, np.linspace(tail, 1 - tail, 12) - 1e-7)
            knots = np.append(knots, of_events[(of_events < knots[1]) | (of_events > knots[-2])])
        knots = np.unique(knots)
        reached = np.append(0, np.cumsum(weights)) / weights.sum()
        below = reached[values.searchsorted(knots, "left")]
        up_to = reached[values.searchsorted(knots, "right")]
        return cls(column.name, knots, (below + up_to) / 2)

    @property
    def size(self) -> int:
        return len(self.knots) + 1

    @property
    def spans(self) -> np.ndarray:
        """The knots, moved to run from 0 to 1."""
        return (self.knots - self.knots[0]) / (np.ptp(self.knots) or 1)

    def locate(self, column: pl.Series) -> np.ndarray:
        """Each row's place: 2.25 is a quarter of the way from the third knot to the fourth."""
        values = numbers_of(column)
        places = np.interp(values, self.knots, np.arange(len(self.knots)))
        places[np.isnan(values)] = len(self.knots)
        return places


@dataclass(frozen=True)
class LevelGrid:
    """A slot for each common level, one for all the rare levels, and a last one for any level not seen."""

    name: str
    levels: list[str]
    """In alphabetical order."""
    rare: list[str]

    @classmethod
    def learn(cls, column: pl.Series, sample: Sample) -> "LevelGrid":
        counts = common_levels(column.cast(pl.String), sample.evidence)
        common = [level for level, count in counts[:_MOST_LEVELS] if count >= _FEWEST_LOANS_IN_A_LEVEL]
        rare = [level for level, _ in counts[len(common) :]]
        return cls(column.name, sorted(common, key=lambda level: (level.lower(), level)), rare)

    @property
    def size(self) -> int:
        return len(self.levels) + 2

    def locate(self, column: pl.Series) -> np.ndarray:
        known = pl.Enum(self.levels + self.rare)
        codes = column.cast(pl.String).fill_null(MISSING).cast(known, strict=False).to_physical()
        return codes.cast(pl.Int32).clip(upper_bound=len(self.levels)).fill_null(self.size - 1).to_numpy()

    def ranks(self, shares: np.ndarray) -> np.ndarray:
        """Each slot's rank in alphabetical order, which is the order of risk for most grades and bands."""
        is_ordered = np.array([level != MISSING for level in self.levels] + [False, False])
        ordered = shares * is_ordered
        return np.where(is_ordered, (np.cumsum(ordered) - ordered / 2) / (ordered.sum() or 1), 0.5)


Grid = NumberGrid | LevelGrid


@dataclass(frozen=True)
class Feature:
    """A grid with its training rows."""

    grid: Grid
    places: np.ndarray
    shares: np.ndarray
    """The share of the evidence in each slot."""

    @classmethod
    def learn(cls, column: pl.Series, sample: Sample) -> "Feature":
        grid = (NumberGrid if column.dtype.is_numeric() else LevelGrid).learn(column, sample)
        places = grid.locate(column)
        return cls(grid, places, slot_shares(grid, places, sample.evidence))


def slot_shares(grid: Grid, places: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A row between two slots is shared between them."""
    lower = places.astype(np.int64)
    passed_on = weights * (places - lower)
    totals = np.bincount(lower, weights - passed_on, grid.size)
    totals[1:] += np.bincount(lower, passed_on, grid.size)[:-1]
    return totals / totals.sum()


def look_up(table: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The table's row at each place, on a straight line between slots."""
    if places.dtype.kind == "i":
        return table.take(places, axis=0)
    lower = places.astype(np.int64)
    fraction = (places - lower).astype(table.dtype)
    rises = np.diff(table, axis=0, append=table[-1:])
    return table.take(lower, axis=0) + (rises.take(lower, axis=0).T * fraction).T


def numbers_of(column: pl.Series) -> np.ndarray:
    return column.cast(pl.Float64).to_numpy().clip(-_HUGE, _HUGE)


def sorted_quantiles(values: np.ndarray, weights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Quantiles of values that are in order already."""
    reached = np.cumsum(weights)
    return values[reached.searchsorted(shares * reached[-1])]
