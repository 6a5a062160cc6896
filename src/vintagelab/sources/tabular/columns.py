"""Turns a table's columns, typed or text, into numbers, months and categories."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import polars as pl

from vintagelab import months
from vintagelab.errors import StudyError
from vintagelab.names import fold
from vintagelab.notes import Note
from vintagelab.sources.limits import MAX_LEVELS
from vintagelab.sources.tabular import dates, numbers
from vintagelab.sources.tabular.cells import as_label, as_labels, as_text, recode, tally
from vintagelab.sources.tabular.day_counts import DAY_ZERO
from vintagelab.sources.tabular.places import Places
from vintagelab.sources.tabular.table import Table
from vintagelab.study.own_data import OwnData

__all__ = ["ColumnReader", "as_labels", "read_whole"]

_FEW_LEVELS = 50
_BAND = r"^[<>]=? ?\d+$|^\d+ ?(\+|- ?\d+)$"


@dataclass
class ColumnReader:
    """Reads the columns of one table, and keeps a note of what it had to leave missing."""

    name: str
    data: OwnData
    usual_mark: str | None
    has_stored_numbers: bool = False
    notes: list[Note] = field(default_factory=list)
    places: Places = field(default_factory=Places)
    counting_program: str | None = None
    """Whose counts of days the table's dates are, once a column has settled it."""

    @classmethod
    def of(cls, table: Table, cells: pl.DataFrame, data: OwnData) -> "ColumnReader":
        data = data.model_copy(update={"categories": data.categories + table.categories})
        heads = [column.head(2_000) for column in cells if column.dtype == pl.String]
        if table.separator in (None, "", ",") and not any(head.str.contains(",").any() for head in heads):
            return cls(table.name, data, ".", has_stored_numbers=not table.separator)
        marks = set().union(*(numbers.evident_marks(head) for head in heads if _is_mostly_numeric(head)))
        if not table.separator:
            # A workbook's numbers arrive with a point, so only text cells with a comma can raise a doubt.
            return cls(table.name, data, None if "," in marks else ".", has_stored_numbers=True)
        if len(marks) == 1:
            return cls(table.name, data, marks.pop())
        return cls(table.name, data, "." if table.separator == "," else None)

    def place(self, cells: pl.Series, row: int | None = None) -> str:
        """The column, and the line of one of its rows where that is known."""
        is_placed = row is not None and len(self.places) == len(cells)
        return f"{self.places.of(row or 0) if is_placed else self.name}, column '{cells.name}'"

    def without_missing(self, cells: pl.Series, kept: Collection[str] = ()) -> pl.Series:
        """Null for the user's own codes in `data.missing`, but for the labels in `kept`."""
        codes = [code for code in self._missing_codes if code not in kept]
        if not codes:
            return cells
        if cells.dtype == pl.Date:
            return cells.set(as_labels(cells).is_in(codes).fill_null(False), None)
        plain = cells.cast(pl.Float64, strict=False)
        is_missing = plain.is_in(pl.Series(codes).cast(pl.Float64, strict=False).drop_nulls().to_list())
        if not cells.dtype.is_numeric():
            is_missing = is_missing.fill_null(as_labels(cells.set(plain.is_not_null(), None)).is_in(codes))
        return cells.set(is_missing.fill_null(False), None)

    @cached_property
    def _missing_codes(self) -> list[str]:
        return [as_label(code.strip()) for code in self.data.missing]

    def months(self, cells: pl.Series) -> pl.Series:
        return self.dates(cells)[0]

    def dates(self, cells: pl.Series) -> tuple[pl.Series, dates.Days]:
        """Each cell's month, and the column's different days."""
        values = cells.drop_nulls().unique(maintain_order=True)
        written = self.without_missing(values if values.dtype == pl.Date else as_text(values))
        until = months.from_text(self.data.observed_until) if self.data.observed_until else None
        try:
            days = dates.read_days(
                numbers.without_blanks(written), self.data.date_format, self.counting_program, until
            )
        except dates.DateError as fault:
            row = cells.index_of(values[fault.position])
            raise StudyError(f"{self.place(cells, row)}: '{written[fault.position]}' {fault}") from None
        for program in days.forms & DAY_ZERO.keys():
            if not self.counting_program:
                text = (
                    f"The dates in '{cells.name}' are read as days from {DAY_ZERO[program]} "
                    "(data.date_format)."
                )
                self.notes.append(Note("dates", text))
            self.counting_program = program
        return recode(cells, values, days.months), days

    def numbers(self, cells: pl.Series) -> pl.Series:
        """Floats. A cell that holds no number is null, and counted unless it is a way to write "missing"."""
        plain = cells.cast(pl.Float64, strict=False)
        is_plain = cells.dtype == pl.String and self._reads_points and numbers.rest_is_blank(cells, plain)
        if is_plain or cells.dtype.is_numeric():
            values = numbers.finite(plain)
            unread = int(plain.is_infinite().sum())
        else:
            values, unread = self._parse_numbers(as_text(cells))
        if unread:
            text = f"{unread:,} of the cells in '{cells.name}' held no number, and count as missing."
            self.notes.append(Note("unreadable", text))
        return values

    @property
    def _reads_points(self) -> bool:
        return (self.data.decimal or self.usual_mark) == "."

    def _parse_numbers(self, cells: pl.Series) -> tuple[pl.Series, int]:
        texts, counts = tally(cells)
        filled = numbers.without_blanks(texts)
        bare = numbers.without_bounds(filled)
        decimal = self.data.decimal
        if decimal and self.has_stored_numbers and numbers.evident_marks(bare) == {"."}:
            decimal = "."
        values = numbers.parse_numbers(bare, self.place(cells), decimal, self.usual_mark)
        is_unread = values.is_null() & filled.is_not_null()
        if 2 * counts.filter(is_unread).sum() > counts.filter(filled.is_not_null()).sum():
            odd = texts.filter(is_unread)[0]
            raise StudyError(
                f"{self.place(cells, cells.index_of(odd))}: this must hold numbers, but it holds '{odd}'. "
                "For a rating, give its model an order."
            )
        is_bound = (bare != filled) & values.is_not_null()
        if is_bound.any():
            text = (
                f"{counts.filter(is_bound).sum():,} of the cells in '{cells.name}' give a bound, such as "
                f"'{texts.filter(is_bound)[0]}'. Each is read as its bound."
            )
            self.notes.append(Note("bounds", text))
        unread = counts.filter(is_unread | texts.str.contains(numbers.SPREADSHEET_ERROR)).sum()
        return recode(cells, texts, values), int(unread)

    def categories(self, cells: pl.Series) -> pl.Series:
        """Levels that differ only in case or spacing take their commonest spelling."""
        values, counts = tally(cells)
        levels = numbers.without_blanks(as_text(values))
        if levels.count() > MAX_LEVELS:
            raise StudyError(
                f"{self.place(cells)}: {levels.count():,} different texts, and a category may have "
                f"{MAX_LEVELS:,}. It looks like an id or free text, so take it out of the study."
            )
        by_count = sorted((count, level) for count, level in zip(counts, levels, strict=True) if level)
        commonest = {fold(level): level for _, level in by_count}
        spellings = [level and commonest[fold(level)] for level in levels]
        return recode(cells, values, pl.Series(spellings, dtype=pl.String))

    def feature(self, cells: pl.Series, dated: pl.Series | None = None) -> pl.Series:
        """A number, a category, or for a date the months from it to `dated`."""
        if fold(cells.name) in map(fold, self.data.categories):
            return self.categories(cells)
        if cells.dtype == pl.Date:
            return self._date_feature(cells, dated)
        is_word = cells.cast(pl.Float64, strict=False).is_null() & cells.is_not_null()
        if not is_word.any():
            return self.numbers(cells)
        texts, counts = tally(cells.filter(is_word))
        is_blank = numbers.without_blanks(texts).is_null()
        filled = cells.count() - int(counts.filter(is_blank).sum())
        has_few_levels = cells.drop_nulls().n_unique() - is_blank.sum() <= _FEW_LEVELS
        is_text = ~is_blank & ~numbers.looks_numeric(numbers.without_bounds(texts))
        words = counts.filter(is_text).sum()
        is_banded = has_few_levels and texts.str.contains(_BAND).any()
        if words <= max(0.1 * filled, filled > 3) and not is_banded:
            return self.numbers(cells)
        sample = numbers.without_blanks(cells.drop_nulls().head(2_000))
        if dates.looks_like_dates(sample, self.data.date_format):
            return self._date_feature(cells, dated)
        if words < 0.5 * filled and not has_few_levels:
            odd = texts.filter(is_text)[0]
            raise StudyError(
                f"{self.place(cells, cells.index_of(odd))}: numbers are mixed with text such as '{odd}'. If "
                "it means a missing value, list it in data.missing; else list the column in data.categories."
            )
        return self.categories(cells)

    def _date_feature(self, cells: pl.Series, dated: pl.Series | None) -> pl.Series:
        when, days = self.dates(cells)
        if days.have_short_years:
            today = date.today()
            when = dates.in_the_past(
                when, months.month_index(today.year, today.month) if dated is None else dated
            )
        return (when if dated is None else dated - when).cast(pl.Float64).rename(cells.name)

    def typed(
        self,
        cells: pl.DataFrame,
        names: Collection[str],
        numeric: Collection[str],
        dated: pl.Series | None = None,
    ) -> pl.Series:
        """The named columns as one struct `x`, so that no name of the user's meets one of ours."""
        columns = []
        for name in names:
            filled = self.without_missing(cells[name])
            columns.append(self.numbers(filled) if name in numeric else self.feature(filled, dated))
        return pl.DataFrame(columns or {"": pl.zeros(len(cells), eager=True)}).to_struct("x")


