"""Calendar months as whole numbers (year * 12 + month - 1), so that windows are plain arithmetic."""

import polars as pl

MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


def month_index(year: int, month: int) -> int:
    return year * 12 + month - 1


def from_text(text: str) -> int:
    """The index of a month spelled `2014-01`."""
    return month_index(int(text[:4]), int(text[5:7]))


def to_text(month: int) -> str:
    return f"{month // 12}-{month % 12 + 1:02}"


def period_name(month: pl.Expr, period: str) -> pl.Expr:
    """`2003-01`, `2003Q1` or `2003`. Each spelling sorts in time order."""
    year = (month // 12).cast(pl.String)
    if period == "year":
        return year
    if period == "quarter":
        return year + "Q" + (month % 12 // 3 + 1).cast(pl.String)
    return year + "-" + (month % 12 + 1).cast(pl.String).str.zfill(2)
