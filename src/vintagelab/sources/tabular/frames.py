"""A user's frame, as a polars frame."""

from typing import Any

import polars as pl


def to_polars(source: Any) -> Any:
    """Anything that is not a polars or pandas frame is returned as it is."""
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if not hasattr(source, "select_dtypes"):
        return source
    if any(source.index.names) and not set(source.index.names) & set(source.columns):
        source = source.reset_index()
    return pl.from_pandas(
        source.assign(**{name: _plain(column) for name, column in source.items() if isinstance(name, str)})
    )


def _plain(column: Any) -> Any:
    """Arrow has no periods or intervals, and no column that mixes numbers and text."""
    kind = column.dtype.name
    if kind == "category":
        return column.astype("string").astype("category")
    return column.astype("string") if kind.startswith(("object", "period", "interval")) else column
