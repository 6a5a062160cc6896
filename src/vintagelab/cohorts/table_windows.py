"""Sets a table's events and exits against each row's window.

The rows come with `month`, `opens`, `outcome` (whether there ever was an event), `event_month`, `exit` (its
cause), `exit_month` and `matures`.
"""

import polars as pl

from vintagelab.cohorts.rows import IMMATURE, first_reason
from vintagelab.study.outcome import Outcome

_OPENS = pl.col("opens")


def apply_window(
    rows: pl.DataFrame, rule: Outcome, until: int | None, span: int, has_event_dates: bool
) -> pl.DataFrame:
    """Label each row by its window. `until` is the data's last month, and `span` the months in one date."""
    shuts = _OPENS + rule.horizon - 1
    known = shuts + span - 1 + rule.reporting_lag_months
    outcome = pl.col("outcome")
    reasons = [(pl.col("month").is_null(), "no origination date")]
    if has_event_dates:
        reasons.append((outcome & pl.col("event_month").is_null(), "event has no date"))
        reasons.append((outcome & (pl.col("event_month") < _OPENS), "event dated before the loan"))
        outcome = outcome & (pl.col("event_month") <= shuts)
    if until is not None:
        reasons.append((known > until, IMMATURE))
    return rows.with_columns(
        outcome=outcome, known=known, excluded=pl.coalesce("excluded", first_reason(*reasons))
    )


def add_durations(rows: pl.DataFrame, rule: Outcome, until: int | None) -> pl.DataFrame:
    """`duration` and `cause`, as they were known in the data's last month.

    That is `until`, or else the earliest month in which every date in the table could have been known.
    """
    lag = rule.reporting_lag_months
    exit_lag = pl.when(pl.col("exit") == "default").then(lag).otherwise(0)
    event_known = pl.col("event_month") + lag
    exit_known = pl.col("exit_month") + exit_lag
    latest = pl.max_horizontal(pl.max("month"), event_known.max(), exit_known.max())
    ends = latest if until is None else pl.lit(until)
    event = pl.when(event_known <= ends).then("event_month")
    leaves = pl.when(exit_known <= ends).then("exit_month")
    has_matured = (pl.col("exit") == "prepayment") & (leaves >= pl.col("matures"))
    cause = first_reason(
        (event <= leaves.fill_null(event), rule.event),
        (has_matured, "maturity"),
    ).fill_null(pl.when(leaves.is_not_null()).then("exit"))
    last = pl.min_horizontal(event, leaves).fill_null(ends - lag)
    is_misdated = (pl.col("exit_month") < _OPENS).fill_null(pl.col("exit").is_not_null())
    is_timed = _OPENS.is_not_null() & ~is_misdated & (pl.col("excluded") == IMMATURE).fill_null(True)
    return rows.with_columns(
        duration=pl.when(is_timed).then((last - _OPENS + 1).clip(lower_bound=0)),
        cause=pl.when(is_timed).then(cause),
    )
