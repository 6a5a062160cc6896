"""Turns features into a matrix: numbers filled and standardised, categories one-hot."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from vintagelab.models.weights import Weights, mean_and_spread, median, of_rows, or_ones

MAX_LEVELS_ENCODED = 200
MIN_LEVEL_ROWS = 5
MIN_MISSING_SHARE = 0.005
MISSING, RARE = "(missing)", "(rare levels)"


class Term(NamedTuple):
    """One column of the matrix. A number has no level, and is `(value - centre) / scale`."""

    feature: str
    level: str | None = None
    centre: float = 0.0
    scale: float = 1.0

    @property
    def name(self) -> str:
        return self.feature if self.level is None else f"{self.feature} = {self.level}"


@dataclass(frozen=True)
class Encoder:
    terms: list[Term]
    """The numbers first, then the indicators."""
    medians: dict[str, float]
    columns: dict[str, dict[str, int]]
    """For each category, the column of each level. A level that is not there, seen or not, has none."""

    @classmethod
    def learn(cls, x: pl.DataFrame, drop_reference: bool, weights: Weights = None) -> "Encoder":
        terms, medians, columns = [], {}, {}
        for column in x:
            if column.dtype.is_numeric() and len(known := column.drop_nulls().to_numpy()):
                middle = median(known, of_rows(weights, column.is_not_null().to_numpy()))
                filled = column.fill_null(middle).to_numpy()
                if filled.min() < filled.max():
                    medians[column.name] = middle
                    terms.append(Term(column.name, None, *mean_and_spread(filled, weights)))
        counts = or_ones(weights, len(x))
        fewest_gaps = max(MIN_LEVEL_ROWS, MIN_MISSING_SHARE * counts.sum())
        for column in x:
            if column.dtype.is_numeric():
                is_partly_missing = 0 < column.null_count() < len(x)
                is_telling = is_partly_missing and counts @ column.is_null().to_numpy() >= fewest_gaps
                pools = {MISSING: [MISSING]} if is_telling else {}
            else:
                pools = _pool_levels(column, drop_reference, weights)
            if pools:
                columns[column.name] = {
                    level: len(terms) + at for at, pool in enumerate(pools.values()) for level in pool
                }
                terms += [Term(column.name, name) for name in pools]
        return cls(terms, medians, columns)

    def _parts(self, x: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Values and matrix columns, a row for each feature. The column is -1 where nothing is stored."""
        count = len(self.medians)
        values = np.ones((count + len(self.columns), len(x)), np.float32)
        places = np.empty(values.shape, np.int32)
        for at, term in enumerate(self.terms[:count]):
            values[at] = (
                x[term.feature].fill_null(self.medians[term.feature]).to_numpy() - term.centre
            ) / term.scale
            places[at] = at
        for at, (name, columns) in enumerate(self.columns.items(), count):
            if x[name].dtype.is_numeric():
                places[at] = np.where(x[name].is_null(), columns[MISSING], -1)
            else:
                codes = x[name].fill_null(MISSING).cast(pl.Enum(list(columns)), strict=False).to_physical()
                places[at] = np.array([*columns.values(), -1])[codes.cast(pl.Int32).fill_null(-1).to_numpy()]
        return values, places

    def dense(self, x: pl.DataFrame) -> np.ndarray:
        values, places = self._parts(x)
        count = len(self.medians)
        matrix = np.zeros((len(x), len(self.terms)), np.float32)
        matrix[:, :count] = values[:count].T
        for columns in places[count:]:
            rows = np.flatnonzero(columns >= 0)
            matrix[rows, columns[rows]] = 1
        return matrix

    def sparse(self, x: pl.DataFrame) -> csr_matrix:
        """Numbers are stored even when zero, since XGBoost reads an absent entry as missing."""
        values, places = (part.T.copy() for part in self._parts(x))
        stored = places >= 0
        starts = np.concatenate([[0], stored.sum(axis=1).cumsum()])
        return csr_matrix((values[stored], places[stored], starts), shape=(len(x), len(self.terms)))

    def to_sparse(self, matrix: np.ndarray) -> csr_matrix:
        """A dense matrix in the form that `sparse` gives."""
        rows, columns = np.nonzero((matrix != 0) | (np.arange(len(self.terms)) < len(self.medians)))
        return csr_matrix((matrix[rows, columns], (rows, columns)), shape=matrix.shape)


def common_levels(column: pl.Series, weights: Weights = None) -> list[tuple[str, float]]:
    """Levels and counts, commonest first. Ties do not depend on row order or letter case."""
    levels = column.fill_null(MISSING).rename("level")
    if weights is None:
        counts = levels.value_counts()
    else:
        counts = levels.to_frame().with_columns(count=weights).group_by("level").sum()
    return counts.sort("count", pl.col("level").str.to_lowercase(), descending=[True, False]).rows()


def _pool_levels(column: pl.Series, drop_reference: bool, weights: Weights) -> dict[str, list[str]]:
    counts = common_levels(column, weights)
    pools = {level: [level] for level, count in counts[:MAX_LEVELS_ENCODED] if count >= MIN_LEVEL_ROWS}
    rare = counts[len(pools) :]
    if pools and sum(count for _, count in rare) >= MIN_LEVEL_ROWS:
        pools[RARE] = [level for level, _ in rare]
    return dict(list(pools.items())[1:]) if drop_reference or len(pools) <= 2 else pools
