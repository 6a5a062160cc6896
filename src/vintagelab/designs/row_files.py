"""Writes and scans the store's files. Where a loan has many rows, what never changes is kept once for it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import xxhash

from vintagelab.cohorts.rows import ROW_SCHEMA, YEAR
from vintagelab.designs.census import count_rows

COLUMNS = (*ROW_SCHEMA, "x", "fingerprint")
OF_THE_LOAN = ("loan_id", "weight", "contract", "x")
"""The columns of the loans' file. The rows' own `x` then has only what changes."""
_LOANS_FILE = "unchanging.parquet"
_ODD_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def write_part(rows: pl.DataFrame, path: Path) -> None:
    rows.write_parquet(path, compression="lz4", statistics=False)


def write_rows(folder: Path, rows: pl.DataFrame, features: Sequence[str]) -> dict[str, Any]:
    parts = []
    count_rows(rows).write_parquet(folder / "census.parquet")
    for year, part in _by_year(rows):
        hashed = _hash_cells(part)
        fingerprints = _combined([hashed[name] for name in features], len(part))
        write_part(part.with_columns(fingerprint=fingerprints), folder / f"{year}.parquet")
        parts.append((year, hash_frame(part.drop("x")), _hash_columns(part, hashed)))
    return {
        "parts": parts,
        "numeric": _numeric(rows),
        "loans_recur": rows["loan_id"].hash().n_unique() < len(rows),
    }


def write_observations(
    folder: Path, rows: pl.DataFrame, loans: pl.DataFrame, features: Sequence[str]
) -> dict[str, Any]:
    """The same for rows whose `loan` is a place in `loans`, which has the columns `OF_THE_LOAN`."""
    loans = loans.select(OF_THE_LOAN)
    write_part(loans, folder / _LOANS_FILE)
    fixed = _hash_cells(loans)
    fixed_fingerprints = _combined([fixed[name] for name in features if name in fixed], len(loans))
    fixed_labels = hash_frame(loans.drop("x"))
    fixed_columns = _hash_columns(loans, fixed)
    parts = []
    count_rows(rows).write_parquet(folder / "census.parquet")
    for year, part in _by_year(rows.drop(set(OF_THE_LOAN) - {"x"})):
        hashed = _hash_cells(part)
        moving = [hashed[name] for name in features if name not in fixed]
        fingerprints = _combined([fixed_fingerprints[part["loan"].to_numpy()], *moving], len(part))
        write_part(part.with_columns(fingerprint=fingerprints), folder / f"{year}.parquet")
        parts.append(
            (year, fixed_labels + hash_frame(part.drop("x")), _hash_columns(part, hashed) | fixed_columns)
        )
    numeric = [name for name in _numeric(rows) if name not in fixed] + _numeric(loans)
    return {
        "parts": parts,
        "numeric": numeric,
        "loans_recur": bool(np.bincount(rows["loan"].to_numpy()).max() > 1),
    }


def scan_rows(paths: Iterable[Path], *columns: str, keep: pl.Expr | None = None) -> pl.LazyFrame:
    """These columns, or else all, of the rows that `keep` picks. It can use none `OF_THE_LOAN`."""
    columns = columns or COLUMNS
    of_the_loan = [name for name in columns if name in OF_THE_LOAN]

    @cache
    def loans_in(folder: Path) -> pl.DataFrame:
        return pl.read_parquet(folder / _LOANS_FILE, columns=of_the_loan, glob=False).rechunk()

    def scan(path: Path) -> pl.LazyFrame:
        rows = pl.scan_parquet(path, glob=False)
        rows = rows if keep is None else rows.filter(keep)
        if of_the_loan and path.with_name(_LOANS_FILE).exists():
            rows = rows.with_columns(map(_for_each_row, loans_in(path.parent)))
        return rows.select(columns)

    return pl.concat(map(scan, paths))


def _for_each_row(of_loans: pl.Series) -> pl.Expr:
    if of_loans.name != "x":
        return pl.lit(of_loans).gather(pl.col("loan"))
    fields = [pl.lit(field).gather(pl.col("loan")) for field in of_loans.struct.unnest() if field.name]
    return pl.col("x").struct.with_fields(fields) if fields else pl.col("x")


def _by_year(rows: pl.DataFrame) -> Iterator[tuple[int, pl.DataFrame]]:
    years = rows.select(YEAR).to_series()
    if not years.is_sorted():
        rows = rows.sort(YEAR, maintain_order=True)
    first = 0
    for length, year in years.sort().rle().struct.unnest().iter_rows():
        yield year, rows.slice(first, length)
        first += length


def _numeric(rows: pl.DataFrame) -> list[str]:
    return [name for name, dtype in rows["x"].struct.schema.items() if dtype.is_numeric()]


def hash_frame(frame: pl.DataFrame) -> str:
    return _digest(frame.schema, frame.hash_rows().to_numpy() if frame.width else np.zeros(0))


def _hash_cells(rows: pl.DataFrame) -> dict[str, np.ndarray]:
    return {column.name: column.hash().to_numpy() for column in rows["x"].struct.unnest()}


def _hash_columns(rows: pl.DataFrame, hashed: dict[str, np.ndarray]) -> dict[str, str]:
    return {name: _digest(dtype, hashed[name]) for name, dtype in rows["x"].struct.schema.items()}


def _digest(types: object, hashes: np.ndarray) -> str:
    digest = xxhash.xxh3_128(str(types).encode())
    digest.update(hashes.data)
    return digest.hexdigest()


def _combined(columns: list[np.ndarray], length: int) -> np.ndarray:
    """A hash of each row, from those of its cells."""
    combined = np.zeros(length, np.uint64)
    for hashes in columns:
        combined *= _ODD_FACTOR
        combined += hashes
    return combined
