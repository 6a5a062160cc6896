"""One period's moves, as arrays."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagelab.analyses.migration.settings import DEFAULT


@dataclass(frozen=True)
class Matrix:
    """Rows are the grades in order. Columns are the same, then default, then everything else."""

    period: str
    loans: np.ndarray
    squares: np.ndarray
    """The sums of squared weights."""

    @classmethod
    def of(cls, moves: pl.DataFrame, grades: list[str]) -> "Matrix":
        """From one period's `from`, `to`, `loans` and `squares`."""
        places = {state: at for at, state in enumerate([*grades, DEFAULT])}
        graded = moves.filter(pl.col("from").is_in(grades))
        rows = [places[state] for state in graded["from"]]
        columns = [places.get(state, len(places)) for state in graded["to"]]
        sums = np.zeros((2, len(grades), len(grades) + 2))
        np.add.at(sums[0], (rows, columns), graded["loans"].to_numpy())
        np.add.at(sums[1], (rows, columns), graded["squares"].to_numpy())
        return cls(moves["period"][0], sums[0], sums[1])

    @property
    def between_grades(self) -> np.ndarray:
        return self.loans[:, :-2]

    @property
    def starting(self) -> np.ndarray:
        return self.loans.sum(axis=1)

    @property
    def worse(self) -> np.ndarray:
        """By grade, the moves to a riskier grade or to default."""
        return np.triu(self.loans[:, :-1], 1).sum(axis=1)

    @property
    def worse_squares(self) -> np.ndarray:
        return np.triu(self.squares[:, :-1], 1).sum(axis=1)

    @property
    def weight_of_a_move(self) -> float:
        """Of one for the worse, or where there is none, of any."""
        if self.worse.any():
            return float(self.worse_squares.sum() / self.worse.sum())
        return float(self.squares.sum() / self.loans.sum()) if self.loans.any() else 1.0

    def only(self, rows: slice) -> "Matrix":
        """With every other row emptied."""
        is_kept = np.zeros((len(self.loans), 1))
        is_kept[rows] = 1
        return Matrix(self.period, self.loans * is_kept, self.squares * is_kept)
