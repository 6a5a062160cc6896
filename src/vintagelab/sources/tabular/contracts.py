"""A loan's amount, rate and term, and the weight of its row."""

import polars as pl

from vintagelab.errors import StudyError
from vintagelab.notes import Note
from vintagelab.sources.tabular.cells import as_text
from vintagelab.sources.tabular.columns import ColumnReader

_MONTHS = r"(?i)[\s-]*(m|mos?|mths?|months?)\.?$"
_YEARS = r"(?i)[\s-]*(y|yrs?|years?)\.?$"


def read_weights(cells: pl.Series, reader: ColumnReader) -> pl.Series:
    """Positive, finite numbers. Any other cell is refused, since a guess would move every estimate."""
    weights = reader.numbers(cells)
    faulty = (weights <= 0).fill_null(True).arg_true()
    if len(faulty):
        raise StudyError(
            f"data.weight: {reader.place(cells, faulty[0])} holds '{as_text(cells)[faulty[0]] or ''}'. Every "
            "row needs a weight above 0."
        )
    return weights


def read_rates(cells: pl.Series, reader: ColumnReader) -> pl.Series:
    """Per cent a year, from `10.65`, `10.65%` or `0.1065`."""
    rates = reader.numbers(cells)
    has_signs = cells.dtype == pl.String and cells.str.contains("%", literal=True).any()
    if not has_signs:
        if (rates >= 1).any():
            return rates
        text = f"Every rate in '{cells.name}' is below 1, so they are read as fractions: 0.05 is 5% a year."
        reader.notes.append(Note("rates", text))
    return (100 * rates).round_sig_figs(15)


def read_terms(cells: pl.Series, reader: ColumnReader) -> pl.Series:
    """Whole months, from `36`, `36 months` or `3 years`. Null where there is no term above 0."""
    if cells.dtype == pl.String:
        months_each = 1 + 11 * cells.str.contains(_YEARS).cast(pl.Int32)
        terms = reader.numbers(cells.str.replace(f"{_MONTHS}|{_YEARS}", "")) * months_each
    else:
        terms = reader.numbers(cells)
    months = terms.round().cast(pl.Int32, strict=False)
    return months.set((months <= 0).fill_null(False), None)
