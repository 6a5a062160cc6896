"""Labels a lender's table, which has a row for each loan or for each snapshot of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from vintagelab import months
from vintagelab.cohorts import table_warnings
from vintagelab.cohorts.rows import as_rows
from vintagelab.cohorts.table_repeats import find_repeats, order_of
from vintagelab.cohorts.table_rows import read_rows
from vintagelab.cohorts.table_windows import Window, label_dated, label_undated
from vintagelab.notes import Note
from vintagelab.sources.request import Request
from vintagelab.study.outcome import Outcome
from vintagelab.study.own_data import TableData


@dataclass(frozen=True)
class LabelledTable:
    rows: pl.DataFrame
    notes: list[Note]
    date_span: int
    """The months that one of the table's dates stands for."""
    is_snapshots: bool


def label_table(paths: Sequence[Path], data: TableData, rule: Outcome, request: Request) -> LabelledTable:
    table = read_rows(paths, data, rule, request)
    rows = table.rows.with_columns(is_repeat=find_repeats(table, len(request.features)))
    notes = table.reader.notes + table_warnings.assumptions(data, rule, table.date_span, table.is_snapshots)
    if data.date:
        window = Window(
            rule,
            first=months.from_text(data.observed_from) if data.observed_from else None,
            until=months.from_text(data.observed_until) if data.observed_until else None,
            date_span=table.date_span,
            is_snapshots=table.is_snapshots,
            has_exits=bool(data.columns.exit),
        )
        if table.others_are_repaid:
            notes += table_warnings.resolved_only(rows, window.until)
        rows = label_dated(rows, window)
        notes += table_warnings.missing_periods(rows["month"], table.date_span)
        notes += table_warnings.survivors_only(rows, rule)
    else:
        rows = label_undated(rows)
    if data.id and not table.is_snapshots:
        notes += table_warnings.repeated_ids(rows, data.id)
    rows = rows.with_columns(loan_id=_loan_ids(rows["id"], bool(data.id)))
    rows = as_rows(rows[order_of(rows, len(request.features))])
    return LabelledTable(rows, notes, table.date_span, table.is_snapshots)


def _loan_ids(ids: pl.Series, is_named: bool) -> pl.Series:
    if not ids.has_nulls():
        return ids
    numbers = pl.int_range(1, len(ids) + 1, eager=True).cast(pl.String)
    return ids.fill_null("row " + numbers) if is_named else numbers
