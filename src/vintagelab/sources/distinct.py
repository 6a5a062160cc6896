"""Most columns of a monthly file repeat a few values, so each value is read once."""

from collections.abc import Callable
from typing import TypeVar

import polars as pl

Read = TypeVar("Read", pl.Series, pl.DataFrame)


def by_distinct(cells: pl.Series, read: Callable[[pl.Series], Read]) -> Read:
    """What `read(cells)` would give, where it reads each cell on its own. It always also gets a null."""
    if cells.dtype != pl.String:
        distinct = cells.unique().drop_nulls().sort()
        places = distinct.search_sorted(cells).set(cells.is_null(), None)
    else:
        categories = pl.Categories.random()
        codes = cells.cast(pl.Categorical(categories))
        distinct = categories.to_series().rename(cells.name)
        places = codes.to_physical()
    values = read(distinct.extend_constant(None, 1))
    return values.gather(places.fill_null(len(distinct)))
