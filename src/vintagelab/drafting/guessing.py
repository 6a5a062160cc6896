"""Guesses what a table's columns are, from their names and their values."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import polars as pl

from vintagelab import months
from vintagelab.checks.leaks import leak_reason
from vintagelab.cohorts.table_outcomes import NO, YES
from vintagelab.cohorts.table_warnings import REPAID
from vintagelab.errors import StudyError
from vintagelab.sources.limits import MAX_FEATURES
from vintagelab.sources.tabular import dates
from vintagelab.sources.tabular.columns import ColumnReader, as_labels
from vintagelab.sources.tabular.numbers import without_blanks

_BAD = r"charged? ?off|chg ?off|writ(e|ten) ?off|default|\bbad\b|\bloss|repossess|foreclos|short sale"
_CODES = r"\b(zip|postal|postcode|naics|sic|msa|code)\b"
_SCORES = r"\bpd\b|probability"
_MANY_LEVELS = 200


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).strip().lower()


def _named(names: Iterable[str], *patterns: str) -> str | None:
    """The first name that fits the first pattern that any fits."""
    names = list(names)
    return next((name for pattern in patterns for name in names if re.search(pattern, _words(name))), None)


def _bad_labels(column: pl.Series) -> list[str]:
    values = column.drop_nulls().unique().sort()
    return [
        value
        for value in values
        if re.search(_BAD, _words(value)) and not re.match(r"(no|non|not)\b", _words(value))
    ]


class Guesses:
    def __init__(self, cells: pl.DataFrame, reader: ColumnReader) -> None:
        self.cells, self.reader = cells, reader
        self.dates = [column.name for column in cells if self._is_date(column)]
        self.id = _named(
            cells.columns,
            r"^((loan|account|contract|application|facility) ?)?(id|no|nr|number|ref)$",
            r"^loan .*(id|number)$",
        )
        self.month = _named(self.dates, r"^month$|report|period|as ?of|snapshot", r"month")
        self.arrears = _named(cells.columns, r"dpd|days (past|in arrears|late)", r"arrears|delinq", r"status")

    def _is_date(self, column: pl.Series) -> bool:
        filled = without_blanks(column).drop_nulls()
        is_number = filled.head(200).cast(pl.Float64, strict=False).null_count() == 0
        has_date_name = _named([column.name], r"\b(date|dt|d|month|period|vintage|yyyymm)\b|originat|issue")
        return bool(has_date_name or not is_number) and dates.looks_like_dates(filled)

    @property
    def is_panel(self) -> bool:
        return bool(
            self.id and self.month and self.arrears and 3 * self.cells[self.id].n_unique() < len(self.cells)
        )

    def starting_dates(self) -> dict[str, str]:
        found = {
            "originated": _named(self.dates, r"orig|issue|open|start"),
            "first_payment": _named(self.dates, r"first"),
        }
        return {key: name for key, name in found.items() if name}

    def panel_sections(self) -> dict[str, dict[str, Any]]:
        others = [name for name in self.cells.columns if name not in (*self.dates, self.id, self.arrears)]
        exit_column = _named(others, r"exit|zero balance|clos|terminat")
        columns = {
            "id": self.id,
            "month": self.month,
            "days_past_due" if _named([str(self.arrears)], r"dpd|days") else "status": self.arrears,
            "exit": exit_column,
            "balance": _named(others, r"current.*(balance|upb)", r"^balance$"),
            "rate": _named(others, r"current.*rate", r"\brate$"),
            **self.starting_dates(),
        }
        exits: dict[str, list[str]] = {}
        for label in as_labels(self.cells[exit_column]).drop_nulls().unique().sort() if exit_column else ():
            meanings = {
                "default": _BAD,
                "prepayment": REPAID,
                "transfer": "transfer|switch",
                "open": "^(active|open|live|current)$",
                "other": "",
            }
            if not label.isdigit():
                exits.setdefault(
                    next(kind for kind, pattern in meanings.items() if re.search(pattern, label)), []
                ).append(label)
        return {"data.columns": {key: name for key, name in columns.items() if name}, "data.exits": exits}

    def outcome(self) -> tuple[str, list[str] | None] | None:
        """The column, and its events' labels where they are words."""
        few = {
            column.name: set(as_labels(column).drop_nulls())
            for column in self.cells
            if 2 <= column.n_unique() <= 20
        }
        flags = [name for name, labels in few.items() if len(labels) >= 2 and labels <= YES | NO]
        worded = [name for name in few if _bad_labels(self.cells[name])]
        by_name = _named(flags, rf"^(is )?({_BAD})(ed)?( flag| ind(icator)?)?$") or _named(
            worded, "status|outcome|result"
        )
        column = (
            by_name
            or _named(flags, _BAD, r"target|label|outcome|event|^y$|^class$|cured?$|status")
            or next(iter(worded), None)
        )
        return (column, _bad_labels(self.cells[column]) or None) if column else None

    def origination(self) -> str | None:
        complete = [name for name in self.dates if self.cells[name].null_count() < 0.05 * len(self.cells)]
        return _named(
            complete,
            r"origina?t|^orig|issue|approv|applica|vintage|book|grant",
            r"disburs|fund|start|open",
            r"^(loan )?(date|month)$",
        )

    def event_date(self) -> str | None:
        return _named(self.dates, _BAD + "|event", r"^last (pymnt|payment)")

    def features(
        self, taken: set[str | None], is_event: pl.Series | None, date: str | None
    ) -> dict[str, str | None]:
        """Each other column, with the reason to leave it out if there is one."""
        dated = self.reader.months(self.cells[date]) if date else None
        found: dict[str, str | None] = {}
        for column in self.cells:
            if column.name not in taken:
                try:
                    found[column.name] = self._objection(column, is_event, dated)
                except StudyError as error:
                    found[column.name] = str(error).split(": ", 1)[-1]
        for name in [name for name, reason in found.items() if not reason][MAX_FEATURES:]:
            found[name] = f"a study may have {MAX_FEATURES} features"
        return found

    def _objection(
        self, column: pl.Series, is_event: pl.Series | None, dated: pl.Series | None
    ) -> str | None:
        if column.drop_nulls().n_unique() < 2:
            return "it does not vary"
        values = self.reader.feature(column, dated)
        is_number, distinct = values.dtype.is_numeric(), values.n_unique()
        if column.name in self.dates and (dated is None or (values < 0).any()):
            return "suspected leak: a date after origination" if dated is not None else "a date"
        if is_event is not None and (
            reason := leak_reason(
                values.filter(is_event.is_not_null()), is_event.drop_nulls().cast(pl.Int8).to_numpy()
            )
        ):
            return f"suspected leak: {reason}"
        if distinct == len(values) and is_number and (values.diff().drop_nulls() == 1).all():
            return "it numbers the rows"
        if distinct > (_MANY_LEVELS if not is_number else 20) and (
            not is_number or _named([column.name], _CODES)
        ):
            return f"an id, a code or free text, with {distinct:,} values"
        if dated is not None and is_number and ((values - dated // 12).abs() <= 1).sum() > 0.9 * len(values):
            return "it restates the origination year"
        return "an existing score: see [models]" if column.name == self.existing_score() else None

    def existing_score(self) -> str | None:
        with suppress(StudyError):
            if (name := _named(self.cells.columns, _SCORES)) and self.reader.numbers(
                self.cells[name]
            ).is_between(0, 100).all():
                return name
        return None

    def score_scale(self, name: str) -> dict[str, bool]:
        return {"percent": True} if (self.reader.numbers(self.cells[name]) > 1).any() else {}

    def last_month(self, *names: str) -> str:
        return months.to_text(
            max(pl.concat([self.reader.months(self.cells[name]) for name in names]).drop_nulls())
        )
