"""Training rows, weighted by the evidence that they hold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from vintagelab.models.weights import Weights, or_ones


@dataclass(frozen=True)
class Sample:
    y: np.ndarray
    loans: np.ndarray
    """Numbered from 0. Rows that share a number are one loan's."""
    weights: np.ndarray
    """How many of the population each row stands for."""

    @classmethod
    def of(cls, y: np.ndarray, groups: np.ndarray | None, weights: Weights) -> "Sample":
        loans = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
        return cls(np.asarray(y, np.int64), loans, or_ones(weights, len(y)).astype(float))

    @cached_property
    def class_sizes(self) -> np.ndarray:
        """Kish's effective number of loans without the event, and with it."""
        by_loan = (np.bincount(self.loans, self.weights * (self.y == label)) for label in (0, 1))
        return np.array([totals.sum() ** 2 / (totals @ totals) for totals in by_loan])

    @property
    def events(self) -> float:
        """The size of the rarer class, which is what limits a model's capacity."""
        return float(self.class_sizes.min())

    @property
    def log_odds(self) -> float:
        """Of the event, by the evidence."""
        return float(np.log(self.class_sizes[1] / self.class_sizes[0]))

    @cached_property
    def evidence(self) -> np.ndarray:
        """The weights, scaled so that each class adds up to its size.

        A loan that is seen twelve times, or stands for ten, is still one loan. In a logistic model, scaling
        a class moves only the intercept.
        """
        return self.weights * (self.class_sizes / np.bincount(self.y, self.weights))[self.y]

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample.of(self.y[rows], self.loans[rows], self.weights[rows])

    def thinned(
        self, ratio: float, fewest: float, most: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, "Sample"]:
        """About `most` rows at most, drawn by weight, and the sample that they make.

        The commoner class keeps `ratio` rows for each of the rarer one's, and `fewest` at any rate.
        """
        classes = [np.flatnonzero((self.y == label) & (self.weights > 0)) for label in (0, 1)]
        rarer = min(*map(len, classes), most // 2)
        limit = min(max(fewest, ratio * rarer), most - rarer)
        chances = np.zeros(len(self.y))
        for members in classes:
            chances[members] = _chances(self.weights[members], limit)
        rows = np.flatnonzero(rng.random(len(self.y)) < chances)
        y = self.y[rows]
        weights = self.weights[rows] / chances[rows]
        weights *= (np.bincount(self.y, self.weights) / np.bincount(y, weights))[y]
        return rows, Sample.of(y, self.loans[rows], weights)


def _chances(weights: np.ndarray, limit: float) -> np.ndarray:
    """In proportion to the weights, but none above 1, and `limit` in all."""
    if len(weights) <= limit:
        return np.ones(len(weights))
    logs = np.log(weights)

    def capped(shift: float) -> np.ndarray:
        return np.exp(np.minimum(logs + shift, 0))

    return capped(brentq(lambda shift: capped(shift).sum() - limit, -logs.max() - 40, -logs.min(), xtol=1e-3))
