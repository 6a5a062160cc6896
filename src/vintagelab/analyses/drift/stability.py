"""What moved: the population stability index, and how the fitted models change between vintages."""

from itertools import pairwise

import numpy as np
import polars as pl
from scipy.special import chdtri

from vintagelab.analyses.drift.settings import Drift
from vintagelab.analyses.scored import Scored
from vintagelab.models.encoding import MISSING, common_levels
from vintagelab.models.steps import quantile_edges
from vintagelab.tables import table


def psi(expected: np.ndarray, actual: np.ndarray) -> float:
    """The sum over bins of (a - e) ln(a / e), for two arrays of counts.

    A bin that is empty on both sides is dropped. One that is empty on one side counts half a loan there.

    >>> round(psi(np.array([50, 50]), np.array([25, 75])), 4)
    0.2747
    """
    used = expected + actual > 0
    e, a = (np.maximum(counts[used], 0.5) / counts.sum() for counts in (expected, actual))
    return float(np.sum((a - e) * np.log(a / e)))


class Bins:
    """Frozen on training rows: quantiles of a number or levels of a category, one for
    missing, one for unseen.
    """

    def __init__(self, column: pl.Series, count: int) -> None:
        self.edges = quantile_edges(column, count) if column.dtype.is_numeric() else None
        if self.edges is not None and not len(self.edges) and column.count():
            # A number that never varied gets a bin of its own, with one below and one above.
            self.edges = np.array([np.nextafter(value := column.drop_nulls()[0], -np.inf), value])
        self.levels = (
            [] if column.dtype.is_numeric() else list(dict.fromkeys([MISSING, *dict(common_levels(column))]))
        )
        self.expected = self.counts(column)

    def counts(self, column: pl.Series) -> np.ndarray:
        if self.edges is not None:
            known = np.bincount(
                np.searchsorted(self.edges, column.drop_nulls().to_numpy()), minlength=len(self.edges) + 1
            )
            return np.append(known, column.null_count())
        codes = (
            column.fill_null(MISSING).cast(pl.Enum(self.levels), strict=False).to_physical().cast(pl.Int32)
        )
        return np.bincount(codes.fill_null(len(self.levels)).to_numpy(), minlength=len(self.levels) + 1)


class Stability:
    def __init__(self, training: Scored, features: tuple[str, ...], settings: Drift) -> None:
        self.settings = settings
        self.features = {name: Bins(training.column(name), settings.bins) for name in features}
        self.scores = {
            name: Bins(pl.Series(score), settings.bins) for name, score in training.fold_scores.items()
        }

    def compute(self, test: Scored) -> pl.DataFrame:
        """A row for each feature, and for each model's score as `score: NAME`."""
        columns: list[tuple[str, str | None, Bins, pl.Series]] = [
            (name, None, bins, test.column(name)) for name, bins in self.features.items()
        ]
        columns += [
            (f"score: {name}", name, self.scores[name], pl.Series(score))
            for name, score in test.fold_scores.items()
            if name in self.scores
        ]
        rows = []
        for name, model, bins, column in columns:
            counts = bins.counts(column)
            value, freedom = psi(bins.expected, counts), max(np.count_nonzero(bins.expected + counts) - 1, 1)
            # With no change, PSI is about chi-squared times (1/n + 1/m), which is large for a small period.
            by_chance = chdtri(freedom, 0.001) * (1 / counts.sum() + 1 / bins.expected.sum())
            rows.append(
                {
                    "feature": name,
                    "psi": value,
                    "unseen_share": counts[-1] / counts.sum() if bins.levels else None,
                }
                | {"moved": bool(value > max(self.settings.psi_limit, by_chance)), "model": model}
                | {"loans": len(column), "labelled": test.rows["outcome"].count()}
            )
        return table(rows, {"unseen_share": pl.Float64, "model": pl.String}) if rows else pl.DataFrame()


def summarise_drift(drift: pl.DataFrame) -> pl.DataFrame:
    """Each feature over the periods of a gap, the most moved first."""
    summary = drift.group_by("gap", "feature", "model", maintain_order=True).agg(
        median_psi=pl.median("psi"),
        max_psi=pl.max("psi"),
        periods_moved=pl.sum("moved"),
        periods=pl.len(),
        max_unseen_share=pl.max("unseen_share"),
    )
    return summary.sort("gap", "median_psi", descending=[False, True], maintain_order=True)


def compute_turnover(weights: pl.DataFrame, key: str, value: str) -> pl.DataFrame:
    """The cosine between each vintage's coefficients, or importances, and those of the one before."""
    rows = []
    for (model,), part in weights.group_by("model", maintain_order=True):
        fits = [
            (train, dict(fit.select(key, value).iter_rows()))
            for (train,), fit in part.group_by("train", maintain_order=True)
        ]
        for (_, before), (train, after) in pairwise(fits):
            a, b = (np.array([side.get(name, 0.0) for name in before | after]) for side in (before, after))
            size = np.linalg.norm(a) * np.linalg.norm(b)
            rows.append(
                {"model": model, "train": train, "similarity": float(a @ b / size) if size else np.nan}
            )
    return table(rows)
