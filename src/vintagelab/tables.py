"""Named tables, as jobs hand them to each other."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl

Tables = dict[str, pl.DataFrame]


def save_tables(folder: Path, tables: Mapping[str, pl.DataFrame]) -> None:
    for name, table in tables.items():
        if len(table):
            table.write_parquet(folder / f"{name}.parquet", compression="lz4")


def load_tables(folder: Path) -> Tables:
    return {path.stem: pl.read_parquet(path, glob=False) for path in sorted(folder.glob("*.parquet"))}


def labelled_with(table: pl.DataFrame, **labels: int | str | None) -> pl.DataFrame:
    """The table with constant columns in front."""
    constants = {
        name: pl.lit(value, pl.String if isinstance(value, str) else pl.Int64)
        for name, value in labels.items()
    }
    return table.with_columns(**constants).select(*labels, *table.columns) if len(table) else table


def stack(groups: Iterable[Mapping[str, pl.DataFrame]]) -> Tables:
    """Tables of the same name, one under another."""
    parts = defaultdict(list)
    for tables in groups:
        for name, table in tables.items():
            if len(table):
                parts[name].append(table)
    return {name: pl.concat(tables, how="diagonal_relaxed", rechunk=True) for name, tables in parts.items()}
