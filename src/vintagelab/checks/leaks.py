"""Looks for features that give the outcome away."""

import re

import numpy as np
import polars as pl

from vintagelab.stats.auc import Z95, auc, delong_covariance

LEAK_AUC = 0.87
"""An honest credit score reaches about 0.8 on its own."""
_MIN_VALUE_ROWS = 10
_AFTER_THE_FACT = re.compile(
    r"recover(y|ies)|^total_(pymnt|rec_)|^last_(pymnt|payment|credit|fico)|^out_prncp|settlement|^hardship|^next_pymnt"
    r"|^(chg|charged?|write|written)_?off_?(date|d|amount|amt|prin.*)?$|^default_?(date|d)$|^(actual|net)_loss"
)


def name_suggests_leak(name: str) -> bool:
    return bool(_AFTER_THE_FACT.search(re.sub(r"\s+", "_", name.strip().lower())))


def leak_reason(column: pl.Series, outcome: np.ndarray) -> str | None:
    """Why a feature looks as if it were recorded after the outcome; None if it does not."""
    if min(outcome.sum(), len(outcome) - outcome.sum()) >= 10:
        rates, pocket = _held_out_rates(column, outcome)
        candidates = [rates]
        if column.dtype.is_numeric() and column.count():
            candidates.append(column.fill_null(column.median()).to_numpy())
        for score in candidates:
            power = auc(outcome, score)
            power = power if score is rates else max(power, 1 - power)
            if (
                power >= LEAK_AUC
                and power - Z95 * np.sqrt(delong_covariance(outcome, [score], np.arange(len(outcome)))[0, 0])
                >= LEAK_AUC - 0.02
            ):
                return f"on its own it reaches AUC {power:.2f}"
        if pocket >= 0.1:
            return f"some of its values occur only with the event, and cover {pocket:.0%} of the events"
    return (
        "its name suggests that it is recorded after origination" if name_suggests_leak(column.name) else None
    )


def _held_out_rates(column: pl.Series, outcome: np.ndarray) -> tuple[np.ndarray, float]:
    """Each row's event rate among other rows with its value, or its quantile where the value is rare.

    Exact values catch a leak with no direction, such as a term that is rewritten at default. The second
    result is the share of events in values at which nearly every row is one.
    """
    rank = pl.col("value").rank("min").cast(pl.Int64)
    pooled = -1 - rank * 20 // (pl.len() + 1) if column.dtype.is_numeric() else pl.lit(-1)
    cell = pl.when(pl.len().over("value") >= _MIN_VALUE_ROWS).then(rank).otherwise(pooled).fill_null(0) + 21
    cells = column.to_frame("value").select(cell).to_series().to_numpy()
    events, rows, base = np.bincount(cells, outcome), np.bincount(cells), outcome.mean()
    is_pure = (rows >= 20) & (events >= 0.98 * rows) & (base < 0.6)
    fold, rates = np.random.default_rng(0).integers(5, size=len(cells)), np.empty(len(cells))
    for held in (fold == at for at in range(5)):
        others = [
            total - np.bincount(cells[held], amount, len(rows))
            for total, amount in ((events, outcome[held]), (rows, None))
        ]
        rates[held] = ((others[0] + 2 * base) / (others[1] + 2))[cells[held]]
    return rates, float(events[is_pure].sum() / outcome.sum())
