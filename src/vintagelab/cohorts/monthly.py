"""Labels rows from monthly histories.

A loan with first payment in March 2000 and a 24-month horizon has the window March 2000 to
February 2002. Status 6 in February 2002 is a default; in March 2002 it is not.
"""

from dataclasses import dataclass

import polars as pl

from vintagelab.cohorts import events
from vintagelab.cohorts.rows import IMMATURE, first_reason
from vintagelab.sources.spells import Coverage
from vintagelab.study.outcome import Outcome

LATE_ENTRY = "first seen after the event could have happened"
UNKNOWN_ARREARS = "arrears are unknown from inside the window on"
_SHOWN_BY_ARREARS = ("default", "cure")


@dataclass(frozen=True)
class Labeller:
    spells: pl.DataFrame
    """As `settle_histories` leaves them."""
    rule: Outcome
    coverage: Coverage

    def at_origination(self, loans: pl.DataFrame) -> pl.DataFrame:
        """A window for each of the loans, which are as `summarise_loans` leaves them."""
        undated = pl.col("originated").is_null() | pl.col("first_payment").is_null()
        # The first report of a quarterly panel covers the two months before it.
        first_covered = (self.coverage.starts or 0) - self.coverage.step + 1
        return loans.with_columns(
            month="originated",
            opens="first_payment",
            excluded=first_reason(
                (undated, "no origination or first payment date"),
                (pl.col("first_payment") < first_covered, "window opens before the data starts"),
            ),
        )

    def label(self, windows: pl.DataFrame) -> pl.DataFrame:
        """Rows with `opens` and their loan's summary gain the standard columns.

        They also gain `shuts`; `is_survivor`; and `forborne`, for arrears at the threshold under forbearance
        inside the window.
        """
        rule = self.rule
        rows = windows.with_columns(shuts=pl.col("opens") + rule.horizon - 1)
        rows = rows.hstack(events.time_to_end(rows, self.spells, rule))
        rows = rows.with_columns(event_known=self._reported(rule.event, rows))
        if rule.competing:
            rows = _first_of_two(rows.with_columns(rival_known=self._reported(rule.competing, rows)), rule)
        rows = rows.with_columns(
            seen_through=events.first_from_opening(rows, self._telling_spells(), "shuts")
        )
        rows = rows.with_columns(
            forborne=self._forborne(rows),
            is_survivor=pl.col("entry") > min(map(self._unseen_months, self._events())),
        )
        decided = pl.min_horizontal("closed", "seen_through", *self._known_columns())
        # Nobody knows when such a loan defaulted, and it was never at risk while it was seen.
        arrived_in_default = pl.col("arrived_in_default") & (pl.col("entry") > self._unseen_months("default"))
        return rows.with_columns(
            pl.when(~arrived_in_default).then(pl.col("duration", "cause")),
            outcome=pl.col("event_known").is_not_null(),
            known=pl.max_horizontal("shuts", decided) + rule.reporting_lag_months,
            event_known=pl.coalesce(self._known_columns()) + rule.reporting_lag_months,
            excluded=self._exclusion(decided),
        )

    def _forborne(self, rows: pl.DataFrame) -> pl.Expr:
        shielded = self.spells.filter(pl.col("forborne") & (pl.col("status") >= self.rule.default_status))
        if "default" not in self._events() or shielded.is_empty():
            return pl.lit(False)
        return (pl.col("shuts") >= events.first_from_opening(rows, shielded)).fill_null(False)

    def _events(self) -> list[str]:
        return [event for event in (self.rule.event, self.rule.competing) if event]

    def _known_columns(self) -> list[str]:
        return ["event_known", "rival_known"] if self.rule.competing else ["event_known"]

    def _reported(self, event: str, rows: pl.DataFrame) -> pl.Series:
        return events.reported_in_window(event, rows, self.spells, self.rule, self.coverage.step)

    def _reads_arrears(self, event: str) -> bool:
        return event in _SHOWN_BY_ARREARS and self.coverage.has_arrears

    def _telling_spells(self) -> pl.DataFrame:
        """The spells that can show that nothing had happened yet."""
        if any(map(self._reads_arrears, self._events())):
            return self.spells.filter(pl.col("status").is_not_null())
        return self.spells

    def _unseen_months(self, event: str) -> int:
        """How many of a window's first months may go unseen, since the event could not hide in them."""
        to_fall_behind = self.rule.default_status - 1 if self._reads_arrears(event) else 0
        return max(to_fall_behind, self.coverage.months_to_first_payment) + self.coverage.step - 1

    def _exclusion(self, decided: pl.Expr) -> pl.Expr:
        has_no_history = pl.col("cutoff").is_null()
        reason = first_reason(
            (has_no_history, "no monthly history"),
            (pl.col("first_seen") > pl.col("shuts"), "history starts after the window"),
            (pl.col("is_survivor"), LATE_ENTRY),
            (pl.col("shuts") > pl.col("cutoff"), IMMATURE),
            (decided.is_null() & (pl.col("last_seen") < pl.col("shuts")), "history stops inside the window"),
            (decided.is_null(), UNKNOWN_ARREARS),
        )
        return pl.when(has_no_history | pl.col("excluded").is_null()).then(reason).otherwise("excluded")


def _first_of_two(rows: pl.DataFrame, rule: Outcome) -> pl.DataFrame:
    """A loan has one exit, so only a default can meet a rival in one window, and it always comes first."""
    if rule.competing == "default":
        rows = rows.with_columns(event_known=pl.when(pl.col("rival_known").is_null()).then("event_known"))
    return rows.with_columns(competing=pl.col("rival_known").is_not_null() & pl.col("event_known").is_null())
