"""The `[refitting]` section."""

from typing import Annotated, Literal

from pydantic import Field

from vintagelab.study.base import Counts, Section


class Refitting(Section):
    """Back-tests of refitting policies. Never refitting is always among them."""

    every: Counts = (1, 2, 3)
    """Years between refits."""
    windows: Annotated[tuple[Literal["one_year", "rolling", "expanding"], ...], Field(min_length=1)] = (
        "one_year",
        "rolling",
        "expanding",
    )
    """The training windows to try."""
    rolling_years: Annotated[int, Field(ge=2)] = 3
    """The length of the rolling window."""
