"""Rows that observe a loan during its life, with features known by that month."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagelab.cohorts.rows import YEAR, first_reason
from vintagelab.cohorts.timeline import MONTHS_PER_LOAN, months_covered, next_spell
from vintagelab.sources.spells import Coverage, Exit, is_observed
from vintagelab.study.outcome import Outcome

_STALE_AFTER_MONTHS = 3
_NOT_FOR_LABELS = ("loan_id", "originated", "maturity", "note_rate", "weight", "contract", "x")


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
        moments = self._describe(self._live(self.snapshots))
        return moments.with_columns(self.loans["loan_id"].gather(moments["loan"]))

    def windows(self, rule: Outcome) -> pl.DataFrame:
        """A row for each observation, and one excluded row for each loan that is never observed.

        Its `x` has only what changes from month to month.
        """
        moments = self._first_defaults() if rule.event == "cure" else self._observations(rule)
        observations = np.bincount(moments["loan"].to_numpy(), minlength=len(self.loans))
        unobserved = self.loans.select("loan").filter(observations == 0)
        moments = pl.concat([moments, unobserved], how="diagonal")
        # In the order of the store's files, while the rows are still narrow.
        years = moments.select(YEAR.cast(pl.Int16)).to_series().to_numpy()
        moments = moments.gather(np.argsort(years, kind="stable"))
        moments = self._describe(moments)
        loans = self.loans.drop(_NOT_FOR_LABELS).gather(moments["loan"])
        never = "never reached default" if rule.event == "cure" else "never live in an observation month"
        month = moments["month"]
        rows = loans.with_columns(month=month, opens=month + 1, x=moments["x"])
        months_unseen = pl.col("first_seen") - pl.col("first_payment")
        defaulted_unseen = pl.col("arrived_in_default") & (months_unseen >= rule.default_status)
        return rows.with_columns(
            excluded=first_reason(
                (pl.col("month").is_null(), never),
                (defaulted_unseen & (rule.event == "cure"), "already in default when first seen"),
            )
        )

    def _live(self, snapshots: pl.DataFrame, with_defaulted: bool = True) -> pl.DataFrame:
        month = snapshots["month"]
        spell = next_spell(self.spells, snapshots["loan"], month, "start", "exit", "status", "in_default")
        is_live = (spell["start"] <= month) & (spell["exit"] == Exit.OPEN)
        is_wanted = is_live if with_defaulted else is_live & ~spell["in_default"]
        return snapshots.hstack(spell.select("status", "in_default")).filter(is_wanted)

    def _observations(self, rule: Outcome) -> pl.DataFrame:
        assert rule.observe_every_months
        is_due = is_observed(pl.col("month"), rule.observe_every_months, self.coverage.step)
        return self._live(self.snapshots.filter(is_due), "default" not in (rule.event, rule.competing))

    def _first_defaults(self) -> pl.DataFrame:
        first = self.spells.filter("in_default").unique("loan", keep="first", maintain_order=True)
        moments = first.select("loan", "status", "in_default", month="start")
        return moments.join(self.snapshots, on=["loan", "month"], how="left", maintain_order="left")

    def _describe(self, moments: pl.DataFrame) -> pl.DataFrame:
        """`x` gains the behavioural features, ahead of any monthly columns of the user's."""
        loan = moments["loan"]
        month = moments["month"]
        behind = self.spells.filter(pl.col("status") >= 1)
        moments = moments.with_columns(self._market_rates(month))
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

    def _market_rates(self, month: pl.Series) -> pl.Series:
        calendar = pl.int_range(MONTHS_PER_LOAN, dtype=pl.Int32, eager=True).to_frame("month")
        rates = calendar.join_asof(self.market, on="month", tolerance=_STALE_AFTER_MONTHS)
        return rates["market_rate"].gather(month)
