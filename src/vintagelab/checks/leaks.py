"""Looks for features that give the outcome away."""

import re

import numpy as np
import polars as pl

from vintagelab.stats.auc import Z95, auc, delong_covariance

LEAK_AUC = 0.87
"""An honest credit score reaches about 0.8 on its own."""
_MIN_VALUE_ROWS = 10
_QUANTILES = 20
_FOLDS = 5
_AFTER_THE_FACT = re.compile(
    r"recover(y|ies)|^total_(pymnt|rec_)|^last_(pymnt|payment|credit|fico)|^out_prncp|settlement|^hardship|^next_pymnt"
    r"|^(chg|charged?|write|written)_?off_?(date|d|amount|amt|prin.*)?$|^default_?(date|d)$|^(actual|net)_loss"
)


def name_suggests_leak(name: str) -> bool:
    return bool(_AFTER_THE_FACT.search(re.sub(r"\s+", "_", name.strip().lower())))


def leak_reason(column: pl.Series, outcome: np.ndarray) -> str | None:
    """Why a feature looks as if it were recorded after the outcome; None if it does not."""
    if min(outcome.sum(), len(outcome) - outcome.sum()) >= 10:
        cells = _cells_of(column)
        scores = [_held_out_rates(cells, outcome)]
        if column.dtype.is_numeric() and column.count():
            values = column.cast(pl.Float64).fill_null(column.median()).to_numpy()
            scores.append(values if auc(outcome, values) >= 0.5 else -values)
        for score in scores:
            if (power := auc(outcome, score)) >= LEAK_AUC and _is_beyond_chance(power, score, outcome):
                return f"on its own it reaches AUC {power:.2f}"
        if (pocket := _share_in_pure_cells(cells, outcome)) >= 0.1:
            return f"some of its values occur only with the event, and cover {pocket:.0%} of the events"
    if name_suggests_leak(column.name):
        return "its name suggests that it is recorded after origination"
    return None


def _is_beyond_chance(power: float, score: np.ndarray, outcome: np.ndarray) -> bool:
    variance = delong_covariance(outcome, [score], np.arange(len(outcome)))[0, 0]
    return power - Z95 * np.sqrt(variance) >= LEAK_AUC - 0.02


def _cells_of(column: pl.Series) -> np.ndarray:
    """A number for each row's value, or for its quantile where the value is rare.

    Exact values catch a leak with no direction, such as a term that is rewritten at default.
    """
    rank = pl.col("value").rank("min").cast(pl.Int64)
    pooled = -1 - rank * _QUANTILES // (pl.len() + 1) if column.dtype.is_numeric() else pl.lit(-1)
    cell = pl.when(pl.len().over("value") >= _MIN_VALUE_ROWS).then(rank).otherwise(pooled)
    return column.to_frame("value").select(cell.fill_null(0) + _QUANTILES + 1).to_series().to_numpy()


def _held_out_rates(cells: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Each row's event rate among the other folds' rows of its cell."""
    count = cells.max() + 1
    fold = np.random.default_rng(0).integers(_FOLDS, size=len(cells))
    places = cells * _FOLDS + fold

    def in_other_folds(amounts: np.ndarray | None) -> np.ndarray:
        by_fold = np.bincount(places, amounts, count * _FOLDS).reshape(count, _FOLDS)
        return by_fold.sum(axis=1)[cells] - by_fold.ravel()[places]

    return (in_other_folds(outcome) + 2 * outcome.mean()) / (in_other_folds(None) + 2)


def _share_in_pure_cells(cells: np.ndarray, outcome: np.ndarray) -> float:
    """The share of the events that lie in cells where nearly every row is one."""
    events = np.bincount(cells, outcome)
    rows = np.bincount(cells)
    is_pure = (rows >= 20) & (events >= 0.98 * rows) & (outcome.mean() < 0.6)
    return float(events[is_pure].sum() / outcome.sum())
