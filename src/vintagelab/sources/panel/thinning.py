"""Drops a panel's rows that only repeat the row above a month later, before they cost anything more."""

import numpy as np
import polars as pl

from vintagelab.errors import StudyError
from vintagelab.sources.distinct import by_distinct
from vintagelab.sources.panel.cells import PanelCells
from vintagelab.sources.spells import Watch, is_observed
from vintagelab.sources.tabular.columns import ColumnReader
from vintagelab.sources.tabular.table import Batch, tidy
from vintagelab.study.monthly_data import PanelData


class Thinner:
    def __init__(self, data: PanelData, deciding: list[str], watch: Watch) -> None:
        """A row is dropped only if it has the same cells as the row above in the columns `deciding`."""
        self.data = data
        self.deciding = deciding
        self.watch = watch
        self._meanings = PanelCells(ColumnReader("", data, None), data)
        self._month_of: dict[object, int | None] = {}
        self._lines: list[np.ndarray] = []
        self._months: list[np.ndarray] = []

    def rows_to_keep(self, batch: Batch) -> np.ndarray:
        """The cells are as the file has them, and may include lines that hold no loan."""
        is_kept = ~self._continues(batch.cells)
        self._lines.append(batch.lines.to_numpy()[is_kept])
        self._months.append(np.diff(np.flatnonzero(is_kept), append=len(is_kept)).astype(np.int32))
        return is_kept

    def take_months(self, lines: pl.Series) -> pl.Series:
        """How many monthly rows each line stands for. They are among those kept since this was last asked."""
        months = np.concatenate(self._months)[np.searchsorted(np.concatenate(self._lines), lines.to_numpy())]
        self._lines = []
        self._months = []
        return pl.Series(months)

    def _continues(self, cells: pl.DataFrame) -> np.ndarray:
        never = np.zeros(len(cells), bool)
        if self.watch.every_months == 1 or cells.is_empty():
            return never
        same = pl.repeat(True, len(cells), eager=True)
        for column in cells.select(pl.selectors.by_name(self.deciding)):
            same &= column.eq_missing(column.shift())
            if 2 * same.sum() < len(cells):
                return never
        try:
            month, spelling = by_distinct(cells[self.data.columns.month], self._read_months)
        except StudyError:
            return never  # The full reading will skip the line, or refuse it by its number.
        # Each way that a month is written is kept once, since any of them may settle how all are read.
        is_known = spelling <= spelling.cum_max().shift()
        continues = same & is_known & (month.diff() == 1)
        if self.watch.every_months:
            continues &= ~pl.select(is_observed(pl.lit(month), self.watch.every_months)).to_series()
        return continues.fill_null(False).to_numpy()

    def _read_months(self, values: pl.Series) -> pl.DataFrame:
        """Most batches hold no month that the one before did not."""
        texts = values.to_list()
        if not self._month_of.keys() >= set(texts):
            self._month_of = dict(zip(texts, self._meanings.reporting_months(tidy(values)), strict=True))
        months = pl.Series([self._month_of[text] for text in texts], dtype=pl.Int32)
        return pl.DataFrame({"month": months, "spelling": np.arange(len(values), dtype=np.int32)})
