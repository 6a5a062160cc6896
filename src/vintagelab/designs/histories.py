"""A monthly source's settled histories on disk, a set of files for each year of origination."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import polars as pl


class HistoryPart(NamedTuple):
    year: int
    folder: Path
    hashes: dict[str, str]
    """The content of each table that the part has."""


@dataclass(frozen=True)
class Histories:
    """Nothing is read until it is asked for. Months are whole numbers, as in `vintagelab.months`."""

    parts: tuple[HistoryPart, ...] = ()
    step: int = 1
    """The months between a loan's reports: 3 in a quarterly panel, where each spell is one report."""
    through_transfers: bool = False
    """Whether `spells` and `months` go on after a transfer, which is then no exit."""

    def __bool__(self) -> bool:
        """False for a table, which has no histories."""
        return bool(self.parts)

    @property
    def years(self) -> tuple[int, ...]:
        return tuple(part.year for part in self.parts)

    @property
    def identity(self) -> list[dict[str, str]]:
        """Stands for the content in a cache key."""
        return [part.hashes for part in self.parts]

    def of_years(self, years: Sequence[int]) -> "Histories":
        return replace(self, parts=tuple(part for part in self.parts if part.year in years))

    def spells(self) -> pl.LazyFrame:
        """Runs of months in which nothing changed, in order within each loan, up to its first exit.

        | column | meaning |
        |---|---|
        | `loan_id`, `start`, `end` | both months are included; months with no row lie in no spell |
        | `status` | months in arrears; null where unknown, and `REPOSSESSED` |
        | `exit`, `exit_month` | an `Exit`, and when it took effect; an exit is a last spell of one month |
        | `forborne` | a forbearance plan shields these arrears |
        | `in_default` | at the threshold and not shielded, or leaving by a credit exit |
        | `cutoff` | the last month of the loan's file |
        """
        return self._scan_renewed("spells", "start")

    def loans(self) -> pl.LazyFrame:
        """A row for each loan: `loan_id`, `originated`, `first_payment`, `maturity`, `weight` and `contract`.

        Where the request asked for monthly rows, `x` holds its columns as they were first seen.
        """
        return self._scan("loans")

    def months(self) -> pl.LazyFrame:
        """A row for each loan live at each month's end. It exists only where `Request.monthly` is set.

        The columns are `loan_id`, `month`, `status`, `in_default`, `current_balance`, `current_rate`,
        `market_rate`, and `x`: the five behavioural features and a panel's monthly columns.
        """
        return self._scan_renewed("months", "month")

    def renewals(self) -> pl.LazyFrame | None:
        """Each transfer, as `cohorts.renewals` finds them. None without any, or without `months`."""
        parts = tuple(part for part in self.parts if "renewals" in part.hashes)
        return Histories(parts)._scan("renewals") if parts else None

    def _scan_renewed(self, name: str, month: str) -> pl.LazyFrame:
        renewals = self.renewals() if self.through_transfers else None
        if renewals is None:
            return self._scan(name)
        renewed = Histories(tuple(part for part in self.parts if "renewals" in part.hashes))
        others = self._scan(name).join(renewals, on="loan_id", how="anti")
        return pl.concat([others, renewed._scan(f"renewed_{name}")]).sort("loan_id", month)

    def _scan(self, name: str) -> pl.LazyFrame:
        return pl.scan_parquet([part.folder / f"{name}.parquet" for part in self.parts], glob=False)
