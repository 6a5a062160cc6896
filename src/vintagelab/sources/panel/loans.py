"""One row for each of a panel's loans, from the loan table and then from the loan's first monthly row."""

from collections.abc import Collection

import polars as pl

from vintagelab.errors import StudyError
from vintagelab.sources.panel.cells import PanelCells
from vintagelab.sources.tabular import contracts
from vintagelab.sources.tabular.columns import ColumnReader
from vintagelab.study.monthly_data import PanelData


def one_row_each(cells: pl.DataFrame, id_column: str, name: str, what: str) -> pl.DataFrame:
    """An exact repeat is dropped. `what` says which rows these are."""
    if cells[id_column].has_nulls():
        raise StudyError(f"{name}: a row has no id. Every row needs one.")
    if cells[id_column].n_unique() == len(cells):
        return cells
    cells = cells.unique(maintain_order=True)
    twice = cells.filter(cells[id_column].is_duplicated())
    if len(twice):
        loan = twice[id_column][0]
        column = next(column for column in twice.filter(twice[id_column] == loan) if column.n_unique() > 1)
        raise StudyError(
            f"{name}: loan '{loan}' has two rows {what}, which disagree on '{column.name}' "
            f"('{column[0]}' and '{column[1]}'). Keep one."
        )
    return cells


def describe_loans(
    cells: pl.DataFrame,
    first_seen: pl.Series,
    reader: ColumnReader,
    data: PanelData,
    features: Collection[str],
    numeric: Collection[str],
) -> tuple[pl.DataFrame, int | None]:
    """Loans as a digest holds them, and the months that an origination date, if any, stands for.

    `cells` has a row for each loan.
    """
    mapped = data.columns
    dated = [
        PanelCells(reader, data).dated(cells[name])
        for name in (mapped.originated, mapped.first_payment)
        if name
    ]
    originated, date_span = dated[0] if dated else (first_seen, None)
    first_payment = dated[-1][0] if dated else first_seen
    unknown = pl.lit(None, pl.Float64)
    loans = pl.select(
        loan_id=cells[mapped.id],
        originated=originated,
        first_payment=first_payment,
        paid=(first_seen - first_payment).clip(0),
        balance=reader.numbers(cells[mapped.balance]) if mapped.balance else unknown,
        rate=contracts.read_rates(cells[mapped.rate], reader) if mapped.rate else unknown,
        term=contracts.read_terms(cells[mapped.term], reader) if mapped.term else unknown.cast(pl.Int32),
        weight=contracts.read_weights(cells[data.weight], reader) if data.weight else 1.0,
        x=reader.typed(cells, features, numeric, originated),
    )
    return loans.with_columns(maturity=pl.col("first_payment") + pl.col("term") - 1), date_span


def with_contracts(loans: pl.DataFrame, fixed: Collection[str]) -> pl.DataFrame:
    """`fixed` says which of `balance` and `rate` came from the loan table, and so are the original."""
    lent = pl.col("balance") if "balance" in fixed else pl.col("balance") / _share_owed()
    # A rate first seen long after origination says nothing about the new loans of that month.
    is_original = (pl.col("paid") == 0) | ("rate" in fixed)
    return loans.with_columns(
        contract=pl.struct(lent.alias("balance"), "rate", "term"), note_rate=pl.when(is_original).then("rate")
    ).drop("paid", "balance", "rate", "term")


def _share_owed() -> pl.Expr:
    """Of the amount lent, after `paid` level payments. Null where that cannot be worked out."""
    growth = 1 + pl.col("rate") / 1200
    with_interest = (growth ** pl.col("paid") - 1) / (growth ** pl.col("term") - 1)
    repaid = with_interest.fill_nan(pl.col("paid") / pl.col("term"))
    return pl.when(pl.col("paid") == 0).then(1).when(repaid < 1).then(1 - repaid)
