"""The rows that a model learns from."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagelab.designs.sampling import stratified_folds
from vintagelab.models.weights import Weights, of_rows, thinned, tidied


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

    def where(self, mask: np.ndarray) -> "Training":
        return Training(self.x.filter(mask), self.y[mask], self.groups[mask], of_rows(self.weights, mask))

    def thinned(self, per_rare_row: float, seed: int) -> "Training":
        rows, weights = thinned(self.y, self.weights, per_rare_row, seed)
        return Training(self.x[rows], self.y[rows], self.groups[rows], weights)

    def held_out(self, folds: int, seed: int) -> list[np.ndarray]:
        """For each fold, the mask of the rows that it leaves out."""
        fold_of = stratified_folds(self.y, self.groups, folds, seed)
        return [fold_of == fold for fold in np.flatnonzero(np.bincount(fold_of))]
