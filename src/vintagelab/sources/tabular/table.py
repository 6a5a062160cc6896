"""One opened table, whatever kind of file it came from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from statistics import multimode
from typing import NamedTuple

import numpy as np
import polars as pl

from vintagelab.errors import StudyError, suggest
from vintagelab.names import fold
from vintagelab.sources.tabular.cells import as_text
from vintagelab.sources.tabular.ledger import CAPTION, EMPTY, REPEATED_HEADER, TOTAL, Ledger
from vintagelab.sources.tabular.likeness import Likeness, Sieve

HEAD_ROWS = 50
"""How many rows are searched for the header."""
_THINNED_ROWS = 100_000
_MOST_WAITING = 12
_SUMMARY = r"(?i)^\s*((\d{4}|grand|sub) ?)?(totals?|average)( \d{4})?:?\s*$"


class Batch(NamedTuple):
    cells: pl.DataFrame
    lines: pl.Series
    """Each row's line in a text file, or its row in any other, from 1."""


@dataclass
class Table:
    name: str
    header: list[str]
    load: Callable[[list[int]], Iterator[Batch]]
    """Yields at least the columns at the given positions, each named by its position."""
    ledger: Ledger
    separator: str | None = None
    """Empty for a workbook, and None for a file whose columns have types."""
    categories: tuple[str, ...] = ()
    """Columns that the file itself declares to be categories."""
    load_sifted: Callable[[Sieve], Iterator[Batch]] | None = None
    """What `sifted` would leave of `load`'s batches, where there is a faster way to it."""

    def has(self, column: str) -> bool:
        return fold(column) in map(fold, self.header)

    def position(self, column: str, key: str) -> int:
        exact = [at for at, name in enumerate(self.header) if name == column]
        found = exact or [at for at, name in enumerate(self.header) if fold(name) == fold(column)]
        if not found:
            raise StudyError(f"{key}: {self.name} has no column '{column}'. {suggest(column, self.header)}")
        if len(found) > 1:
            raise StudyError(f"{key}: {self.name} has {len(found)} columns called '{column}'. Rename one.")
        return found[0]

    def read(self, keys: dict[str, str]) -> Iterator[pl.DataFrame]:
        """The cells of `read_stored`, all as text."""
        for batch in self.read_stored(keys):
            yield pl.DataFrame([as_text(column) for column in batch.cells])

    def read_stored(
        self,
        keys: dict[str, str],
        date: str | None = None,
        outcome: str | None = None,
        sieve: Sieve | None = None,
    ) -> Iterator[Batch]:
        """The columns in `keys`, which maps each to the study key that names it, in their stored types.

        Empty cells are null. Lines that hold no loan go to the ledger. The column `date`, or else
        `outcome`, tells a row of totals from a loan that only starts with such a word. The rows that a
        `sieve` drops count as data.
        """
        positions = {column: self.position(column, key) for column, key in keys.items()}
        wanted = sorted(set(positions.values()))
        for stored, lines in self._thinned(wanted, sieve) if sieve else self.load(wanted):
            cells = pl.DataFrame([tidy(stored[str(at)]).rename(name) for name, at in positions.items()])
            batch = Batch(cells, lines)
            if self.separator is not None:
                batch = self._without_filler(batch, stored, date, outcome)
            self.ledger.rows += len(batch.lines)
            yield batch

    def _thinned(self, positions: list[int], sieve: Sieve) -> Iterator[Batch]:
        """What is left of several batches goes on as one, since every later step has a cost for each."""

        def keep(likeness: Likeness | None, lines: np.ndarray) -> np.ndarray:
            is_kept = sieve.keep(likeness, lines)
            self.ledger.rows += len(lines) - int(np.count_nonzero(is_kept))
            return is_kept

        counting = replace(sieve, keep=keep)
        if self.load_sifted:
            batches = self.load_sifted(counting)
        else:
            batches = (sifted(batch, counting) for batch in self.load(positions))
        waiting: list[Batch] = []
        for kept in batches:
            waiting.append(kept)
            if sum(len(batch.lines) for batch in waiting) >= _THINNED_ROWS or len(waiting) >= _MOST_WAITING:
                yield _joined(waiting)
                waiting = []
        if waiting:
            yield _joined(waiting)

    def _without_filler(
        self, batch: Batch, stored: pl.DataFrame, date: str | None, outcome: str | None
    ) -> Batch:
        first = stored.to_series(0)
        has_gap = batch.cells.select(pl.any_horizontal(pl.nth(0).is_null(), pl.nth(-1).is_null())).to_series()
        is_odd = has_gap | self._may_lead_filler(first)
        suspects = is_odd.fill_null(True).arg_true()
        if suspects.is_empty():
            return batch
        self._refuse_other_headers(stored[suspects], batch.lines[suspects])
        reasons = self._filler_reasons(stored[suspects], _is_no_loan(batch.cells[suspects], date, outcome))
        if not reasons.count():
            return batch
        for reason in reasons.drop_nulls().unique().sort():
            self.ledger.skip(reason, batch.lines[suspects].filter(reasons == reason).to_list())
        is_kept = pl.repeat(True, len(stored), eager=True).scatter(suspects, reasons.is_null())
        return Batch(batch.cells.filter(is_kept), batch.lines.filter(is_kept))

    def _may_lead_filler(self, first: pl.Series) -> pl.Series:
        is_name = first.str.strip_chars().is_in(list(filter(None, self.header)))
        return is_name | first.str.starts_with("\ufeff") | first.str.contains(_SUMMARY)

    def _refuse_other_headers(self, stored: pl.DataFrame, lines: pl.Series) -> None:
        """Files pasted one under another may order their columns differently."""
        is_names = stored.select(pl.all_horizontal(pl.all().is_in(self.header))).to_series()
        for row in (is_names & (stored.to_series(0) != "")).arg_true():
            names = list(stored.row(row))
            if names != self.header and sorted(names) == sorted(self.header):
                raise StudyError(
                    f"{self.name}, {self.ledger.unit} {lines[row]:,}: a second header has the columns in "
                    "another order. Save the two parts as two files."
                )

    def _filler_reasons(self, stored: pl.DataFrame, is_no_loan: pl.Series | None) -> pl.Series:
        """Why each row is no loan; null for one that may be."""
        texts = [pl.nth(at) for at in range(stored.width)]
        filled = pl.sum_horizontal(text != "" for text in texts)
        is_header = pl.all_horizontal(
            text.str.strip_prefix("\ufeff").str.strip_chars('"') == name
            for text, name in zip(texts, self.header, strict=True)
        )
        if is_no_loan is None:
            # "Average" is also a grade, and nothing here shows that such a row is no loan.
            is_total = texts[0].str.contains("(?i)total") & (filled < sum(map(bool, self.header)))
        else:
            is_total = pl.lit(is_no_loan)
        reason = (
            pl.when(filled == 0)
            .then(pl.lit(EMPTY))
            .when(is_header)
            .then(pl.lit(REPEATED_HEADER))
            .when(filled == 1, stored.width > 2)
            .then(pl.lit(CAPTION))
            .when(is_total, texts[0].str.contains(_SUMMARY))
            .then(pl.lit(TOTAL))
        )
        return stored.select(pl.all().fill_null("").str.strip_chars()).select(reason).to_series()


