"""Reads a lender's loan-month table into the same loans and spells as the agency files give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from vintagelab.errors import StudyError
from vintagelab.notes import Note
from vintagelab.sources.calendar import check_calendar, reporting_step
from vintagelab.sources.panel import checks
from vintagelab.sources.panel.loans import describe_loans, one_row_each, with_contracts
from vintagelab.sources.panel.rows import PanelRows
from vintagelab.sources.request import BEHAVIOUR_FEATURES, Request
from vintagelab.sources.spells import Exit, History, Relief, Watch, gather_history, merge_all
from vintagelab.sources.tabular import contracts
from vintagelab.sources.tabular.cells import as_text
from vintagelab.sources.tabular.columns import ColumnReader, read_whole
from vintagelab.sources.tabular.tables import Table, open_tables
from vintagelab.study.monthly_data import PanelData

_MONTHLY_KEYS = {"current_balance": "balance", "rate_gap": "rate"}


@dataclass(frozen=True)
class Panel:
    loans: pl.DataFrame
    history: History
    step: int
    """The months between its reports."""
    date_span: int
    """The months that a loan's origination date stands for."""
    notes: list[Note]


@dataclass(frozen=True)
class _Columns:
    """Where each column is found. Both dictionaries map a column to the study key that names it."""

    features: list[str]
    of_loans: dict[str, str]
    of_months: dict[str, str]


def read_panel(
    paths: Sequence[Path], loan_paths: Sequence[Path], data: PanelData, request: Request, watch: Watch
) -> Panel:
    tables = list(open_tables(paths, data))
    loan_tables = list(open_tables(loan_paths, data)) if loan_paths else []
    name = tables[0].name if len(tables) == 1 else "The panel"
    columns = _find_columns(tables[0], loan_tables[:1], data, request, watch)
    rows = PanelRows(tables, data, columns.of_months, watch, sum(path.stat().st_size for path in paths))
    history = gather_history(rows.batches(), watch, name)
    step = reporting_step(history.spells)
    if step > 1 and watch.every_months not in (None, 1):
        # Its reports need not fall in the months that were watched.
        return read_panel(paths, loan_paths, data, request, replace(watch, every_months=1))

    spells = rows.named(_with_announced_exits(merge_all([history.spells]), rows.announced_exits()))
    varying = [feature for feature in columns.features if feature in columns.of_months] if watch else []
    fixed = [feature for feature in columns.features if not (watch.dates_rows and feature in varying)]
    cells, first_seen, reader = _loan_cells(rows, loan_tables, columns, data)
    loans, date_span = describe_loans(cells, first_seen, reader, data, fixed, request.numeric)
    original = [key for key in ("balance", "rate") if getattr(data.columns, key) in columns.of_loans]
    loans = with_contracts(loans, original)
    checks.refuse_leaps(spells, loans, name, data.columns)
    checks.refuse_lifelong_exits(spells, name)
    spells, blank_notes = _with_blanks_as_current(spells, data)
    snapshots = history.snapshots
    if snapshots is not None:
        snapshots = _read_snapshots(rows.named(snapshots), rows.reader, loans, varying, request.numeric, data)
    notes = [
        *reader.notes,
        *rows.reader.notes,
        *(note for table in tables for note in table.ledger.notes()),
        *rows.tally.notes(),
        *blank_notes,
        *checks.assumptions(spells, first_seen, data),
        *check_calendar(spells, name, step),
    ]
    return Panel(
        loans,
        History(spells, snapshots, rows.named(history.doubts)),
        step,
        date_span or step,
        list(dict.fromkeys(notes)),
    )


