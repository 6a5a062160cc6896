"""The kind `additive`: a logistic regression on one smooth curve for each feature."""

from collections.abc import Mapping
from typing import Self

import numpy as np
import polars as pl

from vintagelab.models.blend.curves import curve_rows
from vintagelab.models.blend.grids import Feature, look_up
from vintagelab.models.blend.sample import Sample
from vintagelab.models.blend.smoothing import Smoother
from vintagelab.models.classifier import LogOddsClassifier
from vintagelab.models.description import Rows
from vintagelab.models.preparation import Prepared
from vintagelab.models.rescaling import match_level
from vintagelab.models.weights import Weights

_MOST_ROWS = 150_000
_MOST_VALUES = 5_000_000


class Additive(LogOddsClassifier):
    """`monotone_constraints` gives 1 for each number that risk may only rise with, and -1 for a fall."""

    def __init__(
        self, monotone_constraints: Mapping[str, int] | None = None, random_state: int | None = None
    ) -> None:
        self.monotone_constraints = monotone_constraints
        self.random_state = random_state

    def fit(
        self, x: pl.DataFrame, y: np.ndarray, sample_weight: Weights = None, groups: np.ndarray | None = None
    ) -> Self:
        directions = self.monotone_constraints or {}
        if not isinstance(directions, Mapping):
            raise ValueError("give monotone_constraints by name, as in { ltv = 1, credit_score = -1 }")
        most = row_limit(x, _MOST_ROWS)
        rng = np.random.default_rng(self.random_state)
        rows, sample = Sample.of(y, groups, sample_weight).thinned(1, most, most, rng)
        features = [Feature.learn(column, sample) for column in x[rows]]
        self.grids_ = [feature.grid for feature in features]
        self.effects_ = Smoother(features, sample.events, directions).fit(sample)
        total = add_up(self.effects_, [feature.places for feature in features])
        self.intercept_ = match_level(1.0, total, sample.y, sample.weights).shift
        return self

    def decision_function(self, x: pl.DataFrame) -> np.ndarray:
        return self.intercept_ + add_up(self.effects_, [grid.locate(x[grid.name]) for grid in self.grids_])

    def describe(self, prepared: Prepared) -> dict[str, Rows]:
        sample = Sample.of(prepared.y, prepared.groups, prepared.weights)
        curves: Rows = []
        for grid, effect in zip(self.grids_, self.effects_, strict=True):
            curves += curve_rows(grid, effect, prepared.inputs[grid.name], sample)
        return {"feature_curves": curves}


def add_up(effects: list[np.ndarray], places: list[np.ndarray]) -> np.ndarray:
    return sum(map(look_up, effects, places), np.zeros(len(places[0])))


def row_limit(x: pl.DataFrame, most: int) -> int:
    """Fewer rows of a wide table, so that the dense design stays small."""
    return min(most, _MOST_VALUES // x.width)
