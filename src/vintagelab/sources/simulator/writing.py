"""Writes a simulated vintage to a folder."""

from contextlib import ExitStack
from pathlib import Path
from typing import IO

import polars as pl

from vintagelab.errors import StudyError, suggest
from vintagelab.sources.files import MARKER, TRUTH
from vintagelab.sources.simulator import formats
from vintagelab.sources.simulator.process import true_risk
from vintagelab.sources.simulator.vintages import draw_slices
from vintagelab.study.monthly_data import Book


def check_layout(book: Book, form: str) -> None:
    if form not in formats.FORMATS:
        raise StudyError(f"The simulator cannot write '{form}'. {suggest(form, formats.FORMATS)}")
    if book.transfers and form != "panel":
        raise StudyError("Agency files have no code for a transfer. Write a book with transfers as a panel.")
    if book.forbearance and not formats.shows_forbearance(form):
        raise StudyError(f"The layout '{form}' has no field for forbearance. Choose a later one.")


def write_vintage(folder: Path, year: int, book: Book, seed: int, form: str) -> None:
    """Write one vintage's raw files, and where it is known, each loan's true risk under `truth/`."""
    risks = []
    is_panel = form == "panel"
    with ExitStack() as stack:
        files: dict[str, IO[bytes]] = {}
        for loans, paths in draw_slices(year, book, seed, form):
            for name, rows in formats.spell_out(form, year, loans, paths.rows(paths.is_seen()), book).items():
                is_new = name not in files
                if is_new:
                    files[name] = stack.enter_context((folder / name).open("wb"))
                rows.write_csv(
                    files[name], separator="," if is_panel else "|", include_header=is_panel and is_new
                )
            if len(loans) and not (book.defaulted_only or book.forbearance):
                risks.append(loans.select("loan_id", true_risk=pl.Series(true_risk(loans, book))))
    if risks:
        pl.concat(risks).write_parquet(folder / TRUTH / f"{year}.parquet", mkdir=True)
    (folder / MARKER).write_text(
        "vintagelab simulated these loans. They describe no real borrower.\n\n"
        "`truth/` holds each loan's true chance of being 180 days late within 24 months.\n"
    )
