"""A study's loans from start to exit, whatever the source, to be read a vintage at a time."""

from dataclasses import dataclass, replace

import polars as pl

from vintagelab.cohorts.rows import UNDATED
from vintagelab.designs.histories import Histories
from vintagelab.designs.store import Store
from vintagelab.study.outcome import Outcome

TABLE_ENDS = pl.col("opens") + pl.col("duration") - 1


@dataclass(frozen=True)
class Lives:
    """Small enough to send to a worker."""

    store: Store
    features: tuple[str, ...]
    rule: Outcome
    observed_until: int | None = None
    economic: tuple[str, ...] = ()
    """Those of the features that come from series, which a design may also have joined to the rows."""
    through_transfers: bool = False
    """Whether a loan that transfers stays on the book, with a new product."""

    @property
    def histories(self) -> Histories:
        return replace(self.store.histories(), through_transfers=self.through_transfers)

    @property
    def is_monthly(self) -> bool:
        return bool(self.histories)

    @property
    def step(self) -> int:
        return self.histories.step

    @property
    def years(self) -> list[int]:
        years = self.histories.years or [part.year for part in self.store.parts]
        return [year for year in years if year != UNDATED]

    @property
    def identity(self) -> list[object]:
        rows = [(part.labels, part.columns) for part in self.store.parts]
        settings = (self.features, self.rule, self.observed_until, self.through_transfers)
        return [self.histories.identity or rows, *settings]

    def as_seen_in(self, month: int) -> "Lives":
        """Loans are followed through transfers if, by that month, the data had gone on after most of them."""
        renewals = self.histories.renewals()
        if renewals is None:
            return self
        went_on = (pl.col("resumed") <= month).fill_null(False).mean() > 0.5
        found = renewals.filter(pl.col("month") < month).select(went_on).collect().item()
        return replace(self, through_transfers=bool(found))

    def first_month(self) -> int:
        """The first month in which a loan was seen."""
        if self.is_monthly:
            return self.histories.spells().select(pl.min("start")).collect().item()
        return self._rows().select((pl.col("opens") + pl.col("entry")).min()).collect().item()

    def last_month(self) -> int:
        """The last month that the data covers."""
        if self.is_monthly:
            return self.histories.spells().select(pl.max("cutoff")).collect().item()
        # A loan that is still open was censored a reporting lag before the data ends.
        ends = self.known(TABLE_ENDS) + pl.col("cause").is_null() * self.rule.reporting_lag_months
        is_known = (pl.col("duration") > 0) | pl.col("cause").is_not_null()
        latest = pl.max_horizontal(ends.filter(is_known).max(), pl.max("opens"))
        return self.observed_until or self._rows().select(latest).collect().item()

    def known(self, happened: pl.Expr) -> pl.Expr:
        """When an ending became known. The reporting lag holds for defaults and for the study's event."""
        is_slow = pl.col("cause").is_in(["default", self.rule.event]).fill_null(False)
        return happened + is_slow * self.rule.reporting_lag_months

    def _rows(self) -> pl.LazyFrame:
        return self.store.scan("opens", "entry", "duration", "cause")
