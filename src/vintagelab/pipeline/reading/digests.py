"""A digest is what is kept of a monthly source's file: its loans, spells and watched rows.

Labelling joins the digests one origination year at a time, so memory follows the largest vintage.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from vintagelab.cohorts.rows import UNDATED, as_rows
from vintagelab.designs.census import count_rows
from vintagelab.engine.cache import Entry
from vintagelab.sources.spells import History

VINTAGE = (pl.col("originated") // 12).fill_null(UNDATED)


def write_digest(folder: Path, loans: pl.DataFrame | None, history: History | None) -> dict[str, Any]:
    meta: dict[str, Any] = {}
    first, last = pl.min("loan_id").alias("first"), pl.max("loan_id").alias("last")
    if loans is not None:
        loans.write_parquet(folder / "loans.parquet", compression="lz4")
        meta["vintages"] = loans.group_by(VINTAGE).agg(first, last).sort("originated").rows()
    if history is not None:
        history.spells.with_columns(cutoff=pl.max("end")).write_parquet(
            folder / "spells.parquet", compression="lz4"
        )
        meta["ids"], meta["starts"] = history.spells.select(first, last).row(0), history.spells["start"].min()
        if history.snapshots is not None:
            history.snapshots.with_columns(cutoff=history.spells["end"].max()).write_parquet(
                folder / "snapshots.parquet", compression="lz4"
            )
    return meta


def holding_histories(digests: Sequence[Entry], first: str, last: str) -> list[Entry]:
    """The digests that may hold a history for an id in this range."""
    return [
        entry for entry in digests if (ids := entry.meta.get("ids")) and ids[0] <= last and ids[1] >= first
    ]


def scan(digests: Sequence[Entry], name: str) -> pl.LazyFrame:
    return pl.concat(pl.scan_parquet(entry.folder / f"{name}.parquet", glob=False) for entry in digests)


def find_orphans(folder: Path, digests: Sequence[Entry]) -> dict[str, Any]:
    """Loans that have a history but no origination record."""
    orphans = []
    for entry in digests:
        if ids := entry.meta.get("ids"):
            known = [
                d
                for d in digests
                if any(first <= ids[1] and last >= ids[0] for _, first, last in d.meta.get("vintages", []))
            ]
            seen = scan([entry], "spells").select("loan_id")
            orphans.append(
                (
                    seen.join(scan(known, "loans").select("loan_id"), on="loan_id", how="anti")
                    if known
                    else seen
                )
                .unique()
                .collect()
            )
    rows = as_rows(
        pl.concat(orphans).unique().sort("loan_id").with_columns(excluded=pl.lit("no origination record"))
    )
    rows.write_parquet(folder / "orphans.parquet")
    count_rows(rows).write_parquet(folder / "census.parquet")
    return {"parts": [], "orphans": len(rows)}
