"""Labels rows from monthly histories.

A loan with first payment in March 2000 and a 24-month horizon has the window March 2000 to
February 2002. Status 6 in February 2002 is a default; in March 2002 it is not.
"""

import polars as pl

from vintagelab.cohorts.observations import observe
from vintagelab.cohorts.rows import IMMATURE, as_rows, first_reason
from vintagelab.sources.spells import Exit
from vintagelab.study.outcome import Outcome


def settle_histories(spells: pl.DataFrame, until: int | None) -> pl.DataFrame:
    """One history for each loan, ending at its first exit. `cutoff` is the last month of each spell's file.

    Where a loan is in two releases, the later one holds for the months that it covers.
    """
    if spells["cutoff"].n_unique() > 1:
        latest = pl.col("cutoff") == pl.col("cutoff").max().over("loan_id")
        taken_over = pl.when(latest).then("start").min().over("loan_id")
        spells = spells.filter(
            latest | ((pl.col("start") < taken_over) & (pl.col("exit") == Exit.OPEN))
        ).with_columns(
            end=pl.when(latest).then("end").otherwise(pl.min_horizontal("end", taken_over - 1)),
            cutoff=pl.col("cutoff").max().over("loan_id"),
        )
    if until is not None:
        spells = spells.filter(pl.col("start") <= until).with_columns(
            pl.col("end", "cutoff").clip(upper_bound=until)
        )
    closed = pl.when(pl.col("exit") != Exit.OPEN).then("start").min().over("loan_id")
    return (
        spells.with_columns(closed=closed)
        .filter((pl.col("start") <= pl.col("closed")).fill_null(True))
        .with_columns(end=pl.min_horizontal("end", "closed"))
    )


def label_loans(
    loans: pl.DataFrame,
    spells: pl.DataFrame,
    rule: Outcome,
    snapshots: pl.DataFrame | None = None,
    market: pl.DataFrame | None = None,
    data_starts: int | None = None,
) -> pl.DataFrame:
    """Labelled rows for loans and their settled spells, sorted by loan and month."""
    if rule.observed_in_life:
        assert snapshots is not None and market is not None
        rows = observe(loans, spells, snapshots, market, rule)
    else:
        undated = pl.col("originated").is_null() | pl.col("first_payment").is_null()
        rows = loans.with_columns(
            month="originated",
            opens="first_payment",
            excluded=first_reason(
                (undated, "no origination or first payment date"),
                (pl.col("first_payment") < (data_starts or 0), "window opens before the data starts"),
            ),
        )
    rows = (
        rows.sort("loan_id", "month")
        .with_row_index("row")
        .with_columns(shuts=pl.col("opens") + rule.horizon - 1)
    )
    seen = _what_happened(rows.select("row", "loan_id", "opens", "shuts", "maturity"), spells, rule)
    decided = pl.min_horizontal("event_known", "closed", "seen_through")
    return as_rows(
        rows.join(seen, on="row", how="left", maintain_order="left").with_columns(
            outcome=pl.col("event_known").is_not_null(),
            known=pl.max_horizontal("shuts", decided) + rule.reporting_lag_months,
            event_known=pl.col("event_known") + rule.reporting_lag_months,
            excluded=pl.coalesce(
                first_reason((pl.col("cutoff").is_null(), "no monthly history")),
                "excluded",
                first_reason(
                    (pl.col("shuts") > pl.col("cutoff"), IMMATURE),
                    (decided.is_null(), "history stops inside the window"),
                    (pl.col("first_seen") > pl.col("shuts"), "history starts after the window"),
                ),
            ),
        )
    )


def _what_happened(windows: pl.DataFrame, spells: pl.DataFrame, rule: Outcome) -> pl.DataFrame:
    competing = (
        [_reported(rule.competing, rule).min().is_not_null().alias("competing")] if rule.competing else []
    )
    return (
        windows.lazy()
        .join(spells.lazy(), on="loan_id")
        .group_by("row")
        .agg(
            pl.col("cutoff", "closed").first(),
            *competing,
            first_seen=pl.min("start"),
            event_known=_reported(rule.event, rule).min(),
            seen_through=pl.when(pl.col("end") >= pl.col("shuts"))
            .then(pl.max_horizontal("start", "shuts"))
            .min(),
        )
        .collect()
    )


def _reported(event: str, rule: Outcome) -> pl.Expr:
    """The month in which a spell shows the event inside the window; null if it does not."""
    overlaps = (pl.col("start") <= pl.col("shuts")) & (pl.col("end") >= pl.col("opens"))
    exits_inside = pl.col("exit_month").is_between("opens", "shuts")
    matured = (pl.col("exit_month") >= pl.col("maturity")).fill_null(False)
    by_status, by_exit = {
        "default": (pl.col("status") >= rule.default_status, pl.col("exit") == Exit.DEFAULT),
        "cure": (
            (pl.col("status") == 0) & (pl.col("exit") != Exit.DEFAULT),
            pl.col("exit") == Exit.PREPAYMENT,
        ),
        "prepayment": (pl.lit(False), (pl.col("exit") == Exit.PREPAYMENT) & ~matured),
        "transfer": (pl.lit(False), pl.col("exit") == Exit.TRANSFER),
    }[event]
    return pl.when((by_status & overlaps) | (by_exit & exits_inside)).then(
        pl.max_horizontal("start", "opens")
    )
