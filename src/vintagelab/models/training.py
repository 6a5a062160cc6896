"""The rows that a model learns from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagelab.designs.sampling import stratified_folds
from vintagelab.models.weights import Weights, of_rows, tidied


@dataclass
class Training:
    x: pl.DataFrame
    y: np.ndarray
    groups: np.ndarray
    """Rows that share a number are one loan's, and no fold parts them."""
    weights: Weights = None
    """How many loans each row stands for. It becomes None when all are 1."""

    def __post_init__(self) -> None:
        self.weights = tidied(self.weights)

    @property
    def rate(self) -> float:
        return float(np.average(self.y, weights=self.weights))

    def where(self, mask: np.ndarray) -> "Training":
        return Training(self.x.filter(mask), self.y[mask], self.groups[mask], of_rows(self.weights, mask))

    def folds(self, count: int, seed: int) -> Iterator[tuple["Training", np.ndarray]]:
        """Each fold's training rows, and the mask of the rows that it holds out."""
        fold_of = stratified_folds(self.y, self.groups, count, seed)
        return ((self.where(fold_of != fold), fold_of == fold) for fold in np.unique(fold_of))
