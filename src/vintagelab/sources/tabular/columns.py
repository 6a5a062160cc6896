"""Turns a table's text columns into numbers, months and categories."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import polars as pl

from vintagelab.errors import StudyError
from vintagelab.names import fold
from vintagelab.notes import Note
from vintagelab.sources.limits import MAX_LEVELS
from vintagelab.sources.tabular import dates, numbers
from vintagelab.sources.tabular.tables import Table
from vintagelab.study.own_data import OwnData

_FEW_LEVELS = 50


@dataclass
class ColumnReader:
    """Reads the columns of one table, and keeps a note of what it had to leave missing."""

    name: str
    data: OwnData
    usual_mark: str | None
    has_stored_numbers: bool = False
    notes: list[Note] = field(default_factory=list)

    @classmethod
    def of(cls, table: Table, cells: pl.DataFrame, data: OwnData) -> "ColumnReader":
        data = data.model_copy(update={"categories": data.categories + table.categories})
        heads = (column.head(2_000) for column in cells)
        marks = set().union(*(numbers.evident_marks(head) for head in heads if _is_mostly_numeric(head)))
        if not table.separator:
            # Stored numbers arrive with a point, so only text cells with a comma can raise a doubt.
            return cls(table.name, data, None if "," in marks else ".", has_stored_numbers=True)
        return cls(
            table.name, data, marks.pop() if len(marks) == 1 else "." if table.separator == "," else None
        )

    def place(self, cells: pl.Series) -> str:
        return f"{self.name}, column '{cells.name}'"

    def months(self, cells: pl.Series) -> pl.Series:
        return dates.parse_months(numbers.without_blanks(cells), self.place(cells), self.data.date_format)

    def numbers(self, cells: pl.Series) -> pl.Series:
        filled = numbers.without_blanks(cells)
        decimal = self.data.decimal
        if decimal and self.has_stored_numbers and numbers.evident_marks(filled) == {"."}:
            decimal = "."
        values = numbers.parse_numbers(filled, self.place(cells), decimal, self.usual_mark)
        unread = values.null_count() - filled.null_count()
        if unread > 0.5 * filled.count():
            odd = filled.filter(values.is_null()).drop_nulls()[0]
            raise StudyError(
                f"{self.place(cells)}: this must hold numbers, but it holds '{odd}'. For a rating, give its "
                "model an order."
            )
        if unread := unread + numbers.count_spreadsheet_errors(cells):
            text = f"{unread:,} of the cells in '{cells.name}' held no number, and count as missing."
            self.notes.append(Note("unreadable", text))
        return values

    def categories(self, cells: pl.Series) -> pl.Series:
        """Levels that differ only in case or spacing take their commonest spelling."""
        cells = numbers.without_blanks(cells)
        counts = cells.rename("level").drop_nulls().value_counts().sort("count", "level", descending=True)
        if len(counts) > MAX_LEVELS:
            raise StudyError(
                f"{self.place(cells)}: {len(counts):,} different texts, and a category may have "
                f"{MAX_LEVELS:,}. "
                "It looks like an id or free text, so take it out of the study."
            )
        spellings: dict[str, str] = {}
        return cells.replace({level: spellings.setdefault(fold(level), level) for level in counts["level"]})

    def feature(self, cells: pl.Series, dated: pl.Series | None = None) -> pl.Series:
        """A number, a category, or for a date the months from it to `dated`."""
        filled = numbers.without_blanks(cells).drop_nulls()
        if fold(cells.name) in map(fold, self.data.categories):
            return self.categories(cells)
        words = filled.filter(filled.cast(pl.Float64, strict=False).is_null())
        words = words.filter(~numbers.looks_numeric(words))
        few_levels = filled.n_unique() <= _FEW_LEVELS
        is_banded = few_levels and words.str.contains(r"^[<>]=? ?\d+$|^\d+ ?(\+|- ?\d+)$").any()
        if len(words) <= max(0.1 * len(filled), len(filled) > 3) and not is_banded:
            return self.numbers(cells)
        if dates.looks_like_dates(filled):
            months = self.months(cells)
            return (months if dated is None else dated - months).cast(pl.Float64).rename(cells.name)
        if len(words) < 0.5 * len(filled) and not few_levels:
            raise StudyError(
                f"{self.place(cells)}: numbers are mixed with text such as '{words[0]}'. "
                "If it means a missing value, list it in data.missing; else list the column in "
                "data.categories."
            )
        return self.categories(cells)

    def typed(
        self,
        cells: pl.DataFrame,
        names: Collection[str],
        numeric: Collection[str],
        dated: pl.Series | None = None,
    ) -> pl.Series:
        """The named columns as one struct `x`, so that no name of the user's meets one of ours."""
        if self.data.missing:
            codes = as_labels(pl.Series(self.data.missing)).to_list()
            cells = cells.with_columns(
                cells[name].set(as_labels(cells[name]).is_in(codes).fill_null(False), None) for name in names
            )
        columns = [
            self.numbers(cells[name]) if name in numeric else self.feature(cells[name], dated)
            for name in names
        ]
        return pl.DataFrame(columns or {"": pl.zeros(len(cells), eager=True)}).to_struct("x")


def _is_mostly_numeric(cells: pl.Series) -> bool:
    return numbers.looks_numeric(cells).sum() > 0.5 * cells.count()


def read_whole(
    tables: Iterable[Table], keys: dict[str, str], data: OwnData, most_rows: int | None = None
) -> tuple[pl.DataFrame, ColumnReader]:
    """Every row of the tables as text, and the reader that suits them."""
    tables = list(tables)
    batches: list[pl.DataFrame] = []
    for batch in (batch for table in tables for batch in table.read(keys)):
        batches.append(batch)
        if most_rows and sum(map(len, batches)) >= most_rows:
            break
    if not sum(map(len, batches)):
        raise StudyError(f"{tables[0].name}: the table has no rows.")
    cells = pl.concat(batches, rechunk=True)
    return cells, ColumnReader.of(tables[0], cells, data)


def as_labels(cells: pl.Series) -> pl.Series:
    """Codes in one spelling, so that `01`, `1` and `1.0` are the same, as are `Paid` and ` PAID`."""

    def label(text: str) -> str:
        whole, _, fraction = text.replace(",", ".").partition(".")
        return str(int(whole)) if whole.isdecimal() and not fraction.strip("0") else fold(text)

    cells = numbers.without_blanks(cells)
    return cells.replace({text: label(text) for text in cells.drop_nulls().unique()})
