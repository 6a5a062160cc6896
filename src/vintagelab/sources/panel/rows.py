"""Streams a panel's rows, and remembers each loan's first on the way."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from vintagelab.errors import StudyError
from vintagelab.sources.panel.batch import PanelBatch
from vintagelab.sources.panel.cells import PanelCells
from vintagelab.sources.panel.thinning import Thinner
from vintagelab.sources.spells import Exit, Watch
from vintagelab.sources.tabular.cells import as_text
from vintagelab.sources.tabular.columns import ColumnReader
from vintagelab.sources.tabular.likeness import Sieve
from vintagelab.sources.tabular.table import Table
from vintagelab.sources.tally import Tally
from vintagelab.study.monthly_data import PanelData

_EXIT_KEYS = ("exit", "exit_date", "default", "prepayment")
SKIM_FROM_BYTES = 100_000_000
"""For less, loading the compiled pass costs more than it saves."""
_NEVER = np.iinfo(np.int32).max
_COMPACT_AFTER_BATCHES = 20


class PanelRows:
    """Until `named` is called, `loan_id` is a number, which is far quicker to sort and compare than text."""

    reader: ColumnReader
    """The one that suits the first rows."""

    def __init__(
        self, tables: list[Table], data: PanelData, carried: dict[str, str], watch: Watch, size: int
    ) -> None:
        """`carried` maps the columns that go along as `cells` to the keys that name them.

        `size` is the files' bytes.
        """
        self.tables = tables
        self.data = data
        self.carried = list(dict.fromkeys([data.columns.id, *carried]))
        deciding = data.columns.named("status", "days_past_due", "forbearance", *_EXIT_KEYS)
        self.keys = {**data.columns.named("id"), **carried, **deciding, **data.columns.named("month")}
        self.alike = {**data.columns.named("id"), **deciding}
        self.thinner = Thinner(data, watch)
        self.skims = size >= SKIM_FROM_BYTES
        self.tally = Tally()
        self._ids = pl.Series(dtype=pl.Categorical(pl.Categories.random()))
        self._first_months = np.zeros(0, np.int32)
        self._first_rows: list[pl.DataFrame] = []
        self._announced: list[pl.DataFrame] = []

    def batches(self) -> Iterator[pl.DataFrame]:
        """Rows as `gather_history` takes them."""
        mapped = self.data.columns
        for table in self.tables:
            sieve = self._sieve(table)
            for cells, lines in table.read_stored(self.keys, mapped.month, sieve=sieve):
                months = self.thinner.take_months(lines) if sieve else 1
                if cells.is_empty():
                    continue
                if not self._first_rows:
                    self.reader = ColumnReader.of(table, cells, self.data)
                cells = cells.with_columns(as_text(cells[mapped.id]))
                rows = PanelBatch(cells, lines, table, PanelCells(self.reader, self.data)).rows(self.tally)
                rows = rows.with_columns(end=rows["start"] + months - 1)
                # The categories live only as long as a column that uses them.
                self._ids = cells[mapped.id].cast(self._ids.dtype)
                carried = cells.select(pl.selectors.by_name(self.carried)).to_struct()
                rows = self._hold_back_exits(
                    rows.with_columns(loan_id=self._ids.to_physical(), cells=carried)
                )
                self._note_first_rows(rows)
                yield rows
        if not self._first_rows:
            raise StudyError(f"{self.tables[0].name}: the table has no rows.")

    def _sieve(self, table: Table) -> Sieve | None:
        """A row is dropped only if it has the id and the deciding cells of the row above."""
        if self.thinner.watch.every_months == 1:
            return None
        positions = {column: table.position(column, key) for column, key in self.keys.items()}
        alike = sorted({positions[column] for column in self.alike})
        return Sieve(alike, positions[self.data.columns.month], self.thinner.rows_to_keep, self.skims)

    def named(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(loan_id=self._names.gather(rows["loan_id"]))

    @cached_property
    def _names(self) -> pl.Series:
        numbers = pl.int_range(len(self._first_months), dtype=pl.UInt32, eager=True)
        return numbers.cat.to(self._ids.dtype).cast(pl.String)

    def first_rows(self) -> pl.DataFrame:
        """`loan_id`, `start` and `cells`. A loan has several only if its first month is given twice."""
        rows = pl.concat(self._first_rows, how="vertical_relaxed")
        return rows.filter(rows["start"].to_numpy() == self._first_months[rows["loan_id"].to_numpy()])

    def announced_exits(self) -> pl.DataFrame:
        """`loan_id`, `exit` and `exit_month` of the exits that a row showed before their date."""
        return pl.concat(self._announced).unique()

    def _hold_back_exits(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Some exports repeat a loan's exit and its date on all of its rows. It is open until that date."""
        repeats = (pl.col("exit") != Exit.OPEN) & (pl.col("end") > pl.col("start"))
        if rows.select(repeats.any()).item():
            months = pl.int_ranges("start", pl.col("end") + 1, dtype=pl.Int32)
            each_month = (
                rows.filter(repeats).with_columns(start=months).explode("start").with_columns(end="start")
            )
            rows = pl.concat([rows.filter(~repeats), each_month])
        is_early = (rows["exit_month"] > rows["start"]).fill_null(False)
        self._announced.append(rows.select("loan_id", "exit", "exit_month").filter(is_early).unique())
        if not is_early.any():
            return rows
        return rows.with_columns(
            rows["exit"].set(is_early, int(Exit.OPEN)), rows["exit_month"].set(is_early, None)
        )

    def _note_first_rows(self, rows: pl.DataFrame) -> None:
        loans = rows["loan_id"].to_numpy()
        months = rows["start"].to_numpy()
        new_loans = max(0, int(loans.max()) + 1 - len(self._first_months))
        self._first_months = np.pad(self._first_months, (0, new_loans), constant_values=_NEVER)
        np.minimum.at(self._first_months, loans, months)
        is_first = months == self._first_months[loans]
        self._first_rows.append(rows.select("loan_id", "start", "cells").filter(is_first))
        if len(self._first_rows) > _COMPACT_AFTER_BATCHES:
            self._first_rows = [self.first_rows()]
