"""A simulated vintage as the readers would give it, without writing and reading its files."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from vintagelab.sources.agency.layouts import NUMBER_RANGES
from vintagelab.sources.agency.loans import describe_loans
from vintagelab.sources.simulator import formats, process
from vintagelab.sources.simulator.vintages import draw_slices
from vintagelab.sources.spells import Exit, History, Watch, gather_history, is_observed
from vintagelab.study.monthly_data import Book

_EXITS = {
    0: Exit.OPEN,
    process.PREPAID: Exit.PREPAYMENT,
    process.SHORT_SALE: Exit.DEFAULT,
    process.REPOSSESSION: Exit.DEFAULT,
    process.REPURCHASE: Exit.OTHER,
    process.TRANSFER: Exit.TRANSFER,
}
_CONSTANTS = {**formats.FREDDIE_CONSTANTS, "super_conforming": "N", "harp": "N"}
_VARYING = "months_to_fix_end"


def simulate_vintage(
    year: int, book: Book, seed: int, columns: Sequence[str], watch: Watch
) -> tuple[pl.DataFrame, History]:
    """The same as a Freddie Mac release of the book gives, or with transfers, a panel."""
    described = []
    batches = []
    fixed = [name for name in columns if name != _VARYING or not watch.dates_rows]
    for loans, paths in draw_slices(year, book, seed, "freddie"):
        described.append(_describe(loans, paths, book, fixed))
        batches.append(_monthly_rows(loans, paths, watch, _VARYING in columns))
    return pl.concat(described), gather_history(batches, watch, f"The simulated vintage {year}")


def _describe(loans: pl.DataFrame, paths: process.Paths, book: Book, columns: list[str]) -> pl.DataFrame:
    first_age = pl.Series(paths.first_seen) + (paths.first_month + 1) - loans["first_payment"]
    fields = loans.with_columns(age=first_age).with_columns(formats.MONTHS_TO_FIX_END.cast(pl.Float64))
    fields = fields.with_columns(
        pl.lit(_CONSTANTS.get(name), pl.String).alias(name) for name in columns if name not in fields
    )
    fields = fields.cast({name: pl.Float64 for name in NUMBER_RANGES if name in fields})
    # Freddie Mac's ids date a loan only to its quarter.
    originated = loans["originated"] if book.transfers else loans["originated"] // 3 * 3
    first_payment = loans["first_payment"].cast(pl.Int32)
    return describe_loans(loans["loan_id"], originated.cast(pl.Int32), first_payment, fields, columns)


def _monthly_rows(
    loans: pl.DataFrame, paths: process.Paths, watch: Watch, with_varying: bool
) -> pl.DataFrame:
    """Only the months in which something changes, and the watched ones."""
    count, months = paths.status.shape
    kept = np.zeros((count, months), bool)
    kept[:, 1:] = (paths.status[:, 1:] != paths.status[:, :-1]) | (
        paths.relief[:, 1:] != paths.relief[:, :-1]
    )
    kept[np.arange(count), paths.first_seen] = True
    kept[np.arange(count), paths.last_seen] |= paths.exit > 0
    if watch.every_months:
        calendar = pl.int_range(paths.first_month, paths.first_month + months)
        kept |= pl.select(is_observed(calendar, watch.every_months)).to_series().to_numpy()
    rows = paths.rows(kept & paths.is_seen())
    last_seen = pl.Series(paths.last_seen).cast(pl.Int32).gather(rows["row"]) + paths.first_month
    next_start = pl.when(pl.col("row").shift(-1) == pl.col("row")).then(pl.col("month").shift(-1))
    watched: list[pl.Expr] = []
    if watch:
        contract = loans.select("first_payment", "balance", "rate", "term", "fixed_months")
        rows = formats.with_balances(rows.hstack(contract[rows["row"]]))
        watched = [pl.col("current_balance", "current_rate")]
        watched += [pl.struct(formats.MONTHS_TO_FIX_END.cast(pl.Float64)).alias("x")] * with_varying
    return rows.select(
        "status",
        "relief",
        *watched,
        loan_id=loans["loan_id"].gather(rows["row"]),
        start="month",
        end=(next_start - 1).fill_null(last_seen),
        exit=pl.col("exit").replace_strict(
            {code: int(kind) for code, kind in _EXITS.items()}, return_dtype=pl.Int8
        ),
        exit_month=pl.when(pl.col("exit") > 0).then("month"),
        at_most=pl.lit(None, pl.Int16),
        cell=pl.lit(None, pl.String),
        file=pl.lit(None, pl.String),
        line=pl.lit(None, pl.Int64),
    )
