"""Labelled rows on disk, a file for each year, with a hash of every column's content."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import xxhash

from vintagelab.cohorts.rows import ROW_SCHEMA, YEAR, columns_of
from vintagelab.designs.census import Census, count_rows
from vintagelab.designs.histories import Histories
from vintagelab.designs.plan import Selection
from vintagelab.designs.sampling import select
from vintagelab.engine.cache import Entry


class Part(NamedTuple):
    year: int
    path: Path
    labels: str
    columns: dict[str, str]


def hash_frame(frame: pl.DataFrame) -> str:
    rows = frame.hash_rows().to_numpy().tobytes() if frame.width else b""
    return xxhash.xxh3_128_hexdigest(str(frame.schema).encode() + rows)


def write_rows(folder: Path, rows: pl.DataFrame, features: Sequence[str]) -> dict[str, Any]:
    count_rows(rows).write_parquet(folder / "census.parquet")
    rows = rows.with_columns(
        fingerprint=columns_of(rows, list(features)).hash_rows() if features else pl.lit(0, pl.UInt64)
    )
    parts = []
    for (year,), part in (
        rows.with_columns(year=YEAR).partition_by("year", as_dict=True, include_key=False).items()
    ):
        part.write_parquet(folder / f"{year}.parquet", compression="lz4", statistics=False)
        columns = {column.name: hash_frame(column.to_frame("value")) for column in part["x"].struct.unnest()}
        parts.append((year, hash_frame(part.select(*ROW_SCHEMA)), columns))
    numeric = [column.name for column in rows["x"].struct.unnest() if column.dtype.is_numeric()]
    return {"parts": parts, "numeric": numeric, "loans_recur": rows["loan_id"].hash().n_unique() < len(rows)}


@dataclass(frozen=True)
class Store:
    """Small enough to send to a worker, which then loads the rows that it needs."""

    parts: tuple[Part, ...]
    features: tuple[str, ...]
    seed: int
    every_history: Histories = field(default_factory=Histories)
    loans_recur: bool = False
    """Whether any loan has more than one row, in any years."""

    @classmethod
    def of(cls, entries: Sequence[Entry], features: tuple[str, ...], seed: int) -> tuple["Store", Census]:
        parts = [
            Part(year, entry.folder / f"{year}.parquet", *hashes)
            for entry in entries
            for year, *hashes in entry.meta["parts"]
        ]
        counts = pl.concat(pl.read_parquet(entry.folder / "census.parquet", glob=False) for entry in entries)
        in_order = tuple(sorted(parts, key=lambda part: part.year))
        loans_recur = any(entry.meta["loans_recur"] for entry in entries)
        return cls(in_order, features, seed, loans_recur=loans_recur), Census(counts)

    def narrowed(self, *selections: Selection) -> "Store":
        years = {year for selection in selections for year in selection.years}
        return replace(self, parts=tuple(part for part in self.parts if part.year in years))

    def histories(self, years: Sequence[int] | None = None) -> Histories:
        """The monthly histories of the loans that originated in these years, or of every loan."""
        return self.every_history if years is None else self.every_history.of_years(years)

    def identity(self, selection: Selection, columns: Sequence[str] = ()) -> list[Any]:
        """What decides the selected rows, their features and these other columns."""
        names = [*self.features, *columns]
        parts = [
            (part.labels, [part.columns[name] for name in names]) for part in self.narrowed(selection).parts
        ]
        return [selection, names, self.seed, self.loans_recur, parts]

    def paths(self, selection: Selection) -> tuple[Path, ...]:
        return tuple(part.path for part in self.narrowed(selection).parts)

    def load(self, selection: Selection) -> pl.DataFrame:
        return _load(self.paths(selection), selection, self.features, self.seed)


@lru_cache(maxsize=1)
def _load(
    paths: tuple[Path, ...], selection: Selection, features: tuple[str, ...], seed: int
) -> pl.DataFrame:
    """Neighbouring jobs mostly want the same rows."""
    rows = pl.concat([pl.read_parquet(path, glob=False) for path in paths], rechunk=True)
    return select(rows, selection, list(features), seed)
