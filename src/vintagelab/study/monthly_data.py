"""The `[data]` section of the sources that have monthly histories."""

from typing import Annotated, Literal

from pydantic import Field

from vintagelab.study.base import Month, Names, Section, Years
from vintagelab.study.own_data import OwnData


class Exits(Section):
    """What the zero-balance codes, or the values of a panel's exit column, mean.

    A list replaces its default. Numbers that are not listed are other exits, and are counted.
    """

    default: Names = ("02", "03", "04", "08", "09", "15", "97", "98")
    """Exits that are defaults. These are the agencies' credit exits, past and present."""
    prepayment: Names = ("01",)
    """Repaid in full."""
    transfer: Names = ()
    """Moved to another product."""
    other: Names = ("06", "16", "96")
    """Any other way out."""
    open: Names = ("0",)
    """Values that, like an empty cell, mean that the loan is still on the book."""


class AgencyData(Section):
    """Freddie Mac or Fannie Mae loan-level files, zipped or not."""

    format: Literal["freddie", "fannie"]
    """Whose files they are. The layout is recognised from each file's rows."""
    path: str
    """A file, folder or glob, relative to the study file."""
    features: Names | None = None
    """The fields that models may use. By default the standard seventeen, and for cure and behavioural
    studies the five behavioural ones."""
    observed_until: Month | None = None
    """Ignore every month after this one, as in "2014-01"."""
    exits: Exits = Exits()
    """See `[data.exits]`."""


class Book(Section):
    """The settings of the simulator."""

    loans_per_year: Annotated[int, Field(ge=4, le=5_000_000)] = 20_000
    """Loans in each vintage."""
    years: Years = (2000, 2013)
    """First and last vintage, within 2000 to 2013."""
    until: Annotated[int, Field(ge=2000, le=2030)] = 2016
    """Histories end in December of this year."""
    follow_years: Annotated[int, Field(ge=1)] | None = None
    """End each vintage's file this many years after the vintage, to save disk."""
    risk: Literal["linear", "nonlinear", "interactions"] = "nonlinear"
    """The shape of the true risk."""
    defaulted_only: bool = False
    """Draw only loans that go on to default, which makes cure studies cheap."""
    transfers: bool = False
    """Add fixed-rate terms and product transfers. The book is then written as a panel."""
    forbearance: Annotated[float, Field(ge=0, le=1)] = 0
    """The share of loans that are offered a pause in their payments, and take it if they are up to date."""
    bought_late: Annotated[float, Field(ge=0, le=1)] = 0
    """The share of loans that are first seen at 18 months old, and only if they are up to date then."""


class SimulatedData(Book):
    """Simulated loans: the same as those in the files that `vintagelab simulate` writes."""

    format: Literal["simulated"]
    """No download is needed. The report says that the loans are simulated."""
    path: str | None = None
    """Read the Freddie-format files that `vintagelab simulate` wrote here, and simulate nothing."""
    features: Names | None = None
    """As for Freddie Mac files; with `transfers`, also `months_to_fix_end`."""
    observed_until: Month | None = None
    """Ignore every month after this one."""


class PanelColumns(Section):
    """Which of a panel's columns holds what."""

    id: str = "loan_id"
    """The loan's identifier, in the panel and in the loan table."""
    month: str = "month"
    """The reporting month."""
    status: str | None = None
    """Whole months in arrears; R or RA for repossessed, X or XX for unknown."""
    days_past_due: str | None = None
    """Days in arrears, in place of `status`. A panel with neither has defaults only as exits."""
    exit: str | None = None
    """The code or word that says how the loan left the book."""
    exit_date: str | None = None
    """When the exit took effect. By default, the row's month."""
    default: str | None = None
    """A flag, 1 or 0, for the month in which the loan defaults, beside `exit` or in its place."""
    prepayment: str | None = None
    """The same for the month in which it is repaid in full."""
    forbearance: str | None = None
    """A flag, 1 or 0, for the months under a forbearance plan. A month of `deferral` may follow them."""
    balance: str | None = None
    """The current balance, for the feature `current_balance`."""
    rate: str | None = None
    """The current interest rate, for the feature `rate_gap`."""
    term: str | None = None
    """The original term in months. With it, a loan repaid at the end of its term is no prepayment."""
    originated: str | None = None
    """The origination date. By default, the first payment date."""
    first_payment: str | None = None
    """The first month of the window. By default the origination date, or else the loan's first row."""

    def named(self, *keys: str) -> dict[str, str]:
        """The columns that these keys name, each with its key."""
        return {getattr(self, key): f"data.columns.{key}" for key in keys if getattr(self, key)}


class PanelData(OwnData):
    """A lender's table with one row for each loan and month."""

    format: Literal["panel"]
    """One row for each loan and month."""
    loans: str | None = None
    """A separate table with one row for each loan. Features are looked for there first."""
    origin: Month | None = None
    """Where months are numbered and not dated: the month of period 0, as in "1999-12"."""
    period: Literal["month", "quarter", "year"] = "month"
    """The length of a numbered period."""
    columns: PanelColumns
    """See `[data.columns]`."""
    exits: Exits = Exits()
    """See `[data.exits]`."""
