"""What a design needs to know of the data before any row is loaded."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from vintagelab.cohorts.rows import IMMATURE, IS_LABELLED, YEAR, outcome_as_of
from vintagelab.designs.plan import Selection


def count_rows(rows: pl.DataFrame) -> pl.DataFrame:
    late_event = pl.when(pl.col("event_known") > pl.col("known")).then("event_known")
    return rows.group_by("month", "known", "outcome", "excluded", event_known=late_event).len("rows")


@dataclass(frozen=True)
class Census:
    counts: pl.DataFrame
    """`count_rows` over every row."""
    _counted: dict[tuple, tuple[int, int, int]] = field(default_factory=dict, repr=False, compare=False)

    def by_year(self, condition: pl.Expr) -> dict[int, int]:
        year = YEAR.alias("year")
        return dict(self.counts.filter(condition).group_by(year).agg(pl.sum("rows")).sort("year").iter_rows())

    @cached_property
    def labelled(self) -> dict[int, int]:
        return self.by_year(IS_LABELLED)

    @cached_property
    def immature(self) -> dict[int, int]:
        return self.by_year(pl.col("excluded") == IMMATURE)

    def tally(self, selection: Selection) -> tuple[int, int, int]:
        """Rows, events, and labelled rows left out because their window was still open.

        For a random part of the data, the counts are those expected.
        """
        rows, events, left_out = self._count(selection.years, selection.as_of)
        share = 1.0
        if held := selection.held_out:
            share = held.share if held.is_test else 1 - held.share
        if selection.sample and rows:
            share = min(share, selection.sample.size / rows)
        return round(rows * share), round(events * share), left_out

    def _count(self, years: tuple[int, ...], as_of: int | None) -> tuple[int, int, int]:
        if (years, as_of) not in self._counted:
            labelled = self.counts.filter(YEAR.is_in(years), IS_LABELLED)
            known = labelled if as_of is None else labelled.filter(pl.col("known") <= as_of)
            rows, events = known.select(
                pl.sum("rows"), events=(pl.col("rows") * outcome_as_of(as_of)).sum()
            ).row(0)
            self._counted[years, as_of] = rows, events, int(labelled["rows"].sum()) - rows
        return self._counted[years, as_of]
