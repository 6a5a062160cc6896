"""Rows that observe a loan during its life, with features known by that month."""

import polars as pl

from vintagelab.sources.spells import Exit
from vintagelab.study.outcome import Outcome

_STALE_AFTER_MONTHS = 3


def market_rates(loans: pl.LazyFrame) -> pl.DataFrame:
    """The median rate of the loans whose first payment falls in each month, and which so exist by then."""
    rates = loans.drop_nulls(["first_payment", "note_rate"]).unique("loan_id").group_by(month="first_payment")
    return rates.agg(market_rate=pl.col("note_rate").median()).sort("month").collect()


def observe(
    loans: pl.DataFrame, spells: pl.DataFrame, snapshots: pl.DataFrame, market: pl.DataFrame, rule: Outcome
) -> pl.DataFrame:
    """A row for each observation, and one excluded row for each loan that is never observed."""
    late = (pl.col("status") >= rule.default_status).fill_null(False)
    snapshots = snapshots.unique(["loan_id", "month"], keep="first", maintain_order=True)
    if "x" in snapshots.columns:
        snapshots = snapshots.rename({"x": "monthly_x"})
    if rule.event == "cure":
        first_default = spells.filter(late | (pl.col("exit") == Exit.DEFAULT)).sort("start", "status")
        moments = first_default.unique("loan_id", keep="first").select("loan_id", "status", month="start")
        moments = moments.join(snapshots, on=["loan_id", "month"], how="left")
    else:
        live = (pl.col("month") <= pl.col("end")) & (pl.col("month") < pl.col("closed")).fill_null(True)
        moments = (
            snapshots.sort("month")
            .join_asof(
                spells.sort("start", "end"),
                left_on="month",
                right_on="start",
                by="loan_id",
                check_sortedness=False,
            )
            .filter(live & ~(late & (rule.event == "default")))
            .select(*snapshots.columns, "status")
        )
    moments = (
        moments.join(_months_in_arrears(moments, spells), on=["loan_id", "month"], how="left")
        .sort("month")
        .join_asof(market, on="month", tolerance=_STALE_AFTER_MONTHS)
    )
    rows = loans.join(moments, on="loan_id", how="left")
    behaviour = rows.select(
        age=pl.col("month") - pl.col("first_payment") + 1,
        # Early files report a balance of zero for a loan's first six months.
        current_balance=pl.when(pl.col("current_balance") > 0).then("current_balance"),
        arrears=pl.col("status").clip(upper_bound=99),
        months_in_arrears=pl.col("months_in_arrears").fill_null(0),
        rate_gap=pl.col("current_rate") - pl.col("market_rate"),
    ).cast(pl.Float64)
    own = [
        column for name in ("x", "monthly_x") if name in rows.columns for column in rows[name].struct.unnest()
    ]
    reason = "never reached default" if rule.event == "cure" else "never live in an observation month"
    return rows.select(
        "loan_id",
        "month",
        "maturity",
        opens=pl.col("month") + 1,
        excluded=pl.when(pl.col("month").is_null()).then(pl.lit(reason)),
        x=pl.DataFrame({column.name: column for column in (*behaviour, *own)}).to_struct(),
    )


def _months_in_arrears(moments: pl.DataFrame, spells: pl.DataFrame) -> pl.DataFrame:
    """How many of the twelve months up to and including each observation were spent in arrears."""
    late_months = (
        spells.filter(pl.col("status") >= 1)
        .select("loan_id", late=pl.int_ranges("start", pl.col("end") + 1, dtype=pl.Int32))
        .explode("late")
        .unique()
    )
    return (
        moments.lazy()
        .select("loan_id", "month")
        .join(late_months.lazy(), on="loan_id")
        .filter(pl.col("late").is_between(pl.col("month") - 11, pl.col("month")))
        .group_by("loan_id", "month")
        .len("months_in_arrears")
        .collect()
    )
