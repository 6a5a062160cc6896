"""Each loan's life as it was known in a given month, whatever the source.

| column | meaning |
|---|---|
| `loan` | its number in its vintage, the same whatever the month |
| `originated`, `opens` | the month it was made, and the month in which its age is 1 |
| `seen` | its first month in the data |
| `enters`, `last` | the first and last month in which it was at risk |
| `cause` | how it left in `last`; null if it had not. An event is dated when it became known |
| `matures`, `term` | the month of its last scheduled payment, and their number |
| `lent`, `first_rate`, `weight`, `x` | as when it was first seen |
| `first_late`, `last_late` | its first and last month in arrears |
| `renewals` | the months in which it transferred and stayed on the book |
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from vintagelab.cohorts.events import summarise_loans
from vintagelab.cohorts.schedule import amortised
from vintagelab.cohorts.timeline import key_of_month
from vintagelab.designs.histories import Histories
from vintagelab.designs.lives import TABLE_ENDS, Lives
from vintagelab.designs.row_files import scan_rows

UNKNOWN = -1
"""The arrears of a month that has no report."""
_CONTRACT = {
    "lent": pl.col("contract").struct.field("balance"),
    "first_rate": pl.col("contract").struct.field("rate"),
    "term": pl.col("contract").struct.field("term"),
}
_COLUMNS = (
    *("loan", "originated", "opens", "seen", "enters", "last", "cause", "matures", "term"),
    *("lent", "first_rate", "weight", "x", "first_late", "last_late"),
)


@dataclass(frozen=True)
class Vintage:
    """One year's loans, cut off at the end of `until`. Nothing later is ever loaded into a result."""

    lives: Lives
    year: int
    until: int

    @cached_property
    def loans(self) -> pl.DataFrame:
        loans = self._from_histories() if self.lives.is_monthly else self._from_table()
        ends = pl.col("ends")
        loans = loans.filter(pl.col("seen") <= self.until).with_columns(
            **_CONTRACT,
            last=ends.clip(upper_bound=self.until),
            cause=pl.when(ends <= self.until).then("cause"),
        )
        if not self.lives.is_monthly:
            # A table's order can depend on how its loans ended, and samples are drawn in order.
            own = [
                name
                for name in loans["x"].struct.fields
                if name in self.lives.features and name not in self.lives.economic
            ]
            features = [pl.struct(pl.col("x").struct.field(name) for name in own).alias("x")] if own else []
            loans = loans.sort("opens", pl.struct(*features, "contract", "weight", "last", "cause").hash())
        return self._with_renewals(loans.select(_COLUMNS))

    def live(self) -> pl.DataFrame:
        """The loans on the book at the end of `until`, ready for the next month."""
        loans = self.loans.filter(pl.col("cause").is_null(), pl.col("last") == self.until)
        loans = self.before(loans.with_columns(month=self.until + 1))
        return loans.with_columns(arrears=self.arrears(loans, 1))

    def before(self, loans: pl.DataFrame) -> pl.DataFrame:
        """The loans with `balance` and `rate` as their `month` begins: as last reported, then by schedule."""
        scheduled = loans.select(at=pl.col("matures") - pl.col("term"), balance="lent", rate="first_rate")
        if self.lives.is_monthly:
            reported = self._latest(loans, loans["month"] - 1)
            scheduled = scheduled.with_columns(
                reported[name].fill_null(scheduled[name]) for name in ("at", "balance", "rate")
            )
        left = (loans["matures"] - scheduled["at"]).to_numpy()
        paid = (loans["month"] - 1 - scheduled["at"]).fill_null(0).to_numpy()
        balance = amortised(scheduled["balance"].to_numpy(), scheduled["rate"].to_numpy(), left, paid)
        return loans.with_columns(balance=balance, rate=scheduled["rate"].fill_null(np.nan))

    def products(self, loans: pl.DataFrame, fix: str | None) -> pl.DataFrame:
        """The loans with `renewed`, their latest transfer before `month`, and its `renewed_fix_ends`."""
        if not (fix and self.lives.through_transfers):
            return loans
        loans = loans.with_row_index("row")
        earlier = (
            loans.select("row", "month", "renewals")
            .explode("renewals")
            .filter(pl.col("renewals") < pl.col("month"))
        )
        latest = earlier.group_by("row").agg(renewed=pl.max("renewals"))
        loans = loans.join(latest, on="row", how="left", maintain_order="left").drop("row")
        rows = self.monthly_rows()
        is_monthly = fix in dict(rows.collect_schema()["x"].to_schema())  # type: ignore[attr-defined]
        months_left = pl.col("x").struct.field(fix) if is_monthly else pl.lit(None, pl.Float64)
        # The transfer's own row may still show the old product.
        ends = rows.select(
            "loan", renewed=pl.col("month") - self.lives.step, renewed_fix_ends=pl.col("month") + months_left
        )
        return loans.join(ends.collect(), on=["loan", "renewed"], how="left", maintain_order="left")

    def arrears(self, loans: pl.DataFrame, months_back: int) -> np.ndarray:
        """Months in arrears, as known that many months before each loan's `month`."""
        if not self.lives.is_monthly or self.reports.is_empty():
            return np.full(len(loans), UNKNOWN, np.int8)
        wanted = key_of_month(
            loans["loan"], loans["month"] - months_back - self.lives.rule.reporting_lag_months
        )
        found = np.searchsorted(self._keys, wanted).clip(max=len(self._keys) - 1)
        return np.where(self._keys[found] == wanted, self.reports["status"].to_numpy()[found], UNKNOWN)

    @cached_property
    def reports(self) -> pl.DataFrame:
        """Each live loan-month's `status`, `balance` and `rate`, and when that balance was reported, `at`."""
        # Early agency files report a balance of zero for a loan's first six months.
        has_balance = pl.col("current_balance") > 0
        latest = {
            "at": pl.when(has_balance).then("month"),
            "balance": pl.when(has_balance).then("current_balance"),
            "rate": pl.col("current_rate"),
        }
        status = pl.col("status").clip(upper_bound=self.lives.rule.default_status).fill_null(UNKNOWN)
        carried = {name: value.forward_fill().over("loan") for name, value in latest.items()}
        return self.monthly_rows().select("loan", "month", status.cast(pl.Int8), **carried).collect()

    def monthly_rows(self) -> pl.LazyFrame:
        """The rows of `Histories.months`, with `loan`, in order."""
        rows = self._histories.months().filter(pl.col("month") <= self.until)
        return self._numbered(rows)

    @cached_property
    def _keys(self) -> np.ndarray:
        return key_of_month(self.reports["loan"], self.reports["month"])

    def _latest(self, loans: pl.DataFrame, month: pl.Series) -> pl.DataFrame:
        found = np.searchsorted(self._keys, key_of_month(loans["loan"], month), "right") - 1
        owners = np.append(self.reports["loan"].to_numpy(), -1)
        places = pl.Series(found).set(pl.Series(owners[found] != loans["loan"].to_numpy()), None)
        return self.reports.select(pl.col("at", "balance", "rate").gather(places))

    @property
    def _histories(self) -> Histories:
        return self.lives.histories.of_years([self.year])

    def _with_renewals(self, loans: pl.DataFrame) -> pl.DataFrame:
        found = self._histories.renewals() if self.lives.through_transfers else None
        if found is None:
            return loans.with_columns(renewals=pl.lit([], pl.List(pl.Int32)))
        renewals = self._numbered(found).collect().join(loans.select("loan", "last", "cause"), on="loan")
        while_live = renewals.filter(pl.col("month") <= pl.col("last") - pl.col("cause").is_not_null())
        listed = while_live.group_by("loan").agg(renewals=pl.col("month").cast(pl.Int32).sort())
        return loans.join(listed, on="loan", how="left", maintain_order="left").with_columns(
            pl.col("renewals").fill_null([])
        )

    def _listed(self) -> pl.LazyFrame:
        return self._histories.loans().with_row_index("loan")

    def _numbered(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.join(self._listed().select("loan_id", "loan"), on="loan_id", maintain_order="left")

    def _from_table(self) -> pl.DataFrame:
        path = next(part.path for part in self.lives.store.parts if part.year == self.year)
        rows = (
            scan_rows([path])
            .cast({"cause": pl.String})
            .collect()
            .with_row_index("loan")
            .drop_nulls("duration")
        )
        nothing = pl.lit(None, pl.Int32)
        return rows.with_columns(
            originated="opens",
            seen=pl.col("opens") + pl.col("entry"),
            enters=pl.col("opens") + pl.col("entry") + (pl.col("entry") > 0),
            ends=pl.when(pl.col("cause").is_null()).then(self.until).otherwise(self.lives.known(TABLE_ENDS)),
            matures=pl.col("opens") + _CONTRACT["term"],
            first_late=nothing,
            last_late=nothing,
        )

    def _from_histories(self) -> pl.DataFrame:
        begun = self._histories.spells().filter(pl.col("start") <= self.until)
        spells = self._numbered(begun).with_columns(pl.col("end").clip(upper_bound=self.until)).collect()
        is_late = pl.col("status") >= 1
        troubles = spells.group_by("loan").agg(
            defaulted=pl.col("start").filter("in_default").min(),
            first_late=pl.col("start").filter(is_late).min(),
            last_late=pl.col("end").filter(is_late).max(),
        )
        loans = summarise_loans(self._listed().collect(), spells).join(
            troubles, on="loan", maintain_order="left"
        )
        loans = loans.drop_nulls("first_payment").with_columns(
            cause=pl.when(pl.col("defaulted").is_not_null())
            .then(pl.lit("default"))
            .otherwise(pl.col("left_by").cast(pl.String)),
            opens="first_payment",
            seen="first_seen",
            matures="maturity",
        )
        # A loan that turns up later than its first payment is there only because it had lasted so long.
        is_survivor = (pl.col("seen") > pl.col("opens")) | pl.col("arrived_in_default")
        enters = (
            pl.when(is_survivor)
            .then(pl.col("seen") + 1)
            .otherwise(pl.min_horizontal("opens", pl.col("seen") + 1))
        )
        loans = loans.with_columns(
            enters=enters, ends=self.lives.known(pl.coalesce("defaulted", "last_seen"))
        )
        return self._with_first_values(loans.filter(~pl.col("arrived_in_default")))

    def _with_first_values(self, loans: pl.DataFrame) -> pl.DataFrame:
        """In a behavioural study a panel's own columns are only in its monthly rows."""
        fixed = loans["x"].struct.fields
        monthly = self.monthly_rows().collect_schema()["x"].fields  # type: ignore[attr-defined]
        wanted = [field.name for field in monthly if field.name not in fixed]
        if not self.lives.rule.observed_in_life or not wanted:
            return loans
        firsts = (
            self.monthly_rows().unique("loan", keep="first", maintain_order=True).select("loan", first="x")
        )
        loans = loans.join(firsts.collect(), on="loan", maintain_order="left")
        own = loans["x"].struct.unnest().with_columns(loans["first"].struct.field(name) for name in wanted)
        return loans.with_columns(x=own.to_struct())


def vintages(lives: Lives, until: int) -> Iterator[Vintage]:
    """One at a time, so that each is forgotten before the next is read."""
    return (Vintage(lives, year, until) for year in lives.years if year <= until // 12)
