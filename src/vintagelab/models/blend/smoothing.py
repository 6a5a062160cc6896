"""Fits every feature's curve at once, and learns from the rows how far to shrink each shape."""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import block_diag

from vintagelab.models.blend.grids import Feature, look_up
from vintagelab.models.blend.posterior import FLAT, Estimate, Prior, Regression
from vintagelab.models.blend.sample import Sample
from vintagelab.models.blend.shapes import Shape, shapes_of

_UPDATES = 5
"""Stopping short of the most likely variances is itself a shrinkage, and ranks small samples better."""
_FAMILY_FIRMNESS = 5
_EVENTS_FOR_A_BEND = 200
_FEWEST_BENDS = 6
_MOST_BENDS = 12


class Smoother:
    """Builds the design once, so that it can be fitted on all the rows or on a fold."""

    def __init__(self, features: list[Feature], events: float, directions: Mapping[str, int]) -> None:
        """`directions` holds 1 for each number whose curve may only rise, and -1 where it may only fall."""
        bends = int(np.clip(round(events / _EVENTS_FOR_A_BEND, 6), _FEWEST_BENDS, _MOST_BENDS))
        self.tables = []
        shapes = []
        columns = []
        rises = []
        for feature in features:
            own = shapes_of(feature, bends)
            table = np.hstack([np.empty((feature.grid.size, 0)), *(shape.table for shape in own)])
            direction = directions.get(feature.grid.name)
            self.tables.append(table)
            shapes += own
            columns.append(look_up(table.astype(np.float32), feature.places))
            rises.append(direction * np.diff(table[:-1], axis=0) if direction else table[:0])
        # The intercept comes last.
        self.design = np.hstack([*columns, np.ones((len(columns[0]), 1), np.float32)])
        self.constraints = block_diag(*rises, np.empty((0, 1)))
        self.hierarchy = _Hierarchy(shapes, len(features))

    def fit(self, sample: Sample, rows: np.ndarray | slice = slice(None)) -> list[np.ndarray]:
        """For each feature, the log-odds that each of its slots adds. `sample` describes just these rows."""
        regression = Regression(self.design[rows], sample.y, sample.evidence, self.constraints)
        prior = self.hierarchy.prior(self.hierarchy.expected)
        estimate = regression.step(np.append(prior.means[:-1], sample.log_odds), prior)
        for _ in range(_UPDATES):
            estimate = regression.step(estimate.coefficients, prior)
            prior = self.hierarchy.updated(prior, estimate)
        coefficients = regression.solve(estimate.coefficients, prior).coefficients
        parts = np.split(coefficients, np.cumsum([table.shape[1] for table in self.tables]))[:-1]
        return [table @ part for table, part in zip(self.tables, parts, strict=True)]


class _Hierarchy:
    """A shape's coefficients share a variance, and a family's variances share a level."""

    def __init__(self, shapes: list[Shape], feature_count: int) -> None:
        widths = np.array([shape.table.shape[1] for shape in shapes], int)
        self.owners = np.repeat(np.arange(len(shapes)), widths)
        self.families = np.unique([shape.family.name for shape in shapes], return_inverse=True)[1]
        self.firmness = np.array([shape.family.firmness for shape in shapes])
        self.expected = np.array([shape.family.variance for shape in shapes]) / feature_count

    def prior(self, variances: np.ndarray) -> Prior:
        return Prior(np.zeros(len(self.owners) + 1), np.append(variances[self.owners], FLAT))

    def updated(self, prior: Prior, estimate: Estimate) -> Prior:
        """MacKay's step: a variance is the sum of squares over the number of well-determined coefficients."""
        determined = np.bincount(self.owners, (1 - estimate.variances / prior.variances)[:-1].clip(0))
        squares = np.bincount(self.owners, estimate.coefficients[:-1] ** 2)
        pull = self.firmness / (determined + self.firmness)
        found = np.bincount(self.families, pull * squares / self.expected) + _FAMILY_FIRMNESS
        foreseen = np.bincount(self.families, pull * determined) + _FAMILY_FIRMNESS
        level = self.expected * (found / foreseen)[self.families]
        return self.prior((squares + self.firmness * level) / (determined + self.firmness))
