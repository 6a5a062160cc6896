"""The `[data]` and `[outcome]` sections."""

from typing import Annotated, Literal

from pydantic import Field

from vintagelab.study.base import Month, Names, Section, Years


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


class SimulatedData(Book):
    """Simulated loans, written as raw files and read by the ordinary readers."""

    format: Literal["simulated"]
    """No download is needed. The report says that the loans are simulated."""
    path: str | None = None
    """Read the Freddie-format files that `vintagelab simulate` wrote here, and simulate nothing."""
    features: Names | None = None
    """As for Freddie Mac files; with `transfers`, also `months_to_fix_end`."""
    observed_until: Month | None = None
    """Ignore every month after this one."""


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


class PanelColumns(Section):
    """Which of a panel's columns holds what."""

    id: str = "loan_id"
    """The loan's identifier, in the panel and in the loan table."""
    month: str = "month"
    """The reporting month."""
    status: str | None = None
    """Whole months in arrears; R or RA for repossessed, X or XX for unknown."""
    days_past_due: str | None = None
    """Days in arrears, in place of `status`."""
    exit: str | None = None
    """The code or word that says how the loan left the book."""
    exit_date: str | None = None
    """When the exit took effect. By default, the row's month."""
    balance: str | None = None
    """The current balance, for the feature `current_balance`."""
    rate: str | None = None
    """The current interest rate, for the feature `rate_gap`."""
    originated: str | None = None
    """The origination date. By default, the first payment date."""
    first_payment: str | None = None
    """The first month of the window. By default the origination date, or else the loan's first row."""


class PanelExits(Section):
    """What the values of a panel's exit column mean. Numbers not listed are other exits."""

    default: Names = ("02", "03", "09")
    """Exits that are defaults."""
    prepayment: Names = ("01",)
    """Repaid in full."""
    transfer: Names = ()
    """Moved to another product."""
    other: Names = ()
    """Any other way out."""
    open: Names = ("0",)
    """Values that, like an empty cell, mean that the loan is still on the book."""


class PanelData(OwnData):
    """A lender's table with one row for each loan and month."""

    format: Literal["panel"]
    """One row for each loan and month."""
    loans: str | None = None
    """A separate table with one row for each loan. Features are looked for there first."""
    columns: PanelColumns
    """See `[data.columns]`."""
    exits: PanelExits = PanelExits()
    """See `[data.exits]`."""


Data = AgencyData | SimulatedData | TableData | PanelData


class Outcome(Section):
    """What the models predict."""

    event: Literal["default", "prepayment", "cure", "transfer"] = "default"
    """Monthly sources: the event. For a table it only words the report."""
    horizon_months: Annotated[int, Field(ge=1, le=600)] | None = None
    """The length of the window. 24 for monthly sources; a table with dates must give it."""
    days_past_due: Annotated[int, Field(ge=30, le=720, multiple_of=30)] = 180
    """Monthly sources: the arrears that count as default."""
    observe_every_months: Literal[1, 2, 3, 4, 6, 12] | None = None
    """Monthly sources: makes the study behavioural. Live loans are observed at the end of each such span."""
    competing: Literal["prepayment", "transfer"] | None = None
    """Monthly sources: a second exit to model, so that the two probabilities never sum past 1."""
    reporting_lag_months: Annotated[int, Field(ge=0, le=120)] = 0
    """How long after its date an event becomes known."""
    column: str | None = None
    """Tables: the column that holds the outcome."""
    positive: Names | None = None
    """Tables: the values that are events. Optional for 0/1, true/false and yes/no."""
    date: str | None = None
    """Tables: the event's date. With it, only events inside the horizon count."""
    undated: Literal["refuse", "exclude", "at_start"] = "refuse"
    """Tables: what to do with an event that has no date."""

    @property
    def horizon(self) -> int:
        return self.horizon_months or 24

    @property
    def default_status(self) -> int:
        return self.days_past_due // 30

    @property
    def observed_in_life(self) -> bool:
        """Whether a monthly source's rows are dated by a month in the loan's life, not by origination."""
        return self.event == "cure" or self.observe_every_months is not None
