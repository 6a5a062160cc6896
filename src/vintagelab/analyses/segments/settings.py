"""The `[segments]` section."""

from typing import Annotated

from pydantic import Field

from vintagelab.study.base import Names, Section


class Segments(Section):
    """Results for each part of the book."""

    by: Annotated[Names, Field(min_length=1)]
    """The category columns to split by. They need not be features."""
