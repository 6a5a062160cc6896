"""Drops a panel's rows that only repeat the row above a month later, before they cost anything more."""

from contextlib import suppress

import numpy as np
import polars as pl

from vintagelab.errors import StudyError
from vintagelab.sources.panel.cells import PanelCells
from vintagelab.sources.spells import Watch, is_observed
from vintagelab.sources.tabular.columns import ColumnReader
from vintagelab.sources.tabular.likeness import Likeness
from vintagelab.sources.tabular.table import tidy
from vintagelab.study.monthly_data import PanelData

_MONTH = pl.col("month")


class Thinner:
    def __init__(self, data: PanelData, watch: Watch) -> None:
        self.watch = watch
        self._meanings = PanelCells(ColumnReader("", data, None), data)
        self._month_of: dict[object, int | None] = {}
        self._lines: list[np.ndarray] = []
        self._months: list[np.ndarray] = []

    def rows_to_keep(self, likeness: Likeness | None, lines: np.ndarray) -> np.ndarray:
        is_kept = np.ones(len(lines), bool)
        # The full reading will skip a line whose month cannot be read, or refuse it by its number.
        with suppress(StudyError):
            is_kept[1:] = ~self._continues(likeness) if likeness else True
        kept = np.flatnonzero(is_kept)
        self._lines.append(lines[kept])
        self._months.append(np.diff(kept, append=len(lines)).astype(np.int32))
        return is_kept

    def take_months(self, lines: pl.Series) -> pl.Series:
        """How many monthly rows each line stands for. They are among those kept since this was last asked."""
        months = np.concatenate(self._months)[np.searchsorted(np.concatenate(self._lines), lines.to_numpy())]
        self._lines = []
        self._months = []
        return pl.Series(months)

    def _continues(self, likeness: Likeness) -> np.ndarray:
        """For each row but the first."""
        is_alike, spellings, spelling = likeness
        months = self._read_months(spellings).to_frame("month")
        may_drop = ~is_observed(_MONTH, self.watch.every_months) if self.watch.every_months else pl.lit(True)
        month = months.select(_MONTH.fill_null(-1)).to_series().to_numpy()
        follows = months.select(pl.when(may_drop).then(_MONTH - 1).fill_null(-2)).to_series().to_numpy()
        # Each way that a month is written is kept once, since any of them may settle how all are read.
        is_known = spelling[1:] <= np.maximum.accumulate(spelling)[:-1]
        return is_alike[1:] & is_known & (follows[spelling[1:]] == month[spelling[:-1]])

    def _read_months(self, values: pl.Series) -> pl.Series:
        """Most batches hold no month that the one before did not."""
        texts = values.to_list()
        if not self._month_of.keys() >= set(texts):
            self._month_of = dict(zip(texts, self._meanings.reporting_months(tidy(values)), strict=True))
        return pl.Series([self._month_of[text] for text in texts], dtype=pl.Int32)
