"""The cells of a panel that decide its labels. Each method reads every cell on its own."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from vintagelab import months
from vintagelab.errors import StudyError
from vintagelab.sources.arrears import read_arrears
from vintagelab.sources.exits import read_exits
from vintagelab.sources.spells import Exit, Relief
from vintagelab.sources.tabular import numbers
from vintagelab.sources.tabular.cells import as_labels, as_text
from vintagelab.sources.tabular.columns import ColumnReader
from vintagelab.study.monthly_data import PanelData

_FLAGS = {
    **dict.fromkeys(("1", "y", "yes", "t", "true"), 1),
    **dict.fromkeys(("0", "n", "no", "f", "false"), 0),
}
_RELIEF = {
    **dict.fromkeys(("1", "y", "yes", "true", "f", "forbearance", "forborne", "disaster"), Relief.PLAN),
    **dict.fromkeys(("r", "t", "repayment", "trial", "deferral", "deferred"), Relief.WORKOUT),
    **dict.fromkeys(("0", "n", "no", "false", "none", "7", "9"), Relief.NONE),
}
_MOST_PERIODS = 999


@dataclass(frozen=True)
class PanelCells:
    reader: ColumnReader
    data: PanelData

    def dated(self, cells: pl.Series) -> tuple[pl.Series, int]:
        """The months of dates or of numbered periods, and the months that each stands for."""
        texts = numbers.without_blanks(as_text(self._without_missing(cells)))
        periods = texts.cast(pl.Float64, strict=False)
        is_numbered = periods.count() == texts.count() > 0 and (periods.abs() <= _MOST_PERIODS).all()
        if not is_numbered or (self.data.date_format and not self.data.origin):
            found, days = self.reader.dates(cells)
            return found, days.span
        if not self.data.origin:
            row = texts.is_not_null().arg_true()[0]
            raise StudyError(
                f"{self.reader.place(cells, row)}: '{cells[row]}' is no date. If it numbers a period, set "
                'data.origin to the month of period 0, as in "1999-12".'
            )
        elapsed = periods * months.MONTHS_IN[self.data.period]
        return (months.from_text(self.data.origin) + elapsed).cast(pl.Int32), 1

    def months(self, cells: pl.Series) -> pl.Series:
        return self.dated(cells)[0]

    def reporting_months(self, cells: pl.Series) -> pl.Series:
        """A report for 2015Q1 shows the loan at that quarter's end."""
        first, span = self.dated(cells)
        return first + (span - 1)

    def arrears(self, cells: pl.Series) -> pl.DataFrame:
        return read_arrears(self._filled(cells), days=not self.data.columns.status)

    def exits(self, cells: pl.Series) -> pl.DataFrame:
        found = read_exits(as_text(cells), self.data.exits)
        is_missing = self._without_missing(cells).is_null() & ~found["listed"]
        exits = found["exit"].set(is_missing, int(Exit.OPEN))
        if exits.has_nulls():
            mend = "List it in [data.exits], under default, prepayment, transfer, other or open."
            raise self._unknown(cells, exits.is_null(), mend)
        return pl.DataFrame({"exit": exits, "listed": is_missing | found["listed"]})

    def flags(self, cells: pl.Series) -> pl.Series:
        return self._coded(cells, _FLAGS, "Write 1 or 0.") == 1

    def relief(self, cells: pl.Series) -> pl.Series:
        return self._coded(cells, _RELIEF, "Write 1 or 0, or 'deferral' for a month of deferral.")

    def _coded(self, cells: pl.Series, codes: Mapping[str, int], mend: str) -> pl.Series:
        texts = self._filled(cells)
        labels = as_labels(texts).fill_null(texts).fill_null("0")
        values = labels.replace_strict(
            {code: int(value) for code, value in codes.items()}, default=None, return_dtype=pl.Int8
        )
        if values.has_nulls():
            raise self._unknown(cells, values.is_null(), mend)
        return values

    def _filled(self, cells: pl.Series) -> pl.Series:
        """Text, with null for each way to write "missing". A spreadsheet's error is a lost value."""
        texts = as_text(self._without_missing(cells))
        is_blank = numbers.without_blanks(texts).is_null() & ~texts.str.contains(numbers.SPREADSHEET_ERROR)
        return texts.set(is_blank.fill_null(False), None)

    def _without_missing(self, cells: pl.Series) -> pl.Series:
        """A 0 that means a missing score elsewhere still means a loan that is up to date."""
        return self.reader.without_missing(cells, kept=["0"])

    def _unknown(self, cells: pl.Series, which: pl.Series, mend: str) -> StudyError:
        row = which.arg_true()[0]
        return StudyError(
            f"{self.reader.place(cells, row)}: what does '{str(cells[row]).lower()}' mean? {mend}"
        )
