"""One batch of a panel's cells, as the rows that `gather_history` takes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from vintagelab.errors import StudyError
from vintagelab.sources.distinct import Read, by_distinct
from vintagelab.sources.exits import UNLISTED_EXITS
from vintagelab.sources.panel.cells import PanelCells
from vintagelab.sources.spells import Exit, Relief
from vintagelab.sources.tabular.cells import as_labels
from vintagelab.sources.tabular.places import Places
from vintagelab.sources.tabular.table import Table
from vintagelab.sources.tally import Tally


@dataclass(frozen=True)
class PanelBatch:
    cells: pl.DataFrame
    lines: pl.Series
    table: Table
    meanings: PanelCells

    def rows(self, tally: Tally) -> pl.DataFrame:
        """All of their columns but `loan_id` and `end`."""
        mapped = self.meanings.data.columns
        month = self._read(self.cells[mapped.month], PanelCells.reporting_months)
        for column in (self.cells[mapped.id], month):
            if column.has_nulls():
                place = self._place(column.is_null())
                raise StudyError(f"{place}: '{column.name}' is empty. Every row needs a loan and a month.")
        exits = self._exits(tally)
        is_open = exits == Exit.OPEN
        effective = month
        if mapped.exit_date:
            # An open loan's cell often holds a filler.
            effective = self._read(
                self.cells[mapped.exit_date].set(is_open, None), PanelCells.months
            ).fill_null(month)
        return pl.select(
            *self._arrears(),
            start=month,
            exit=exits,
            exit_month=effective.set(is_open, None),
            relief=self._relief(),
            file=pl.lit(f"{self.table.name}, {self.table.ledger.unit}"),
            line=self.lines.cast(pl.Int64),
        )

    def _arrears(self) -> list[pl.Series | pl.Expr]:
        mapped = self.meanings.data.columns
        name = mapped.status or mapped.days_past_due
        if not name:
            return [pl.lit(None, pl.Int16).alias(column) for column in ("status", "at_most", "cell")]
        return [*self._read(self.cells[name], PanelCells.arrears), self.cells[name].alias("cell")]

    def _exits(self, tally: Tally) -> pl.Series:
        mapped = self.meanings.data.columns
        exits = pl.zeros(len(self.cells), pl.Int8, eager=True)
        if mapped.exit:
            exits, is_listed = self._read(self.cells[mapped.exit], PanelCells.exits)
            if not is_listed.all():
                tally.add("exits", UNLISTED_EXITS, int((~is_listed).sum()), self._place(~is_listed))
        # A default that is then repaid in the same month stays a default.
        for name, kind in ((mapped.prepayment, Exit.PREPAYMENT), (mapped.default, Exit.DEFAULT)):
            if name:
                exits = exits.set(self._read(self.cells[name], PanelCells.flags), int(kind))
        return exits

    def _relief(self) -> pl.Series | pl.Expr:
        name = self.meanings.data.columns.forbearance
        if not name:
            return pl.lit(Relief.NONE, pl.Int8)
        relief = self._read(self.cells[name], PanelCells.relief)
        if (relief != Relief.NONE).all() and as_labels(self.cells[name]).is_in(["t", "f"]).all():
            raise StudyError(
                f"{self.table.name}, column '{name}': F may be false or forbearance. Write 1 or 0."
            )
        return relief

    def _read(self, cells: pl.Series, read: Callable[[PanelCells, pl.Series], Read]) -> Read:
        try:
            return by_distinct(cells, lambda values: read(self.meanings, values))
        except StudyError:
            # The distinct values have no lines. Reading the whole column raises again, and names one.
            placed = replace(self.meanings.reader, places=Places().add(self.table, self.lines))
            return read(replace(self.meanings, reader=placed), cells)

    def _place(self, which: pl.Series) -> str:
        return Places().add(self.table, self.lines).of(which.arg_true()[0])
