"""The bounded numbers that the blend's trees and kernels see in place of the features."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vintagelab.models.blend.grids import Feature, NumberGrid, look_up

_MOST_LEVELS = 30
_FEWEST_LOANS = 4.5
_ORDER_SHARE = 0.3


@dataclass(frozen=True)
class Coordinates:
    tables: list[np.ndarray]
    """For each feature, a row for each slot and a column for each of its coordinates."""
    shares: np.ndarray
    """How much of a whole feature each coordinate is."""

    @classmethod
    def learn(cls, features: list[Feature], loans: float) -> "Coordinates":
        tables = []
        shares = []
        for feature in features:
            columns = list(_columns(feature, _FEWEST_LOANS / loans))
            table = np.array([column for column, _ in columns], np.float32)
            tables.append(table.reshape(len(columns), feature.grid.size).T.copy())
            shares += [share for _, share in columns]
        return cls(tables, np.array(shares))

    def __call__(self, places: list[np.ndarray]) -> np.ndarray:
        return np.hstack(list(map(look_up, self.tables, places)))

    def strengths(self, features: list[Feature], effects: list[np.ndarray]) -> np.ndarray:
        """For each coordinate, the spread of its feature's curve in an additive model."""
        spreads = [np.sqrt(each.shares @ effect**2) for each, effect in zip(features, effects, strict=True)]
        return np.repeat(spreads, [table.shape[1] for table in self.tables])


def _columns(feature: Feature, least_share: float) -> Iterator[tuple[np.ndarray, float]]:
    """Each coordinate's value in each slot, and its share."""
    grid = feature.grid
    shares = feature.shares
    slots = np.arange(grid.size)
    if isinstance(grid, NumberGrid):
        if len(grid.knots) > 1:
            along = (grid.ranks + grid.spans) / 2
            yield np.append(along, np.interp(0.5, grid.ranks, along)), 1.0
        if least_share <= shares[-1] <= 1 - least_share:
            yield slots == slots[-1], min(1.0, 4 * shares[-1])
        return
    commonest = np.argsort(-shares.round(9), kind="stable")[:_MOST_LEVELS]
    if np.count_nonzero(shares) == 2:
        yield slots == commonest[0], 1.0
    elif np.count_nonzero(shares) > 2:
        yield grid.ranks(shares), _ORDER_SHARE
        yield from ((slots == slot, shares[slot]) for slot in commonest if shares[slot] >= least_share)
