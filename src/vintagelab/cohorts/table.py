"""Labels a lender's table, one row for each loan."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from vintagelab import months
from vintagelab.cohorts.rows import as_rows, first_reason
from vintagelab.cohorts.table_outcomes import read_causes, read_events
from vintagelab.cohorts.table_warnings import assumptions, resolved_only
from vintagelab.cohorts.table_windows import add_durations, apply_window
from vintagelab.errors import StudyError
from vintagelab.notes import Note, warning
from vintagelab.sources.request import Request
from vintagelab.sources.tabular.columns import ColumnReader, as_labels, read_whole
from vintagelab.sources.tabular.contracts import read_rates, read_terms, read_weights
from vintagelab.sources.tabular.dates import date_span
from vintagelab.sources.tabular.tables import open_tables
from vintagelab.study.outcome import Outcome
from vintagelab.study.own_data import TableColumns, TableData

_NO_MONTH = pl.lit(None, pl.Int32)


@dataclass(frozen=True)
class LabelledTable:
    rows: pl.DataFrame
    notes: list[Note]
    date_span: int
    """The months that one of the table's dates stands for."""


def label_table(paths: Sequence[Path], data: TableData, rule: Outcome, request: Request) -> LabelledTable:
    named = _named_columns(data, rule)
    keys = named | {name: request.key_of(name) for name in request.columns}
    cells, reader = read_whole(open_tables(paths, data), keys, data)
    month = reader.months(cells[data.date]) if data.date else None
    span = date_span(cells[data.date].head(1_000)) if data.date else 1
    has_event_dates = bool(rule.date or not rule.column)
    if span == 12 and (rule.date or data.columns.exit):
        raise StudyError(
            f"data.date: '{data.date}' gives only the year, so nobody can tell which events fall inside the "
            "horizon. Give the month."
        )
    # Judged on the study's inputs alone, so that adding an analysis never changes which loans are used.
    identifying = pl.DataFrame([cells[name] for name in dict.fromkeys((*named, *request.features))])
    numbered = pl.int_range(1, len(cells) + 1, eager=True).cast(pl.String)
    rows = pl.select(
        loan_id=cells[data.id].fill_null("row " + numbered) if data.id else numbered,
        month=pl.lit(month, pl.Int32),
        opens=pl.lit(month, pl.Int32),
        weight=read_weights(cells[data.weight], reader) if data.weight else 1.0,
        contract=_contract(cells, data.columns, reader),
        x=reader.typed(cells, request.columns, request.numeric, month),
    )
    labels = as_labels(cells[str(rule.column or data.columns.exit)])
    rows = _with_exits(rows, cells, data, rule, reader)
    rows = _with_events(rows, cells, labels, rule, reader)
    is_event = rows["outcome"]
    is_repeat = pl.lit(identifying.to_struct().is_first_distinct().not_()) & pl.lit(bool(data.id))
    rows = rows.with_columns(
        excluded=first_reason((is_repeat, "repeats an earlier row"), (is_event.is_null(), "no outcome"))
    )
    until = months.from_text(data.observed_until) if data.observed_until else None
    if data.date:
        rows = apply_window(rows, rule, until, span, has_event_dates)
    if has_event_dates or data.columns.exit:
        rows = add_durations(rows, rule, until)
    notes = [
        *reader.notes,
        *assumptions(data, rule, span),
        *resolved_only(rows, labels, is_event, rows["event_month"], data),
    ]
    if rows.filter(pl.col("excluded").is_null())["loan_id"].is_duplicated().any():
        text = f"Some values of '{data.id}' are on several rows. Each id's rows stay together in every split."
        notes.append(warning("repeated ids", text))
    # Row numbers change when a file is sorted, so the order comes from the values instead.
    order = [pl.col("x").struct[at] for at in range(len(request.features))]
    rows = as_rows(rows).sort(
        "month", *(["loan_id"] if data.id else []), *order, "outcome", "x", maintain_order=True
    )
    return LabelledTable(rows, notes, span)


def _named_columns(data: TableData, rule: Outcome) -> dict[str, str]:
    """The columns that the study gives a role, and the key that names each."""
    named = {
        **{name: f"data.columns.{key}" for key, name in data.columns},
        data.weight: "data.weight",
        data.id: "data.id",
        data.date: "data.date",
        rule.column: "outcome.column",
        rule.date: "outcome.date",
    }
    return {name: key for name, key in named.items() if name}


def _contract(cells: pl.DataFrame, columns: TableColumns, reader: ColumnReader) -> pl.Expr:
    balance = reader.numbers(cells[columns.balance]) if columns.balance else None
    rate = read_rates(cells[columns.rate], reader) if columns.rate else None
    term = read_terms(cells[columns.term], reader) if columns.term else None
    contract = pl.struct(
        balance=pl.lit(balance, pl.Float64), rate=pl.lit(rate, pl.Float64), term=pl.lit(term, pl.Int32)
    )
    return pl.when(bool(columns.balance or columns.rate or columns.term)).then(contract)


def _with_exits(
    rows: pl.DataFrame, cells: pl.DataFrame, data: TableData, rule: Outcome, reader: ColumnReader
) -> pl.DataFrame:
    rows = rows.with_columns(matures=pl.col("month") + pl.col("contract").struct["term"])
    if not (data.columns.exit and data.columns.exit_date):
        return rows.with_columns(exit=pl.lit(None, pl.String), exit_month=_NO_MONTH)
    causes = read_causes(cells[data.columns.exit], data.exits, reader)
    dated = _dates_of(causes.is_not_null(), cells[data.columns.exit_date], rows["opens"], rule, reader)
    return rows.with_columns(exit=causes, exit_month=dated)


def _with_events(
    rows: pl.DataFrame, cells: pl.DataFrame, labels: pl.Series, rule: Outcome, reader: ColumnReader
) -> pl.DataFrame:
    if not rule.column:
        has_matured = (pl.col("exit") == "prepayment") & (pl.col("exit_month") >= pl.col("matures"))
        is_exit = pl.col("exit").eq_missing(rule.event) & ~has_matured.fill_null(False)
        return rows.with_columns(outcome=is_exit, event_month=pl.when(is_exit).then("exit_month"))
    is_event = read_events(labels, rule, reader)
    if not rule.date:
        return rows.with_columns(outcome=is_event, event_month=_NO_MONTH)
    dated = _dates_of(is_event.fill_null(False), cells[rule.date], rows["opens"], rule, reader)
    return rows.with_columns(outcome=is_event, event_month=dated)


def _dates_of(
    happened: pl.Series, cells: pl.Series, opens: pl.Series, rule: Outcome, reader: ColumnReader
) -> pl.Series:
    """The month of each event or exit. Other rows' cells are not read, since they often hold a filler."""
    dated = reader.months(cells.set(~happened, None))
    undated = happened & dated.is_null()
    if undated.any() and rule.undated == "refuse":
        raise StudyError(
            f"{reader.place(cells)}: {undated.sum():,} events have no date, the first in data row "
            f'{undated.arg_true()[0] + 1:,}. Set outcome.undated to "exclude" or "at_start".'
        )
    return opens.zip_with(undated, dated) if rule.undated == "at_start" else dated
