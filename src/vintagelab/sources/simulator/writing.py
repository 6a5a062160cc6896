"""Simulates a vintage in slices, so that memory stays flat, and writes it to a folder."""

from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from vintagelab.errors import StudyError, suggest
from vintagelab.months import month_index
from vintagelab.sources.files import MARKER, TRUTH
from vintagelab.sources.simulator import economy, formats
from vintagelab.sources.simulator.borrowers import draw_loans
from vintagelab.sources.simulator.process import draw_histories, true_risk
from vintagelab.study.monthly_data import Book

_SLICE = 25_000


def vintage_years(book: Book, form: str) -> range:
    """The years to write, once the settings are known to make sense."""
    if form not in formats.FORMATS:
        raise StudyError(f"The simulator cannot write '{form}'. {suggest(form, formats.FORMATS)}")
    if not set(book.years) <= set(economy.VINTAGES):
        raise StudyError("years: the simulator covers the vintages 2000 to 2013. Choose years among them.")
    if book.until <= book.years[1]:
        raise StudyError(
            f"until: histories must run past the last vintage. Use {book.years[1] + 1} or later."
        )
    if book.transfers and form != "panel":
        raise StudyError("Agency files have no code for a transfer. Write a book with transfers as a panel.")
    return range(book.years[0], book.years[1] + 1)


def write_vintage(folder: Path, year: int, book: Book, seed: int, form: str) -> None:
    """Write one vintage's raw files, and each loan's true risk under `truth/`."""
    last_month = month_index(min(book.until, year + (book.follow_years or 100)), 12)
    risks = []
    with ExitStack() as stack:
        files: dict[str, IO[bytes]] = {}
        for first in range(0, book.loans_per_year, _SLICE):
            rng = np.random.default_rng([seed, year, first])
            numbers = np.arange(first, min(first + _SLICE, book.loans_per_year))
            loans = draw_loans(year, numbers, book.risk, rng).with_columns(loan_id=formats.loan_id(form))
            months = draw_histories(loans, last_month, book, rng)
            for name, rows in formats.spell_out(form, year, loans, months).items():
                if name not in files:
                    files[name] = stack.enter_context((folder / name).open("wb"))
                is_panel = form == "panel"
                rows.write_csv(
                    files[name], separator="," if is_panel else "|", include_header=is_panel and not first
                )
            if not book.defaulted_only:
                risks.append(loans.select("loan_id", true_risk=pl.Series(true_risk(loans, book))))
    if risks:
        pl.concat(risks).write_parquet(folder / TRUTH / f"{year}.parquet", mkdir=True)
    (folder / MARKER).write_text(
        "vintagelab simulated these loans. They describe no real borrower.\n\n"
        "`truth/` holds each loan's true chance of being 180 days late within 24 months.\n"
    )
