"""Reads a lender's loan-month table into the same loans and spells as the agency files give."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import polars as pl

from vintagelab.errors import StudyError
from vintagelab.notes import Note
from vintagelab.sources.request import BEHAVIOUR_FEATURES, Request
from vintagelab.sources.spells import Exit, History, Watch, gather_history, read_status
from vintagelab.sources.tabular import contracts
from vintagelab.sources.tabular.columns import ColumnReader, as_labels, read_whole
from vintagelab.sources.tabular.tables import Table, open_tables
from vintagelab.study.monthly_data import PanelData

_UNKNOWN_STATUS = r"(?i)^(xx?|-\d+)$"


def read_panel(
    paths: Sequence[Path],
    loan_paths: Sequence[Path],
    data: PanelData,
    request: Request,
    watch: Watch,
    in_life: bool,
) -> tuple[pl.DataFrame, History, list[Note]]:
    tables = list(open_tables(paths, data))
    loan_tables = list(open_tables(loan_paths, data)) if loan_paths else []
    mapped = data.columns
    asked = {
        name: request.key_of(name)
        for name in request.columns
        if not (
            watch
            and name in BEHAVIOUR_FEATURES
            and not any(t.has(name) for t in tables[:1] + loan_tables[:1])
        )
    }
    for feature, key in (("current_balance", "balance"), ("rate_gap", "rate")):
        if feature in request.columns and feature not in asked and not getattr(mapped, key):
            raise StudyError(f"data.columns.{key}: name this column, since the feature '{feature}' needs it.")
    dating = {
        getattr(mapped, key): f"data.columns.{key}"
        for key in ("originated", "first_payment", "term")
        if getattr(mapped, key)
    }
    if data.weight:
        dating[data.weight] = "data.weight"
    static = {name: key for name, key in (asked | dating).items() if loan_tables and loan_tables[0].has(name)}
    monthly = {name: key for name, key in (asked | dating).items() if name not in static}

    months = _MonthlyRows(tables, data, monthly)
    history = gather_history(months.batches(), watch, tables[0].name)
    first = months.first_rows()
    reader = months.reader
    varying = [name for name in asked if name in monthly] if watch else []
    if history.snapshots is not None:
        cells = history.snapshots["cells"].struct.unnest()
        typed = reader.typed(cells, varying, request.numeric, history.snapshots["month"])
        history = History(history.spells, history.snapshots.drop("cells").with_columns(typed))

    fixed = [name for name in asked if name not in varying or not in_life]
    sources = [
        (first["cells"].struct.unnest().select(mapped.id, *(n for n in monthly if n != mapped.id)), reader)
    ]
    if loan_tables:
        sources.insert(0, read_whole(loan_tables, {mapped.id: "data.columns.id"} | static, data))
    loans = _loans(sources, first, data, fixed, request)
    return loans, history, list(chain.from_iterable(reader.notes for _, reader in sources))


def _loans(
    sources: list[tuple[pl.DataFrame, ColumnReader]],
    first: pl.DataFrame,
    data: PanelData,
    names: list[str],
    request: Request,
) -> pl.DataFrame:
    """One row for each loan, from the loan table and then from the loan's first monthly row."""
    mapped, (cells, reader) = data.columns, sources[0]
    cells = cells.unique(maintain_order=True)
    ids = cells[mapped.id]
    if ids.null_count() or ids.is_duplicated().any():
        fault = (
            "a row has no id"
            if ids.null_count()
            else f"loan '{ids.filter(ids.is_duplicated())[0]}' has two rows"
        )
        raise StudyError(f"{reader.name}: {fault}. The loan table needs one row for each loan.")
    for more, _ in sources[1:]:
        cells = cells.join(more, on=mapped.id, how="left", maintain_order="left")
    seen = ids.to_frame("loan_id").join(first, on="loan_id", how="left", maintain_order="left")
    dates = [reader.months(cells[name]) for name in (mapped.originated, mapped.first_payment) if name]
    originated, first_payment = (dates[0], dates[-1]) if dates else (seen["start"], seen["start"])
    unknown = pl.repeat(None, len(ids), dtype=pl.Int32, eager=True)
    term = contracts.read_terms(cells[mapped.term], reader) if mapped.term else unknown
    rate = seen["current_rate"]
    rate = rate if (rate >= 1).any() else rate * 100
    paid = (seen["start"] - first_payment).clip(0)
    growth = pl.lit(1 + rate / 1200)
    owed = pl.when(paid == 0).then(1).otherwise(1 - (growth**paid - 1) / (growth**term - 1))
    contract = pl.select(balance=pl.when(owed > 0).then(seen["current_balance"] / owed), rate=rate, term=term)
    return pl.DataFrame(
        {
            "loan_id": ids,
            "weight": contracts.read_weights(cells[data.weight], reader) if data.weight else 1.0,
            "contract": contract.fill_nan(None).to_struct(),
            "originated": originated,
            "first_payment": first_payment,
            "maturity": first_payment + term - 1,
            # A rate first seen long after origination says nothing about the new loans of that month.
            "note_rate": seen["current_rate"].set((seen["start"] > first_payment).fill_null(True), None),
            "x": reader.typed(cells, names, request.numeric, originated),
        }
    )


