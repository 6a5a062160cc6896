"""Cells as text and as codes, whatever type they were stored in."""

import polars as pl

from vintagelab.names import fold
from vintagelab.sources.tabular.numbers import without_blanks


def as_text(cells: pl.Series) -> pl.Series:
    text = cells.cast(pl.String)
    # A frame with a gap holds its whole numbers, such as 200312, as floats.
    return text.str.strip_suffix(".0") if cells.dtype.is_float() else text


def as_label(text: str) -> str:
    whole, _, fraction = text.replace(",", ".").partition(".")
    sign = "-" if whole.startswith("-") else ""
    digits = whole.removeprefix("-")
    return f"{sign}{int(digits)}" if digits.isdecimal() and not fraction.strip("0") else fold(text)


def as_labels(cells: pl.Series) -> pl.Series:
    """Codes in one spelling, so that `01`, `1` and `1.0` are the same, as are `Paid` and ` PAID`."""
    values = cells.drop_nulls().unique()
    labels = [text and as_label(text) for text in without_blanks(as_text(values))]
    return recode(cells, values, pl.Series(labels, dtype=pl.String))


def recode(cells: pl.Series, values: pl.Series, readings: pl.Series) -> pl.Series:
    """Give each cell the reading of its value, so that a long column costs little more than its values."""
    if values.is_empty():
        return pl.repeat(None, len(cells), dtype=readings.dtype, eager=True).rename(cells.name)
    return cells.replace_strict(values, readings, default=None, return_dtype=readings.dtype)


def tally(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The different values in order of appearance, and how often each occurs."""
    filled = cells.drop_nulls()
    return filled.unique(maintain_order=True), filled.unique_counts()
