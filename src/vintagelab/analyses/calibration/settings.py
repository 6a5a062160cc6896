"""The `[calibration]` section."""

from typing import Annotated

from pydantic import Field

from vintagelab.study.base import Section, Share


class Calibration(Section):
    """Predicted against observed rates, with ECB-style tests and traffic lights."""

    grades: Annotated[int, Field(ge=2, le=50)] | tuple[Share, ...] | str = 7
    """How many grades to cut from training scores at equal counts; or the probabilities between grades;
    or the column that holds your own grades."""
    amber: Share = 0.05
    """A test is amber below this p-value."""
    red: Share = 0.01
    """A test is red below this p-value."""
    alert_ratio: Annotated[float, Field(ge=1)] = 1.5
    """The summary names red periods in which observed and predicted differ by this factor or more."""
