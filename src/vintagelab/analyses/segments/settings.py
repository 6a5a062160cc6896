"""The `[segments]` section."""

from typing import Annotated

from pydantic import Field

from vintagelab.study.base import Names, Section, Share

WHOLE_BOOK = "(all)"
MIN_SEGMENT_LOANS = 20
"""Smaller segments are pooled, since a report must not describe single loans."""


class Segments(Section):
    """Results for each part of the book."""

    by: Annotated[Names, Field(min_length=1)]
    """The category columns to split by. They need not be features."""
    auc_matters: Share = 0.05
    """A segment is cleared of weakness only if an AUC this far below what its PDs imply is ruled out."""
    level_matters: Annotated[float, Field(gt=1)] = 1.5
    """Its level is cleared only if a miss by this factor, relative to the book, is ruled out."""
