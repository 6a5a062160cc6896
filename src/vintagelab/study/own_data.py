"""The `[data]` section of a lender's table, and the keys that a panel shares with it."""

from typing import Annotated, Literal

from pydantic import Field

from vintagelab.study.base import Month, Names, Section


class OwnData(Section):
    path: str | None = None
    """A CSV, Parquet, Excel, SAS or Stata file, or a folder or glob of them, relative to the study file."""
    features: Names = ()
    """The columns that models may use. Required, because other columns often hold the future."""
    categories: Names = ()
    """Columns of codes that look like numbers but are categories."""
    missing: Names = ()
    """Further words or codes that mean a missing value, as in ["No hit", 9999]."""
    weight: str | None = None
    """The column that says how many loans of the book each row stands for, where the data is a sample."""
    observed_until: Month | None = None
    """The last month that the data covers, as in "2014-01". Loans whose window runs past it have no label."""
    date_format: str | None = None
    """Settles ambiguous dates, as in "%d/%m/%Y". For a count of days: "excel", "sas", "stata" or "r"."""
    decimal: Literal[".", ","] | None = None
    """Settles ambiguous numbers such as 1.234."""
    encoding: str = "utf-8"
    """The encoding of a text file, as in "cp1252" or "utf-16"."""
    sheet: Names | None = None
    """The sheet of a workbook that has several, or a list of those that hold loans."""


class TableColumns(Section):
    """Which of a table's columns hold the contract, and how the loan ended."""

    balance: str | None = None
    """The amount lent."""
    rate: str | None = None
    """The yearly interest rate, as 10.65, 10.65% or 0.1065."""
    term: str | None = None
    """The original term in months, as 36 or "36 months"."""
    exit: str | None = None
    """How the loan left the book. It gives the label, unless `outcome.column` does."""
    exit_date: str | None = None
    """When the loan left the book."""
    first_seen: str | None = None
    """When a bought loan came on the book. One first seen after its first payment was due has no label."""


class TableExits(Section):
    """What the values of a table's exit column mean. A value that is not listed is refused."""

    default: Names = ()
    """Exits that are defaults."""
    prepayment: Names = ()
    """Repaid in full. At or after the term's end, that is maturity."""
    transfer: Names = ()
    """Moved to another product."""
    other: Names = ()
    """Any other way out."""
    open: Names = ("0",)
    """Values that, like an empty cell, mean that the loan is still on the book."""


class TableData(OwnData):
    """A lender's table with one row for each loan, or for each snapshot of a loan."""

    format: Literal["table"]
    """One row for each loan."""
    id: str | None = None
    """The loan's identifier. Without it, loans are numbered by row, from 1."""
    date: str | None = None
    """The date of origination, or of the snapshot. Optional for holdouts and learning curves."""
    rows: Literal["loans", "snapshots"] | None = None
    """A snapshot's window starts the month after it. By default, snapshots if ids recur at several dates, or
    every date is a month's end."""
    simulate: Annotated[int, Field(ge=100, le=2_000_000)] | None = None
    """With no `path`: simulate twenty quarterly snapshots of this many obligors, to try a study on."""
    observed_from: Month | None = None
    """The first month that the data covers. Older loans in it are survivors, and have no label."""
    columns: TableColumns = TableColumns()
    """See `[data.columns]`."""
    exits: TableExits = TableExits()
    """See `[data.exits]`."""
