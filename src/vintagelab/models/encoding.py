"""Turns features into a matrix: numbers filled and standardised, categories one-hot."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from vintagelab.models.weights import Weights, mean_and_spread, median, of_rows, or_ones

MAX_LEVELS_ENCODED = 200
MIN_LEVEL_ROWS = 5
MIN_MISSING_SHARE = 0.005
MISSING = "(missing)"
RARE = "(rare levels)"


class Term(NamedTuple):
    """One column of the matrix. A number has no level, and is `(value - centre) / scale`."""

    feature: str
    level: str | None = None
    centre: float = 0.0
    scale: float = 1.0

    @property
    def name(self) -> str:
        return self.feature if self.level is None else f"{self.feature} = {self.level}"


class Lookup:
    """A value for each level of a category, and one for any other."""

    def __init__(self, values: Mapping[str, Any], otherwise: Any) -> None:
        self.levels = list(values)
        self.values = np.array([*values.values(), otherwise])
        self.when_missing = values.get(MISSING, otherwise)

    def __call__(self, column: pl.Series) -> np.ndarray:
        # polars numbers the categories that are in use in a process, so both are held while their codes are.
        categories = column.rename("level").cast(pl.Categorical)  # some names would pass for patterns
        levels = pl.Series(self.levels, dtype=pl.Categorical)
        known = levels.to_physical().to_numpy()
        by_code = np.full(int(known.max(initial=0)) + 2, self.values[-1])
        by_code[known] = self.values[:-1]
        codes = categories.to_physical().to_numpy()
        if not column.has_nulls():
            return by_code.take(codes, mode="clip")
        is_missing = np.isnan(codes)
        found = by_code.take(np.where(is_missing, 0, codes).astype(np.intp), mode="clip")
        return np.where(is_missing, self.when_missing, found)


@dataclass(frozen=True)
class Encoder:
    terms: list[Term]
    """The numbers first, then the indicators."""
    medians: dict[str, float]
    columns: dict[str, dict[str, int]]
    """For each category, the column of each level. A level that is not there, seen or not, has none."""

    @classmethod
    def learn(cls, x: pl.DataFrame, drop_reference: bool, weights: Weights = None) -> "Encoder":
        terms = []
        medians = {}
        for column in x:
            if column.dtype.is_numeric() and column.null_count() < len(x):
                values = column.to_numpy()
                is_known = ~np.isnan(values)
                middle = median(values[is_known], of_rows(weights, is_known))
                filled = np.where(is_known, values, middle)
                if filled.min() < filled.max():
                    medians[column.name] = middle
                    terms.append(Term(column.name, None, *mean_and_spread(filled, weights)))
        columns = {}
        for column in x:
            if pools := _pool_levels(column, drop_reference, weights):
                places = enumerate(pools.values(), len(terms))
                columns[column.name] = {level: place for place, pool in places for level in pool}
                terms += [Term(column.name, name) for name in pools]
        return cls(terms, medians, columns)

    @cached_property
    def _lookups(self) -> dict[str, Lookup]:
        return {name: Lookup(places, -1) for name, places in self.columns.items()}

    def _parts(self, x: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Values and matrix columns, a row for each feature. The column is -1 where nothing is stored."""
        count = len(self.medians)
        values = np.ones((count + len(self.columns), len(x)), np.float32)
        places = np.empty(values.shape, np.int32)
        for at, term in enumerate(self.terms[:count]):
            column = x.get_column(term.feature)
            numbers = column.to_numpy()
            if column.null_count():
                numbers = np.where(np.isnan(numbers), self.medians[term.feature], numbers)
            values[at] = (numbers - term.centre) / term.scale
            places[at] = at
        for at, (name, lookup) in enumerate(self._lookups.items(), count):
            column = x.get_column(name)
            if column.dtype.is_numeric():
                places[at] = np.where(np.isnan(column.to_numpy()), lookup.when_missing, -1)
            else:
                places[at] = lookup(column)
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
        values, places = self._parts(x)
        starts = np.append(0, (places >= 0).sum(axis=0).cumsum())
        places = places.T.ravel()
        stored = np.flatnonzero(places >= 0)
        entries = (values.T.ravel().take(stored), places.take(stored), starts)
        return csr_matrix(entries, shape=(len(x), len(self.terms)))

    def to_sparse(self, matrix: np.ndarray) -> csr_matrix:
        """A dense matrix in the form that `sparse` gives."""
        rows, columns = np.nonzero((matrix != 0) | (np.arange(len(self.terms)) < len(self.medians)))
        return csr_matrix((matrix[rows, columns], (rows, columns)), shape=matrix.shape)


def common_levels(column: pl.Series, weights: Weights = None) -> list[tuple[str, float]]:
    """Levels and counts, commonest first. Ties do not depend on row order or letter case."""
    levels = column.rename("level")
    if levels.null_count():
        levels = levels.fill_null(MISSING)
    if weights is None:
        counts = levels.value_counts()
    else:
        counts = pl.DataFrame([levels, pl.Series("count", weights)]).group_by("level").sum()
    return sorted(counts.rows(), key=lambda row: (-row[1], row[0].lower(), row[0]))


def _pool_levels(column: pl.Series, drop_reference: bool, weights: Weights) -> dict[str, list[str]]:
    """The levels behind each of a feature's indicators. A number has one at most, for being missing."""
    if column.dtype.is_numeric():
        if not 0 < column.null_count() < len(column):
            return {}
        sizes = or_ones(weights, len(column))
        gaps = sizes[np.isnan(column.to_numpy())].sum()
        return {MISSING: [MISSING]} if gaps >= max(MIN_LEVEL_ROWS, MIN_MISSING_SHARE * sizes.sum()) else {}
    counts = common_levels(column, weights)
    pools = {level: [level] for level, count in counts[:MAX_LEVELS_ENCODED] if count >= MIN_LEVEL_ROWS}
    rare = counts[len(pools) :]
    if pools and sum(count for _, count in rare) >= MIN_LEVEL_ROWS:
        pools[RARE] = [level for level, _ in rare]
    return dict(list(pools.items())[1:]) if drop_reference or len(pools) <= 2 else pools
