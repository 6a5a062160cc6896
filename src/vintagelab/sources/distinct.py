"""Most columns of a monthly file repeat a few values, so each value is read once."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import polars as pl

Read = TypeVar("Read", pl.Series, pl.DataFrame)
_LONG = 1000


def numbered(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct cells, which always end with a null, and each cell's place among them."""
    if cells.null_count() == len(cells):
        distinct = cells.clear()
        places = pl.zeros(len(cells), pl.UInt32, eager=True)
    elif cells.dtype != pl.String:
        distinct = cells.unique().drop_nulls().sort()
        places = distinct.search_sorted(cells).set(cells.is_null(), None)
    else:
        categories = pl.Categories.random()
        codes = cells.cast(pl.Categorical(categories))
        distinct = categories.to_series().rename(cells.name)
        places = codes.to_physical()
    places = places.fill_null(len(distinct)) if places.has_nulls() else places
    return distinct.extend_constant(None, 1).rechunk(), places


def by_distinct(cells: pl.Series, read: Callable[[pl.Series], Read]) -> Read:
    """What `read(cells)` would give, where it reads each cell on its own. It always also gets a null."""
    distinct, places = numbered(cells)
    return read(distinct).gather(places)


def by_runs(cells: pl.Series, read: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """The same, for a column such as the loan's id, in which equal cells mostly follow each other."""
    if len(cells) < _LONG or cells.head(_LONG).rle_id().max() > _LONG / 4:  # type: ignore[operator]
        return read(cells)
    runs = cells.rle()
    values = read(runs.struct["value"].rename(cells.name))
    return values.gather(run_of_each_row(runs.struct["len"]))


def run_of_each_row(lengths: pl.Series) -> np.ndarray:
    return np.arange(len(lengths), dtype=np.uint32).repeat(lengths.to_numpy())