def sifted(batch: Batch, sieve: Sieve | None) -> Batch:
    if not sieve:
        return batch
    is_kept = pl.Series(sieve.keep(sieve.likeness_of(batch.cells), batch.lines.to_numpy()))
    return Batch(batch.cells.filter(is_kept), batch.lines.filter(is_kept))


def _joined(batches: list[Batch]) -> Batch:
    cells, lines = zip(*batches, strict=True)
    return Batch(pl.concat(cells, rechunk=True), pl.concat(lines, rechunk=True))


def _is_no_loan(cells: pl.DataFrame, date: str | None, outcome: str | None) -> pl.Series | None:
    """Whether a row has no date, or else has for its outcome nothing, a sum or a mean."""
    if date:
        return cells[date].str.contains(_SUMMARY).fill_null(True)
    if not outcome:
        return None
    number = cells[outcome].cast(pl.Float64, strict=False)
    is_sum_or_mean = (number >= 10) | (number != number.round())
    return cells[outcome].str.contains(_SUMMARY).fill_null(True) | is_sum_or_mean.fill_null(False)


def tidy(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Duration:
        return cells.dt.total_days()
    if cells.dtype == pl.Datetime:
        return cells.dt.date()
    if cells.dtype.is_float():
        return cells.fill_nan(None)
    if cells.dtype.is_numeric() or cells.dtype == pl.Date:
        return cells
    return cells.cast(pl.String).str.strip_chars().replace("", None)


def header_row(rows: list[list[str]]) -> int | None:
    """The first row that is nearly as full as any, if the rows are a table. Titles fill a cell or two."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if sum(count > 1 for count in filled) < 2:
        return None
    # Two lines run together are fuller than the header.
    usual_width = max(multimode(len(row) for row, count in zip(rows, filled, strict=True) if count > 1))
    fullest = min(max(filled), usual_width)
    return next(at for at, count in enumerate(filled) if count > max(1, 0.7 * fullest))


class NoTableError(StudyError):
    """The file holds text, but no table."""
