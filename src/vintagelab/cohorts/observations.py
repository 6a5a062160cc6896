"""Rows that observe a loan during its life, with features known by that month."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagelab.cohorts.rows import YEAR, first_reason
from vintagelab.cohorts.timeline import months_covered, next_spell
from vintagelab.sources.spells import Coverage, Exit, is_observed
from vintagelab.study.outcome import Outcome

_STALE_AFTER_MONTHS = 3


def market_rates(loans: pl.LazyFrame) -> pl.DataFrame:
    """The median rate of the loans whose first payment falls in each month, and which so exist by then."""
    rates = loans.drop_nulls(["first_payment", "note_rate"]).unique("loan_id").group_by(month="first_payment")
    return rates.agg(market_rate=pl.col("note_rate").median()).sort("month").collect()


@dataclass(frozen=True)
class Observer:
    loans: pl.DataFrame
    """As `summarise_loans` leaves them: row `n` is loan `n`."""
    spells: pl.DataFrame
    snapshots: pl.DataFrame
    """One for each watched loan-month, sorted by `loan` and `month`."""
    market: pl.DataFrame
    coverage: Coverage

    def live_months(self) -> pl.DataFrame:
        """The watched months at whose end the loan was on the book, with what was known of it then."""
        return self._describe(self._live(self.snapshots))

    def windows(self, rule: Outcome) -> pl.DataFrame:
        """A row for each observation, and one excluded row for each loan that is never observed."""
        moments = self._first_defaults() if rule.event == "cure" else self._observations(rule)
        unobserved = self.loans.select("loan").join(moments, on="loan", how="anti")
        moments = pl.concat([moments, unobserved], how="diagonal")
        # In the order of the store's files, while the rows are still narrow.
        years = moments.select(YEAR.cast(pl.Int16)).to_series().to_numpy()
        moments = moments.gather(np.argsort(years, kind="stable"))
        moments = self._describe(moments)
        loans = self.loans.drop("originated", "note_rate", "maturity").gather(moments["loan"])
        own = [column for column in loans["x"].struct.unnest() if column.name]
        features = moments["x"].struct.unnest().with_columns(own)
        never = "never reached default" if rule.event == "cure" else "never live in an observation month"
        month = moments["month"]
        rows = loans.with_columns(month=month, opens=month + 1, x=features.to_struct())
        months_unseen = pl.col("first_seen") - pl.col("first_payment")
        defaulted_unseen = pl.col("arrived_in_default") & (months_unseen >= rule.default_status)
        return rows.with_columns(
            excluded=first_reason(
                (pl.col("month").is_null(), never),
                (defaulted_unseen & (rule.event == "cure"), "already in default when first seen"),
            )
        )

    def _live(self, snapshots: pl.DataFrame) -> pl.DataFrame:
        month = snapshots["month"]
        spell = next_spell(self.spells, snapshots["loan"], month, "start", "exit", "status", "in_default")
        is_live = (spell["start"] <= month) & (spell["exit"] == Exit.OPEN)
        return snapshots.hstack(spell.select("status", "in_default")).filter(is_live)

    def _observations(self, rule: Outcome) -> pl.DataFrame:
        assert rule.observe_every_months
        moments = self._live(
            self.snapshots.filter(is_observed(pl.col("month"), rule.observe_every_months, self.coverage.step))
        )
        return moments.filter(~pl.col("in_default")) if "default" in (rule.event, rule.competing) else moments

    def _first_defaults(self) -> pl.DataFrame:
        first = self.spells.filter("in_default").unique("loan", keep="first", maintain_order=True)
        moments = first.select("loan", "status", "in_default", month="start")
        return moments.join(self.snapshots, on=["loan", "month"], how="left", maintain_order="left")

    def _describe(self, moments: pl.DataFrame) -> pl.DataFrame:
        """`x` gains the behavioural features, ahead of any monthly columns of the user's."""
        loan = moments["loan"]
        month = moments["month"]
        behind = self.spells.filter(pl.col("status") >= 1)
        seen = month.unique().drop_nulls().sort().to_frame()
        market = seen.join_asof(self.market, on="month", tolerance=_STALE_AFTER_MONTHS)
        moments = moments.join(market, on="month", how="left", maintain_order="left")
        behaviour = moments.select(
            age=month - self.loans["first_payment"].gather(loan) + 1,
            # Early files report a balance of zero for a loan's first six months.
            current_balance=pl.when(pl.col("current_balance") > 0).then("current_balance"),
            arrears=pl.col("status").clip(upper_bound=99),
            months_in_arrears=months_covered(behind, loan, month, 12) * self.coverage.step,
            rate_gap=pl.col("current_rate") - pl.col("market_rate"),
        ).cast(pl.Float64)
        own = moments["x"].struct.unnest() if "x" in moments.columns else pl.DataFrame()
        features = behaviour.with_columns(column for column in own if column.name)
        return moments.with_columns(x=features.to_struct())
