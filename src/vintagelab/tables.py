"""Named tables, as jobs hand them to each other, and the schemas of those that are published."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

Tables = dict[str, pl.DataFrame]
ColumnTypes = dict[str, type[pl.DataType]]


def save_tables(folder: Path, tables: Mapping[str, pl.DataFrame], keep_empty: bool = False) -> None:
    """As Arrow streams: a small one is read six times as fast as Parquet."""
    for name, table in tables.items():
        if len(table) or keep_empty:
            table.write_ipc_stream(folder / f"{name}.arrows", compression="lz4")


def load_tables(folder: Path) -> Tables:
    return {path.stem: pl.read_ipc_stream(path.read_bytes()) for path in sorted(folder.glob("*.arrows"))}


def labelled_with(table: pl.DataFrame, **labels: int | str | None) -> pl.DataFrame:
    """The table with constant columns in front."""
    if not len(table):
        return table
    constants = (
        pl.Series(name, [value], pl.String if isinstance(value, str) else pl.Int64).new_from_index(
            0, len(table)
        )
        for name, value in labels.items()
    )
    return pl.DataFrame([*constants, *table])


def stack(groups: Iterable[Mapping[str, pl.DataFrame]]) -> Tables:
    """Tables of the same name, one under another."""
    parts = defaultdict(list)
    for tables in groups:
        for name, table in tables.items():
            if len(table):
                parts[name].append(table)
    return {name: _concatenated(tables) for name, tables in parts.items()}


def _concatenated(tables: list[pl.DataFrame]) -> pl.DataFrame:
    is_alike = all(table.schema == tables[0].schema for table in tables)  # which is many times quicker
    return pl.concat(tables, how="vertical" if is_alike else "diagonal_relaxed", rechunk=True)


def table(rows: Iterable[dict[str, Any]], types: Mapping[Any, Any] | None = None) -> pl.DataFrame:
    """Rows as a frame, with null wherever a number is undefined. `types` fixes columns that may be null."""
    frame = pl.DataFrame(list(rows), infer_schema_length=None)
    columns = (
        column.cast(types[column.name]) if types and column.name in types else column for column in frame
    )
    return pl.DataFrame(column.fill_nan(None) if _has_nan(column) else column for column in columns)


def _has_nan(column: pl.Series) -> bool:
    return column.dtype.is_float() and math.isnan(column.sum())


@dataclass(frozen=True)
class Schema:
    """What a published table means, and its columns in order."""

    meaning: str
    columns: ColumnTypes
    is_kept_empty: bool = False

    def conform(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows with exactly these columns and types. A column that they lack is null."""
        if undeclared := [name for name in rows.columns if name not in self.columns]:
            raise ValueError(f"Columns {undeclared} are not in the schema of: {self.meaning}")
        whole = [
            name for name in rows.columns if self.columns[name] == pl.Int64 and rows[name].dtype.is_float()
        ]
        rows = rows.with_columns(rows[name].round() for name in whole)  # a weighted count
        return pl.DataFrame(
            rows[name].cast(kind) if name in rows.columns else pl.Series(name, [None] * len(rows), kind)
            for name, kind in self.columns.items()
        )


def counts(names: str) -> ColumnTypes:
    return dict.fromkeys(names.split(), pl.Int64)


def numbers(names: str) -> ColumnTypes:
    return dict.fromkeys(names.split(), pl.Float64)


def texts(names: str) -> ColumnTypes:
    return dict.fromkeys(names.split(), pl.String)


def flags(names: str) -> ColumnTypes:
    return dict.fromkeys(names.split(), pl.Boolean)