def _is_mostly_numeric(cells: pl.Series) -> bool:
    return numbers.looks_numeric(cells).sum() > 0.5 * cells.count()


def read_whole(
    tables: Iterable[Table],
    keys: dict[str, str],
    data: OwnData,
    most_rows: int | None = None,
    *,
    stored: bool = False,
    date: str | None = None,
    outcome: str | None = None,
) -> tuple[pl.DataFrame, ColumnReader]:
    """Every row of the tables, and the reader that suits them, whose notes count the other lines.

    The cells are text, or with `stored` keep the types that their file gave them. See `Table.read_stored`.
    """
    tables = list(tables)
    batches: list[pl.DataFrame] = []
    places = Places()
    for table in tables:
        for batch in table.read_stored(keys, date, outcome):
            batches.append(batch.cells)
            places.add(table, batch.lines)
            if most_rows and len(places) >= most_rows:
                break
        if most_rows and len(places) >= most_rows:
            break
    if not len(places):
        raise StudyError(f"{tables[0].name}: the table has no rows.")
    cells = pl.DataFrame([_joined([batch[name] for batch in batches], stored) for name in keys])
    reader = ColumnReader.of(tables[0], cells, data)
    reader.places = places
    reader.notes += [note for table in tables for note in table.ledger.notes()]
    return cells, reader


def _joined(parts: list[pl.Series], stored: bool) -> pl.Series:
    has_one_type = len({part.dtype for part in parts}) == 1
    return pl.concat(parts if stored and has_one_type else map(as_text, parts), rechunk=True)
