"""The `[costs]` section."""

from typing import Annotated

from pydantic import Field

from vintagelab.study.base import Section
from vintagelab.study.schema import Column


class Costs(Section):
    """The cost of refusing each loan whose score is at or above a threshold."""

    margin: Annotated[float, Field(gt=0, le=1)] = 0.06
    """The share of exposure forgone on a good loan refused."""
    loss_given_default: Annotated[float, Field(gt=0, le=1)] = 0.55
    """The share of exposure lost on a bad loan accepted."""
    exposure: Annotated[float, Field(gt=0)] | str = 1.0
    """A column, or one number for every loan."""

    @property
    def columns(self) -> tuple[Column, ...]:
        is_column = isinstance(self.exposure, str)
        return (Column(str(self.exposure), "costs.exposure", is_number=True),) if is_column else ()
