"""The `[data]` section of a lender's table, and the keys that a panel shares with it."""

from typing import Literal

from vintagelab.study.base import Month, Names, Section


class OwnData(Section):
    path: str | None = None
    """A CSV, TSV, gzip, Parquet or xlsx file, or a folder or glob of them, relative to the study file."""
    features: Names = ()
    """The columns that models may use. Required, because other columns often hold the future."""
    categories: Names = ()
    """Columns of codes that look like numbers but are categories."""
    missing: Names = ()
    """Further words or codes that mean a missing feature or score, as in ["No hit", 9999]."""
    observed_until: Month | None = None
    """The last month that the data covers, as in "2014-01". Loans whose window runs past it have no label."""
    date_format: str | None = None
    """Settles ambiguous dates, as in "%d/%m/%Y"."""
    decimal: Literal[".", ","] | None = None
    """Settles ambiguous numbers such as 1.234."""
    encoding: str = "utf-8"
    """The encoding of a text file, as in "cp1252" or "utf-16"."""
    sheet: str | None = None
    """The sheet of a workbook that has several."""


class TableData(OwnData):
    """A lender's table with one row for each loan."""

    format: Literal["table"]
    """One row for each loan."""
    id: str | None = None
    """The loan's identifier. Without it, loans are numbered by row, from 1."""
    date: str | None = None
    """The origination date. Optional for holdouts and learning curves."""
