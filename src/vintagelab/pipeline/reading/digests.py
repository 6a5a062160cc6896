"""A digest is what is kept of a monthly source's file: its loans, spells and watched rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from vintagelab.cohorts.rows import UNDATED, as_rows
from vintagelab.designs.census import count_rows
from vintagelab.engine.cache import Entry
from vintagelab.notes import Note
from vintagelab.sources.distinct import run_of_each_row
from vintagelab.sources.spells import Coverage, History

VINTAGE = (pl.col("originated") // 12).fill_null(UNDATED)
_ID_RANGE = (pl.min("loan_id").alias("first"), pl.max("loan_id").alias("last"))


@dataclass(frozen=True)
class Digested:
    """A source once it has been read."""

    entries: list[Entry]
    notes: list[Note]
    coverage: Coverage
    date_span: int
    """The months that a loan's origination date stands for."""
    is_simulated: bool = False


def write_digest(folder: Path, loans: pl.DataFrame | None, history: History | None) -> dict[str, Any]:
    """`loans` has the columns of `Histories.loans`, and `note_rate`, which sets the market rate."""
    meta: dict[str, Any] = {}
    tables = {"loans": loans}
    if loans is not None:
        meta["years"] = loans.group_by(VINTAGE).agg(_ID_RANGE).sort("originated").rows()
    if history is not None:
        cutoff = pl.lit(history.spells["end"].max(), pl.Int32)
        meta["ids"] = history.spells.select(_ID_RANGE).row(0)
        meta["starts"] = history.spells["start"].min()
        tables["spells"] = history.spells.with_columns(cutoff=cutoff)
        tables["doubts"] = history.doubts.with_columns(cutoff=cutoff)
        if history.snapshots is not None:
            # A loan's watched rows mostly follow each other, so its id is written once for each run.
            runs = history.snapshots["loan_id"].rle().struct.unnest()
            tables["runs"] = runs.select("len", loan_id="value", cutoff=cutoff)
            tables["snapshots"] = history.snapshots.drop("loan_id")
    for name, table in tables.items():
        if table is not None:
            table.rechunk().write_parquet(folder / f"{name}.parquet", compression="lz4", statistics=False)
    return meta


def holding_histories(digests: Sequence[Entry], first: str, last: str) -> list[Entry]:
    """The digests that may hold a history for an id in this range."""
    return [entry for entry in digests if "ids" in entry.meta and _overlaps(entry.meta["ids"], first, last)]


def _holding_loans(digests: Sequence[Entry], first: str, last: str) -> list[Entry]:
    return [
        entry
        for entry in digests
        if any(_overlaps(ids, first, last) for _, *ids in entry.meta.get("years", []))
    ]


def _overlaps(ids: Sequence[str], first: str, last: str) -> bool:
    return ids[0] <= last and ids[1] >= first


def scan(digests: Sequence[Entry], name: str) -> pl.LazyFrame:
    return pl.concat(pl.scan_parquet(entry.folder / f"{name}.parquet", glob=False) for entry in digests)


def read_snapshots(digest: Entry, number_of: Callable[[pl.Series], pl.Series]) -> pl.DataFrame:
    """The watched rows of the loans that have a number, with that `loan` and their file's `cutoff`."""
    runs = scan([digest], "runs").collect()
    runs = runs.with_columns(loan=number_of(runs["loan_id"]))
    owners = runs.select("loan", "cutoff").gather(run_of_each_row(runs["len"]))
    rows = pl.concat([owners.lazy(), scan([digest], "snapshots")], how="horizontal")
    return (rows.drop_nulls("loan") if runs["loan"].has_nulls() else rows).collect()


def find_orphans(folder: Path, digests: Sequence[Entry]) -> dict[str, Any]:
    """Loans that have a history but no origination record."""
    orphans = []
    for entry in digests:
        if "ids" in entry.meta:
            seen = scan([entry], "spells").select("loan_id")
            if known := _holding_loans(digests, *entry.meta["ids"]):
                seen = seen.join(scan(known, "loans").select("loan_id"), on="loan_id", how="anti")
            orphans.append(seen.unique().collect())
    ids = pl.concat(orphans).unique().sort("loan_id")
    rows = as_rows(ids.with_columns(excluded=pl.lit("no origination record")))
    rows.write_parquet(folder / "orphans.parquet")
    count_rows(rows).write_parquet(folder / "census.parquet")
    return {"parts": [], "loans_recur": False}