class _MonthlyRows:
    """Streams the panel, and remembers each loan's first row on the way."""

    def __init__(self, tables: list[Table], data: PanelData, extra: dict[str, str]) -> None:
        self.tables, self.data = tables, data
        keys = ("id", "month", "status", "days_past_due", "exit", "exit_date", "balance", "rate")
        mapped = {
            getattr(data.columns, key): f"data.columns.{key}" for key in keys if getattr(data.columns, key)
        }
        self.keys, self.extra = extra | mapped, list(dict.fromkeys([data.columns.id, *extra]))
        self.reader = ColumnReader(tables[0].name, data, None)
        self._firsts: list[pl.DataFrame] = []

    def first_rows(self) -> pl.DataFrame:
        return _earliest(pl.concat(self._firsts))

    def batches(self) -> Iterator[pl.DataFrame]:
        for table in self.tables:
            for number, cells in enumerate(table.read(self.keys)):
                if number == 0:
                    self.reader = ColumnReader.of(table, cells, self.data)
                rows = self._parse(cells)
                self._firsts.append(
                    _earliest(rows.select("loan_id", "start", "current_balance", "current_rate", "cells"))
                )
                if len(self._firsts) > 20:
                    self._firsts = [self.first_rows()]
                yield rows
        if not self._firsts:
            raise StudyError(f"{self.tables[0].name}: the table has no rows.")

    def _parse(self, cells: pl.DataFrame) -> pl.DataFrame:
        mapped, reader = self.data.columns, self.reader
        month = reader.months(cells[mapped.month])
        for column, other in ((cells[mapped.id], mapped.month), (month, mapped.id)):
            if column.null_count():
                beside = cells[other].filter(column.is_null())[0]
                raise StudyError(
                    f"{reader.place(column)}: the cell beside '{beside}' is empty. Every row needs a loan "
                    "and a month."
                )
        nothing = pl.lit(None, pl.Float64)
        exits = self._exits(cells[mapped.exit]) if mapped.exit else pl.lit(Exit.OPEN, pl.Int8)
        effective = reader.months(cells[mapped.exit_date]).fill_null(month) if mapped.exit_date else month
        return pl.select(
            loan_id=cells[mapped.id],
            start=month,
            end=month,
            status=self._status(cells),
            exit=exits,
            exit_month=pl.when(exits != Exit.OPEN).then(effective),
            relief=pl.lit(0, pl.Int8),
            current_balance=reader.numbers(cells[mapped.balance]) if mapped.balance else nothing,
            current_rate=reader.numbers(cells[mapped.rate]) if mapped.rate else nothing,
            cells=cells.select(pl.selectors.by_name(self.extra)).to_struct(),
        )

    def _status(self, cells: pl.DataFrame) -> pl.Series:
        mapped = self.data.columns
        if mapped.days_past_due:
            return (self.reader.numbers(cells[mapped.days_past_due]) // 30).clip(0, 998).cast(pl.Int16)
        text = as_labels(cells[str(mapped.status)])
        status = pl.select(read_status(pl.lit(text))).to_series()
        if len(odd := text.filter(status.is_null() & ~text.str.contains(_UNKNOWN_STATUS))):
            raise StudyError(
                f"{self.reader.place(text)}: '{odd[0]}' is not a number of months in arrears. "
                "Recode it, or name a column of days in data.columns.days_past_due."
            )
        late = status.filter(status.is_between(1, 998))
        if len(late) > 20 and (late % 30 == 0).all():
            raise StudyError(
                f"{self.reader.place(text)}: these look like days, not months. Name it as "
                "data.columns.days_past_due."
            )
        return status

    def _exits(self, cells: pl.Series) -> pl.Series:
        given = self.data.exits.model_fields_set
        # Sorted so that a code which the user lists wins over a default that has the same code.
        meanings = {
            label: int(Exit[kind.upper()])
            for kind, codes in sorted(self.data.exits, key=lambda entry: entry[0] in given)
            for label in as_labels(pl.Series(codes, dtype=pl.String)).drop_nulls()
        }
        labels = as_labels(cells)
        for label in labels.drop_nulls().unique().sort():
            if label not in meanings and not label.isdigit():
                raise StudyError(
                    f"{self.reader.place(cells)}: what does '{label}' mean? "
                    "List it in [data.exits], under default, prepayment, transfer, other or open."
                )
        exits = labels.replace_strict(meanings, default=int(Exit.OTHER), return_dtype=pl.Int8)
        return exits.set(labels.is_null(), int(Exit.OPEN))


def _earliest(rows: pl.DataFrame) -> pl.DataFrame:
    first = rows.filter(pl.col("start") == pl.col("start").min().over("loan_id"))
    return first.unique("loan_id", keep="first", maintain_order=True)
