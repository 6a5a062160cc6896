"""What a vintage's labelling found, in counts that add up over vintages."""

from typing import Any

import polars as pl

from vintagelab.cohorts.monthly import LATE_ENTRY, UNKNOWN_ARREARS
from vintagelab.study.outcome import Outcome


def count_book(loans: pl.DataFrame, rows: pl.DataFrame, rule: Outcome) -> dict[str, Any]:
    """`loans` are as `summarise_loans` leaves them, and `rows` as the labeller does."""

    def loans_where(condition: pl.Expr) -> int:
        return int(rows.select(pl.col("loan").filter(condition).n_unique()).item())

    forborne = pl.col("forborne") & pl.col("excluded").is_null()
    is_default = pl.col("competing" if rule.competing == "default" else "outcome")
    seen = loans.select("originated", "first_seen").drop_nulls() // 3
    return {
        "counts": {
            "loans": len(loans),
            "closed": loans["closed"].count(),
            "survivors": loans_where(pl.col("excluded") == LATE_ENTRY),
            "unknown_to_the_end": loans_where(pl.col("excluded") == UNKNOWN_ARREARS),
            "forborne": loans_where(forborne & ~is_default),
            "forborne_to_the_end": loans_where(forborne & ~is_default & pl.col("last_seen_forborne")),
            "forborne_defaults": loans_where(forborne & is_default),
        },
        "quarters": {quarter.name: quarter.value_counts(sort=True).rows() for quarter in seen},
    }