def _find_columns(
    table: Table, loan_tables: list[Table], data: PanelData, request: Request, watch: Watch
) -> _Columns:
    def is_derived(feature: str) -> bool:
        is_given = any(each.has(feature) for each in (table, *loan_tables))
        return bool(watch) and feature in BEHAVIOUR_FEATURES and not is_given

    features = [name for name in request.columns if not is_derived(name)]
    wanted = {name: request.key_of(name) for name in features}
    wanted.update(data.columns.named("originated", "first_payment", "term"))
    if data.weight:
        wanted[data.weight] = "data.weight"
    moving = data.columns.named("balance", "rate")
    of_months = {name: key for name, key in moving.items() if table.has(name)}
    wanted.update({name: key for name, key in moving.items() if name not in of_months})
    of_loans = {name: key for name, key in wanted.items() if any(each.has(name) for each in loan_tables)}
    of_months.update({name: key for name, key in wanted.items() if name not in of_loans})
    for feature, key in _MONTHLY_KEYS.items():
        if feature in request.columns and is_derived(feature) and not getattr(data.columns, key):
            raise StudyError(f"data.columns.{key}: name this column, since the feature '{feature}' needs it.")
    if (
        "current_balance" in request.columns
        and is_derived("current_balance")
        and data.columns.balance not in of_months
    ):
        raise StudyError("data.columns.balance: the feature 'current_balance' needs it in the monthly rows.")
    return _Columns(features, of_loans, of_months)


def _loan_cells(
    rows: PanelRows, loan_tables: list[Table], columns: _Columns, data: PanelData
) -> tuple[pl.DataFrame, pl.Series, ColumnReader]:
    """Each loan's cells, the month in which it was first seen, and the reader that suits them."""
    id_column = data.columns.id
    first = rows.named(rows.first_rows())
    cells = first["cells"].struct.unnest()
    cells = one_row_each(cells, id_column, rows.reader.name, "for its first month")
    reader = rows.reader
    if loan_tables:
        keys = {id_column: "data.columns.id", **columns.of_loans}
        listed, reader = read_whole(loan_tables, keys, data, stored=True)
        listed = listed.with_columns(as_text(listed[id_column]))
        listed = one_row_each(listed, id_column, reader.name, "in the loan table")
        monthly = cells.drop(pl.selectors.by_name(set(columns.of_loans) - {id_column}, require_all=False))
        cells = listed.join(monthly, on=id_column, how="left", maintain_order="left")
    starts = first.select("loan_id", "start").unique("loan_id")
    seen = cells[id_column].to_frame("loan_id").join(starts, on="loan_id", how="left", maintain_order="left")
    return cells, seen["start"], reader


def _read_snapshots(
    snapshots: pl.DataFrame,
    reader: ColumnReader,
    loans: pl.DataFrame,
    varying: list[str],
    numeric: Sequence[str],
    data: PanelData,
) -> pl.DataFrame:
    cells = snapshots["cells"].struct.unnest()
    balance = data.columns.balance
    rate = data.columns.rate
    balances = reader.numbers(cells[str(balance)]) if balance in cells.columns else pl.lit(None, pl.Float64)
    if rate in cells.columns:
        rates = contracts.read_rates(cells[str(rate)], reader)
    else:
        rates = snapshots["loan_id"].replace_strict(loans["loan_id"], loans["note_rate"], default=None)
    return snapshots.drop("cells").with_columns(
        current_balance=balances,
        current_rate=rates.cast(pl.Float64),
        x=reader.typed(cells, varying, numeric, snapshots["month"]),
    )


def _with_announced_exits(spells: pl.DataFrame, announced: pl.DataFrame) -> pl.DataFrame:
    """A loan whose rows stop before the date of its exit gets a row for it."""
    if announced.is_empty():
        return spells
    ends = spells.group_by("loan_id").agg(last=pl.max("end"), is_open=(pl.col("exit") == Exit.OPEN).all())
    month = pl.max_horizontal("exit_month", pl.col("last") + 1)
    exits = announced.join(ends.filter("is_open"), on="loan_id").with_columns(
        start=month, end=month, status=pl.lit(None, pl.Int16), relief=pl.lit(Relief.NONE, pl.Int8)
    )
    return merge_all([spells, exits.filter(pl.col("end") <= spells["end"].max()).select(spells.columns)])


def _with_blanks_as_current(spells: pl.DataFrame, data: PanelData) -> tuple[pl.DataFrame, list[Note]]:
    """Some exports fill in arrears only for loans that have them."""
    column = data.columns.status or data.columns.days_past_due
    is_blank = spells["status"].is_null()
    if not column or not is_blank.any() or is_blank.sum() < (spells["status"] == 0).sum():
        return spells, []
    months = spells["end"] - spells["start"] + 1
    if months.filter(is_blank).sum() < months.sum() / 2:
        return spells, []
    text = f"Most cells of '{column}' are empty, so an empty one is taken for a loan that is up to date."
    return spells.with_columns(pl.col("status").fill_null(0)), [Note("arrears", text)]
