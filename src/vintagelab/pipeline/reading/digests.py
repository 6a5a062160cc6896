"""A digest is what is kept of a monthly source's file: its loans, spells and watched rows.

Labelling joins the digests one origination year at a time, so memory follows the largest vintage.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from vintagelab.cohorts.monthly import label_loans, settle_histories
from vintagelab.cohorts.observations import market_rates
from vintagelab.cohorts.rows import UNDATED, as_rows
from vintagelab.designs.census import count_rows
from vintagelab.designs.store import write_rows
from vintagelab.engine.cache import Entry
from vintagelab.sources.request import Request
from vintagelab.sources.spells import History
from vintagelab.study.outcome import Outcome

_YEAR = (pl.col("originated") // 12).fill_null(UNDATED)


def write_digest(folder: Path, loans: pl.DataFrame | None, history: History | None) -> dict[str, Any]:
    meta: dict[str, Any] = {}
    first, last = pl.min("loan_id").alias("first"), pl.max("loan_id").alias("last")
    if loans is not None:
        loans.write_parquet(folder / "loans.parquet", compression="lz4")
        meta["vintages"] = loans.group_by(_YEAR).agg(first, last).sort("originated").rows()
    if history is not None:
        history.spells.with_columns(cutoff=pl.max("end")).write_parquet(
            folder / "spells.parquet", compression="lz4"
        )
        meta["ids"], meta["starts"] = history.spells.select(first, last).row(0), history.spells["start"].min()
        if history.snapshots is not None:
            history.snapshots.write_parquet(folder / "snapshots.parquet", compression="lz4")
    return meta


def holding_histories(digests: Sequence[Entry], first: str, last: str) -> list[Entry]:
    """The digests that may hold a history for an id in this range."""
    return [
        entry for entry in digests if (ids := entry.meta.get("ids")) and ids[0] <= last and ids[1] >= first
    ]


def _scan(digests: Sequence[Entry], name: str) -> pl.LazyFrame:
    return pl.concat(pl.scan_parquet(entry.folder / f"{name}.parquet", glob=False) for entry in digests)


def label_vintage(
    folder: Path,
    year: int,
    digests: tuple[list[Entry], list[Entry], list[Entry]],
    rule: Outcome,
    request: Request,
    span: tuple[int | None, int | None],
) -> dict[str, Any]:
    """`digests` hold the vintage's loans, its histories, and the loans that set the market rate."""
    (with_loans, with_histories, with_rates), (starts, until) = digests, span
    listed = _scan(with_loans, "loans").filter(year == _YEAR).collect()
    loans = listed.unique("loan_id", keep="first", maintain_order=True)

    def of_these_loans(name: str) -> pl.DataFrame:
        return (
            _scan(with_histories, name)
            .join(loans.lazy().select("loan_id"), on="loan_id", how="semi", maintain_order="left")
            .collect()
        )

    spells = settle_histories(of_these_loans("spells"), until)
    snapshots, market = (
        (of_these_loans("snapshots"), market_rates(_scan(with_rates, "loans")))
        if with_rates
        else (None, None)
    )
    rows = label_loans(loans, spells, rule, snapshots, market, starts)
    counts = {
        "loans": len(loans),
        "repeated": len(listed) - len(loans),
        "closed": spells.drop_nulls("closed")["loan_id"].n_unique(),
    }
    return write_rows(folder, rows, request.features) | counts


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
            seen = _scan([entry], "spells").select("loan_id")
            orphans.append(
                (
                    seen.join(_scan(known, "loans").select("loan_id"), on="loan_id", how="anti")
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
