"""Guesses which of a table's columns holds what, from their names and their values."""

from collections import Counter
from contextlib import suppress
from functools import cached_property

import polars as pl

from vintagelab import months
from vintagelab.cohorts.table_outcomes import NO, YES
from vintagelab.cohorts.table_snapshots import ids_recur
from vintagelab.drafting.naming import BAD, BEFORE_THE_LOAN, first_named, suggests
from vintagelab.errors import StudyError
from vintagelab.sources.tabular import dates
from vintagelab.sources.tabular.cells import as_labels
from vintagelab.sources.tabular.columns import read_whole
from vintagelab.sources.tabular.numbers import looks_numeric, without_blanks
from vintagelab.sources.tabular.table import Table
from vintagelab.study.own_data import TableData

_DATE = r"\b(date|dt|d|month|period|quarter|vintage|yyyymm|snapshot|as ?of)\b|originat|issue"
_ROWS_TO_GUESS_FROM = 500_000
_ID = r" ?(id|no|nr|number|ref|key)$"
_OBSERVED = r"report|period|as ?of|snapshot|observ|reference|rating date|cut ?off"
_SCORE = r"\bpd\b|probability"
_PAST_DUE = r"\b(ever|days|count|accounts|times|num|number|[369]0)\b"


class Guesses:
    def __init__(self, tables: list[Table], settings: TableData) -> None:
        names = [name for name, count in Counter(tables[0].header).items() if name and count == 1]
        keys = dict.fromkeys(names, "DATA")
        self.cells, self.reader = read_whole(tables, keys, settings, most_rows=_ROWS_TO_GUESS_FROM)
        self._refuse_missing_header(tables[0])
        self.dates = [column.name for column in self.cells if self._is_date(column)]
        self.filled = [column.name for column in self.cells if column.null_count() < 0.05 * len(column)]

    def _refuse_missing_header(self, table: Table) -> None:
        names = pl.Series([name for name in table.header if name], dtype=pl.String)
        # A frame with no names of its own is saved with 0, 1, 2 and so on.
        is_numbered = names.to_list() == [str(at) for at in range(len(names))]
        values = {name for name in names.filter(looks_numeric(names)) if not is_numbered}
        values |= {name for name in names if dates.looks_like_dates(pl.Series([name]))}
        values |= {column.name for column in self.cells if (column == column.name).sum() > 1}
        if sum(name in values for name in names) >= len(names) / 2:
            raise StudyError(
                f"{table.name} seems to have no header: its first row holds values, such as '{min(values)}'. "
                "Add a first line that names the columns."
            )

    def _is_date(self, column: pl.Series) -> bool:
        filled = without_blanks(column.drop_nulls().head(2_000)).drop_nulls()
        is_number = filled.head(200).cast(pl.Float64, strict=False).null_count() == 0
        if is_number and not suggests(column.name, _DATE):
            return False
        return dates.looks_like_dates(filled, self.reader.data.date_format)

    @cached_property
    def id(self) -> str | None:
        return first_named(
            (name for name in self.filled if self.cells[name].n_unique() > 1),
            rf"^(loan|account|contract|application|facility)?{_ID}",
            r"^loan .*(id|number)$",
            rf"^(obligor|customer|client|borrower|counterparty)({_ID}|$)",
        )

    @cached_property
    def observed(self) -> str | None:
        """The column that dates each sighting, in a table that shows the same loans at several dates."""
        dated = [name for name in self.dates if name in self.filled and name != self.event_date]
        name = first_named(dated, rf"^month$|{_OBSERVED}", r"month|quarter|^date$")
        if not name:
            return None
        month, days = self.reader.dates(self.cells[name])
        if self.id and ids_recur(self.cells[self.id], month):
            return name
        is_only_date = self.origination in (None, name)
        return name if is_only_date and (days.are_month_ends or suggests(name, r"snapshot|as ?of")) else None

    @cached_property
    def _few_labels(self) -> dict[str, set[str]]:
        return {
            column.name: set(as_labels(column).drop_nulls())
            for column in self.cells
            if 2 <= column.n_unique() <= 20 and not suggests(column.name, BEFORE_THE_LOAN)
        }

    @cached_property
    def flags(self) -> list[str]:
        return [name for name, labels in self._few_labels.items() if len(labels) >= 2 and labels <= YES | NO]

    @cached_property
    def outcome(self) -> tuple[str, list[str] | None]:
        """The column, or nothing, and its events' labels where they are words."""
        flags = self.flags
        worded = [name for name in self._few_labels if _bad_labels(self.cells[name])]
        column = (
            first_named(flags, rf"^(is )?({BAD})(ed)?( flag| ind(icator)?)?$")
            or first_named(worded, "status|outcome|result")
            or first_named(flags, BAD, r"target|label|outcome|event|^y$|^class$|cured?$|status")
            or next(filter(self._goes_with_event_date, flags), None)
            or next(iter(worded), None)
        )
        return (column, _bad_labels(self.cells[column]) or None) if column else ("", None)

    def _goes_with_event_date(self, flag: str) -> bool:
        if not self.event_date:
            return False
        agrees = as_labels(self.cells[flag]).is_in(YES) == self.cells[self.event_date].is_not_null()
        return agrees.sum() > 0.99 * len(agrees)

    @cached_property
    def is_event(self) -> pl.Series | None:
        column, positive = self.outcome
        if not column:
            return None
        return as_labels(self.cells[column]).is_in(
            as_labels(pl.Series(positive)).to_list() if positive else YES
        )

    @cached_property
    def origination(self) -> str | None:
        return first_named(
            (name for name in self.dates if name in self.filled),
            r"origina?t|^orig|issue|approv|applica|vintage|book|grant",
            r"disburs|fund|start|open",
            r"^(loan )?(date|month)$",
        )

    @cached_property
    def event_date(self) -> str | None:
        return first_named(self.dates, BAD + "|event", r"^last (pymnt|payment)")

    @cached_property
    def weight(self) -> str | None:
        return first_named(self.filled, r"^sampl(e|ing) (weight|wgt|wt)$")

    @cached_property
    def score(self) -> str | None:
        """An existing PD. In a name, "pd" may also mean past due, and whole numbers are then a count."""
        for column in self.cells:
            if suggests(column.name, _SCORE) and not suggests(column.name, _PAST_DUE):
                with suppress(StudyError):
                    values = self.reader.numbers(column)
                    if values.is_between(0, 100).all() and (values != values.round()).any():
                        return column.name
        return None

    def is_percent(self, name: str) -> bool:
        return (self.reader.numbers(self.cells[name]) > 1).any()

    def last_month(self, *names: str) -> str:
        dated = pl.concat([self.reader.months(self.cells[name]) for name in names])
        return months.to_text(max(dated.drop_nulls().unique()))


def _bad_labels(column: pl.Series) -> list[str]:
    values = column.drop_nulls().unique().sort()
    return [value for value in values if suggests(value, BAD) and not suggests(value, r"^(no|non|not)\b")]
