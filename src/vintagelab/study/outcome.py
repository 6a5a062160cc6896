"""The `[outcome]` section."""

from typing import Annotated, Literal

from pydantic import Field

from vintagelab.study.base import Names, Section


class Outcome(Section):
    """What the models predict."""

    event: Literal["default", "prepayment", "cure", "transfer"] = "default"
    """Monthly sources: the event. For a table it only words the report."""
    horizon_months: Annotated[int, Field(ge=1, le=600)] | None = None
    """The length of the window. 24 for monthly sources; a table with dates must give it."""
    days_past_due: Annotated[int, Field(ge=30, le=720, multiple_of=30)] = 180
    """Monthly sources: the arrears that count as default."""
    forbearance: Literal["suspend", "count"] = "suspend"
    """Monthly sources: `suspend` takes arrears under a forbearance plan or disaster flag for a default only
    if they outlast it or end in a credit exit. `count` treats them as any other arrears."""
    observe_every_months: Literal[1, 2, 3, 4, 6, 12] | None = None
    """Monthly sources: makes the study behavioural. Live loans are observed at the end of each such span."""
    competing: Literal["default", "prepayment", "transfer"] | None = None
    """Monthly sources: a second exit to model, so that the two probabilities never sum past 1.
    Only the first of the two counts."""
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
