"""Reads what a table's cells say of each row, before any window is set against it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from vintagelab.cohorts.table_outcomes import read_causes, read_events, read_labels
from vintagelab.cohorts.table_snapshots import decide_snapshots
from vintagelab.cohorts.table_warnings import REPAID
from vintagelab.errors import StudyError
from vintagelab.notes import warning
from vintagelab.sources.request import Request
from vintagelab.sources.tabular.cells import as_text
from vintagelab.sources.tabular.columns import ColumnReader, read_whole
from vintagelab.sources.tabular.contracts import read_rates, read_terms, read_weights
from vintagelab.sources.tabular.tables import open_tables
from vintagelab.study.outcome import Outcome
from vintagelab.study.own_data import TableColumns, TableData

_NO_MONTH = pl.lit(None, pl.Int32)
_HAS_MATURED = (pl.col("exit") == "prepayment") & (pl.col("exit_month") >= pl.col("matures"))


@dataclass(frozen=True)
class TableRows:
    rows: pl.DataFrame
    """In the files' order: `id`, `month`, `opens`, `first_seen`, `outcome` (whether there ever was an event),
    `event_month`, `exit` (its cause), `exit_month` and `x`, and `weight` and `contract` where given."""
    reader: ColumnReader
    date_span: int
    is_snapshots: bool
    others_are_repaid: bool
    """Whether every outcome that is no event says that the loan was repaid."""


def read_rows(paths: Sequence[Path], data: TableData, rule: Outcome, request: Request) -> TableRows:
    keys = {name: request.key_of(name) for name in request.columns}
    keys = _named_columns(data, rule) | keys
    tables = open_tables(paths, data)
    cells, reader = read_whole(tables, keys, data, stored=True, date=data.date, outcome=rule.column)
    ids = as_text(cells[data.id]) if data.id else pl.repeat(None, len(cells), dtype=pl.String, eager=True)
    rows = ids.to_frame("id").with_columns(month=_NO_MONTH, opens=_NO_MONTH)
    month = None
    span = 1
    is_snapshots = False
    if data.date:
        month, days = reader.dates(cells[data.date])
        span = days.span
        is_snapshots = decide_snapshots(ids, month, days.are_month_ends, data, reader.notes)
        rows = rows.with_columns(month=month, opens=month + span * is_snapshots)
    if span == 12 and (rule.date or data.columns.exit):
        raise StudyError(
            f"data.date: '{data.date}' gives only the year, so nobody can tell which events fall inside the "
            "horizon. Give the month."
        )
    if data.weight:
        rows = rows.with_columns(weight=read_weights(cells[data.weight], reader))
    if data.columns.balance or data.columns.rate or data.columns.term:
        rows = rows.with_columns(contract=_contract(cells, data.columns, reader))
    # The term runs from origination, which a snapshot's date is not.
    knows_maturity = data.columns.term and not is_snapshots
    rows = rows.with_columns(
        matures=pl.col("month") + pl.col("contract").struct["term"] if knows_maturity else _NO_MONTH,
        first_seen=reader.months(cells[data.columns.first_seen]) if data.columns.first_seen else _NO_MONTH,
        x=reader.typed(cells, request.columns, request.numeric, month),
    )
    rows = _with_exits(rows, cells, data, rule, reader)
    if rule.column:
        labels = read_labels(cells[rule.column], rule.positive or (), reader)
        rows = _with_events(rows, cells, labels, rule, reader)
        others_are_repaid = labels.filter(~rows["outcome"]).unique().str.contains(REPAID).all()
    else:
        is_event = pl.when(pl.col("exit").ne_missing("unknown")).then(pl.col("exit").eq_missing(rule.event))
        rows = rows.with_columns(outcome=is_event, event_month=pl.when(is_event).then("exit_month"))
        others_are_repaid = not rows["exit"].has_nulls()
    return TableRows(rows.drop("matures"), reader, span, is_snapshots, others_are_repaid)


def _named_columns(data: TableData, rule: Outcome) -> dict[str, str]:
    """The columns that the study gives a role, and the key that names each."""
    named = {
        data.id: "data.id",
        data.date: "data.date",
        rule.date: "outcome.date",
        data.weight: "data.weight",
        **{name: f"data.columns.{key}" for key, name in data.columns},
        rule.column: "outcome.column",
    }
    return {name: key for name, key in named.items() if name}


def _contract(cells: pl.DataFrame, columns: TableColumns, reader: ColumnReader) -> pl.Expr:
    balance = reader.numbers(reader.without_missing(cells[columns.balance])) if columns.balance else None
    rate = read_rates(reader.without_missing(cells[columns.rate]), reader) if columns.rate else None
    term = read_terms(reader.without_missing(cells[columns.term]), reader) if columns.term else None
    return pl.struct(
        balance=pl.lit(balance, pl.Float64), rate=pl.lit(rate, pl.Float64), term=pl.lit(term, pl.Int32)
    )


def _with_exits(
    rows: pl.DataFrame, cells: pl.DataFrame, data: TableData, rule: Outcome, reader: ColumnReader
) -> pl.DataFrame:
    if not (data.columns.exit and data.columns.exit_date):
        return rows.with_columns(exit=pl.lit(None, pl.String), exit_month=_NO_MONTH)
    causes = read_causes(cells[data.columns.exit], data.exits, reader)
    has_left = (causes != "unknown").fill_null(False)
    dated = _dates_of(has_left, cells[data.columns.exit_date], rule, reader)
    # A default with no date never paid. Nothing of the kind dates a loan that was repaid or sold.
    is_undated = has_left & (causes != "default") & (causes != rule.event) & dated.is_null()
    if is_undated.any():
        text = (
            f"{is_undated.sum():,} exits have no date in '{data.columns.exit_date}'. Curves and forecasts "
            "leave those loans out, and so overstate the other exits."
        )
        reader.notes.append(warning("undated exits", text))
    if rule.undated == "at_start":
        dated = rows["opens"].zip_with(has_left & dated.is_null() & ~is_undated, dated)
    rows = rows.with_columns(exit=causes, exit_month=dated)
    return rows.with_columns(exit=pl.when(_HAS_MATURED).then(pl.lit("maturity")).otherwise("exit"))


def _with_events(
    rows: pl.DataFrame, cells: pl.DataFrame, labels: pl.Series, rule: Outcome, reader: ColumnReader
) -> pl.DataFrame:
    is_event = read_events(labels, rule, reader)
    if not rule.date:
        return rows.with_columns(outcome=is_event, event_month=_NO_MONTH)
    dated = _dates_of(is_event.fill_null(False), cells[rule.date], rule, reader)
    if rule.undated == "at_start":
        dated = rows["opens"].zip_with(is_event.fill_null(False) & dated.is_null(), dated)
    return rows.with_columns(outcome=is_event, event_month=dated)


def _dates_of(happened: pl.Series, cells: pl.Series, rule: Outcome, reader: ColumnReader) -> pl.Series:
    """The month of each event or exit. Other rows' cells are not read, since they often hold a filler."""
    dated = reader.months(cells.set(~happened, None))
    undated = happened & dated.is_null()
    if undated.any() and rule.undated == "refuse":
        raise StudyError(
            f"{reader.place(cells, undated.arg_true()[0])}: this is the first of {undated.sum():,} events "
            "that "
            'have no date. Set outcome.undated to "exclude" or "at_start".'
        )
    return dated
