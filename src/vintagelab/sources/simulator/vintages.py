"""Simulates a vintage in slices, so that memory stays flat."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from vintagelab.errors import StudyError
from vintagelab.months import month_index
from vintagelab.sources.simulator import economy, formats
from vintagelab.sources.simulator.borrowers import draw_loans
from vintagelab.sources.simulator.process import Paths, draw_histories
from vintagelab.study.monthly_data import Book

_SLICE = 25_000
_BOUGHT_AT_MONTHS = 18


def vintage_years(book: Book) -> range:
    """The years to simulate, once the settings are known to make sense."""
    if not set(book.years) <= set(economy.VINTAGES):
        raise StudyError("years: the simulator covers the vintages 2000 to 2013. Choose years among them.")
    if book.until <= book.years[1]:
        raise StudyError(
            f"until: histories must run past the last vintage. Use {book.years[1] + 1} or later."
        )
    return range(book.years[0], book.years[1] + 1)


def draw_slices(year: int, book: Book, seed: int, form: str) -> Iterator[tuple[pl.DataFrame, Paths]]:
    """Loans, with ids as `form` spells them, and their histories."""
    last_month = month_index(min(book.until, year + (book.follow_years or 100)), 12)
    for first in range(0, book.loans_per_year, _SLICE):
        rng = np.random.default_rng([seed, year, first])
        numbers = np.arange(first, min(first + _SLICE, book.loans_per_year))
        loans = draw_loans(year, numbers, book.risk, rng).with_columns(loan_id=formats.loan_id(form))
        paths = draw_histories(loans, last_month, book, rng)
        yield _buy_late(loans, paths, book.bought_late, rng) if book.bought_late else (loans, paths)


def _buy_late(
    loans: pl.DataFrame, paths: Paths, share: float, rng: np.random.Generator
) -> tuple[pl.DataFrame, Paths]:
    """A pool's buyer never sees the loans that had left or fallen behind by the time of the sale."""
    in_pool = rng.random(len(loans)) < share
    first_seen = paths.first_seen + in_pool * (_BOUGHT_AT_MONTHS + 1)
    at_sale = np.minimum(first_seen, paths.last_seen + 1) - 1
    is_bought = (first_seen <= paths.last_seen) & (paths.status[np.arange(len(loans)), at_sale] == 0)
    kept = is_bought | ~in_pool
    columns = (paths.status, paths.relief, first_seen, paths.last_seen, paths.exit)
    return loans.filter(kept), Paths(paths.first_month, *(column[kept] for column in columns))
