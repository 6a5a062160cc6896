"""Whether a fit has seen enough of an economic series, and whether a forecast stays within that."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np
import polars as pl

from vintagelab.cohorts.rows import IS_LABELLED
from vintagelab.designs.plan import Selection, Split
from vintagelab.designs.row_files import scan_rows
from vintagelab.designs.store import Store
from vintagelab.notes import Note, warning
from vintagelab.sources.macro.economy import Economy
from vintagelab.sources.macro.series import Series
from vintagelab.study.macro import CURRENT_LTV
from vintagelab.study.schema import Study

_FEWEST_MONTHS = 36
_RECENT_MONTHS = 240
_LEAST_SHARE_OF_RANGE = 0.2
_MARGIN = 0.1
"""Of the range that the fit saw, and also the share of rows that may lie beyond it."""


def too_little_seen(series: Series, months: np.ndarray) -> bool:
    """Under three years of it, or under a fifth of the range that it covered in the last twenty."""
    if len(months) < _FEWEST_MONTHS:
        return True
    known = series.known[~np.isnan(series.known).all(axis=1)]
    columns = np.clip(months - series.first, 0, known.shape[1] - 1)
    recent = known[:, max(min(columns.max() - _RECENT_MONTHS, columns.min()), 0) : columns.max() + 1]
    return _swing(known[:, columns]) <= _LEAST_SHARE_OF_RANGE * _swing(recent)


def _swing(values: np.ndarray) -> float:
    """The mean of the regions' ranges."""
    ranges = np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1)
    return float(np.nan_to_num(ranges).mean())


def leaves_range(values: np.ndarray, low: float, high: float) -> bool:
    margin = _MARGIN * (high - low)
    return bool(((values < low - margin) | (values > high + margin)).sum() > _MARGIN * len(values))


def series_notes(
    study: Study, economy: Economy, store: Store, splits: Collection[Split], names: list[str]
) -> Iterator[Note]:
    """For the leading design's splits, on rows that the features `names` have been joined to."""
    leading = [split for split in splits if split.design == study.design]
    thin = defaultdict(list)
    beyond = defaultdict(list)
    for split in leading if study.walk_forward else leading[:1]:
        months, seen = _joined(store, split.training, names)
        for series in economy.series:
            if series.name in names and too_little_seen(series, months):
                thin[series.name].append(split.name)
        tested = [_joined(store, test.rows, names)[1] for test in split.tests if store.paths(test.rows)]
        for name, values in seen.items():
            if len(values) and any(leaves_range(test[name], values.min(), values.max()) for test in tested):
                beyond[name].append(split.name)
    for name, places in thin.items():
        text = (
            f"Too little of '{name}' is seen to learn its effect from {_some(places)}. Train on more years."
        )
        yield warning("series", text)
    for name, places in beyond.items():
        yield warning("series", f"In testing, '{name}' leaves the range that was seen in {_some(places)}.")
    if CURRENT_LTV in names and not study.outcome.observed_in_life:
        yield Note("series", f"At origination, {CURRENT_LTV} is the same as the LTV.")


def _joined(store: Store, rows: Selection, names: list[str]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The labelled rows' distinct months, and their values of these features."""
    labelled = scan_rows(store.paths(rows), "month", "x", keep=IS_LABELLED)
    months = labelled.select(pl.col("month").unique()).collect().to_series().to_numpy()
    values = labelled.select(pl.col("x").struct.field(name) for name in names).collect()
    return months, {column.name: column.drop_nulls().to_numpy() for column in values}


def _some(places: list[str]) -> str:
    return places[0] + f" and {len(places) - 1} more" * (len(places) > 1)
