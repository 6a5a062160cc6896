"""A fitted curve as rows of an aggregate table. No row tells of fewer than ten loans."""

from typing import Any

import numpy as np
import polars as pl

from vintagelab.models.blend.grids import Grid, LevelGrid, NumberGrid, look_up, numbers_of, slot_shares
from vintagelab.models.blend.sample import Sample
from vintagelab.models.encoding import MISSING, RARE

FEWEST_LOANS = 10
_SHARES = np.array([0.002, 0.01, 0.025, *np.arange(1, 20) / 20, 0.975, 0.99, 0.998])


def curve_rows(grid: Grid, effect: np.ndarray, column: pl.Series, sample: Sample) -> list[dict[str, Any]]:
    """Each has `feature`, a `value` or a `level`, its `effect` against the average loan, and its `share`.

    A value's share is that of the loans nearer to it than to the curve's other values.
    """
    places = grid.locate(column)
    effect = effect - slot_shares(grid, places, sample.weights) @ effect
    values = np.empty(0)
    if isinstance(grid, LevelGrid):
        levels = [*grid.levels, RARE]
        effects = effect[:-1]
        owners = places
    else:
        levels = [MISSING]
        values, owners = _points(grid, numbers_of(column), sample)
        effects = np.append(look_up(effect, grid.locate(pl.Series(values))), effect[-1])
    is_shown = _loans_in(owners, sample.loans, len(effects)) >= FEWEST_LOANS
    shares = np.bincount(owners, sample.weights, len(effects)) / sample.weights.sum()
    labels = [(value, None) for value in values.tolist()] + [(None, level) for level in levels]
    return [
        {"feature": grid.name, "value": value, "level": level, "effect": effects[at], "share": shares[at]}
        for at, (value, level) in enumerate(labels)
        if is_shown[at]
    ]


def _points(grid: NumberGrid, numbers: np.ndarray, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Rounded quantiles, and the nearest of them to each row. A missing value comes after them all."""
    known = ~np.isnan(numbers)
    if len(grid.knots) < 2:
        return np.empty(0), np.where(known, 1, 0)
    tail = min(0.5, FEWEST_LOANS / len(np.unique(sample.loans[known])))
    quantiles = np.quantile(
        numbers[known], _SHARES.clip(tail, 1 - tail), weights=sample.weights[known], method="inverted_cdf"
    )
    gaps = np.diff(np.unique(quantiles))
    decimals = 1 - int(np.floor(np.log10(np.median(gaps)))) if len(gaps) else 2
    values = np.unique(quantiles.round(decimals))
    while True:
        owners = np.where(known, np.searchsorted((values[1:] + values[:-1]) / 2, numbers), len(values))
        loans = _loans_in(owners, sample.loans, len(values))
        if loans.min() >= FEWEST_LOANS or len(values) == 1:
            return values, owners
        values = np.delete(values, loans.argmin())


def _loans_in(owners: np.ndarray, loans: np.ndarray, count: int) -> np.ndarray:
    """The distinct loans of each owner below `count`."""
    if loans.max() + 1 < len(loans):
        owners = pl.DataFrame({"owner": owners, "loan": loans}).unique()["owner"].to_numpy()
    return np.bincount(owners, minlength=count)[:count]
