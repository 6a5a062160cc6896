"""What moved: the population stability index of each feature and score."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import ndtri

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.drift.settings import Drift
from vintagelab.analyses.scored import Scored
from vintagelab.models.encoding import MISSING, common_levels
from vintagelab.models.steps import quantile_edges
from vintagelab.models.weights import Weights
from vintagelab.stats.stability import psi, same_population_p
from vintagelab.tables import numbers, table, texts
from vintagelab.verdicts import ALPHA

_MOST_GRADES = 50
"""An existing score with no more values than this is a rating scale."""


class Bins:
    """Frozen on training rows: a number's ranges or a category's levels, then missing or unseen."""

    def __init__(self, column: pl.Series, edges: np.ndarray | None, weights: Weights = None) -> None:
        self.edges = edges
        self.levels = list(dict.fromkeys([MISSING, *dict(common_levels(column))])) if edges is None else []
        self.expected = self.counts(column, weights)

    def counts(self, column: pl.Series, weights: Weights = None) -> np.ndarray:
        if self.edges is not None:
            last = len(self.edges) + 1
            codes = np.where(
                column.is_null().to_numpy(), last, np.searchsorted(self.edges, column.to_numpy())
            )
        else:
            last = len(self.levels)
            known = column.fill_null(MISSING).cast(pl.Enum(self.levels), strict=False).to_physical()
            codes = known.cast(pl.Int32).fill_null(last).to_numpy()
        return np.bincount(codes, weights, minlength=last + 1)

    def unseen(self, column: pl.Series, weights: Weights) -> list[float]:
        """The count of each level that training never saw."""
        seen = set(self.levels)
        return [count for level, count in common_levels(column, weights) if level not in seen]


def edges_of(
    column: pl.Series, bins: int, weights: Weights = None, most_values: int = 0
) -> np.ndarray | None:
    """Quantiles of a number, unless it has so few values that each can have a bin. A category has none."""
    if not column.dtype.is_numeric():
        return None
    values = column.drop_nulls().unique().sort().to_numpy().astype(float)
    if len(values) > max(bins, most_values):
        return quantile_edges(column, bins, weights)
    if len(values) == 1:  # it gets a bin below and a bin above, so that it can still be seen to move
        return np.append(np.nextafter(values, -np.inf), values)
    return (values[:-1] + values[1:]) / 2


def _effective_size(scored: Scored) -> float:
    """Kish's, over whole loans: how many separate and unweighted loans would say as much."""
    by_loan = np.bincount(scored.groups, scored.weights)
    return float(by_loan.sum() ** 2 / (by_loan**2).sum())


class Stability:
    def __init__(self, cell: Cell) -> None:
        training = cell.training
        count = cell.study.settings(Drift).bins
        self.size = _effective_size(training)
        self.features = {}
        for name in cell.store.features:
            column = training.column(name)
            self.features[name] = Bins(column, edges_of(column, count, training.weights), training.weights)
        self.scores = {}
        for name, score in training.fold_scores.items():
            spec = cell.study.models[name]
            edges = edges_of(pl.Series(score), count, training.weights, _MOST_GRADES if spec.column else 0)
            edges = np.arange(len(spec.order) - 1) + 0.5 if spec.order else edges
            self.scores[name] = Bins(pl.Series(score), edges, training.weights)

    def measure(self, test: Scored) -> pl.DataFrame:
        """A row for each feature, and for each model's score as `score: NAME`."""
        size = _effective_size(test)
        rows = [
            {"feature": name, "model": None} | self._compare(bins, test.column(name), test, size)
            for name, bins in self.features.items()
        ]
        rows += [
            {"feature": f"score: {name}", "model": name}
            | self._compare(self.scores[name], pl.Series(score), test, size)
            for name, score in test.fold_scores.items()
            if name in self.scores
        ]
        return table(rows, texts("model") | numbers("unseen_share p_same"))

    def _compare(self, bins: Bins, column: pl.Series, test: Scored, size: float) -> dict[str, Any]:
        counts = bins.counts(column, test.weights)
        value = psi(bins.expected, counts)
        # The root of PSI is a distance, with about this standard error whatever its size.
        error = np.sqrt(1 / size + 1 / self.size)
        # Lumped together, the new levels of a category with many rare ones would always look like a move.
        after = (
            np.concatenate([counts[:-1], [0], bins.unseen(column, test.weights)]) if bins.levels else counts
        )
        before = np.pad(bins.expected, (0, len(after) - len(counts))) * self.size / bins.expected.sum()
        return {
            "psi": value,
            "psi_high": (np.sqrt(value) + ndtri(1 - ALPHA / 2) * error) ** 2,
            "p_same": same_population_p(before, after * size / after.sum(), is_ordered=not bins.levels),
            "unseen_share": counts[-1] / counts.sum() if bins.levels else None,
            "loans": round(test.rows["weight"].sum()),
            "labelled": round(test.rows["weight"].filter(test.rows["outcome"].is_not_null()).sum()),
        }
