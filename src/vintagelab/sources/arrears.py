"""Cells that say how late a loan is, in months or in days."""

import re
from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from vintagelab.sources.spells import REPOSSESSED

_UNKNOWN = {"", "x", "xx", "null"}
_WORDS = {"r": REPOSSESSED, "ra": REPOSSESSED, "reo": REPOSSESSED, "current": 0}
_UNIT = re.compile(r"\s+|days?|dpd|months?")
_BOUNDLESS = REPOSSESSED


class Arrears(NamedTuple):
    """What a cell says, in whole months."""

    status: int | None
    at_most: int | None = None
    """Set where the cell leaves the loan's arrears in doubt, as `90+` or junk does."""


_JUNK = Arrears(None, _BOUNDLESS)


def read_arrears(texts: pl.Series, days: bool, to_number: Callable[[str], float] = float) -> pl.DataFrame:
    """The columns of `Arrears` for each of a few distinct texts."""
    read = [_read(_UNIT.sub("", (text or "").lower()), 30 if days else 1, to_number) for text in texts]
    return pl.DataFrame(read, schema=dict.fromkeys(Arrears._fields, pl.Int16), orient="row")


def _read(text: str, unit: int, to_number: Callable[[str], float]) -> Arrears:
    if text in _UNKNOWN:
        return Arrears(None)
    if text in _WORDS:
        return Arrears(_WORDS[text])
    try:
        least, most = _bounds(text, to_number)
        if least < 0:
            # Days below zero are paid ahead, and the agencies' data uses months below zero for unknown.
            return Arrears(0 if unit > 1 else None)
        status = int(least // unit)
    except (ValueError, OverflowError):
        return _JUNK
    if status >= REPOSSESSED:
        return _JUNK
    at_most = int(min(most, _BOUNDLESS * unit) // unit)
    return Arrears(status, at_most if at_most > status else None)


def _bounds(text: str, to_number: Callable[[str], float]) -> tuple[float, float]:
    if found := re.fullmatch(r"(\d+)\+|(?:>=?|≥)(\d+)", text):
        return int(found[1] or found[2]), float("inf")
    if found := re.fullmatch(r"(\d+)[-–](\d+)|<=?(\d+)", text):  # noqa: RUF001
        most = int(found[2] or found[3])
        # The band 61-90 is the one before 90 days are passed.
        is_exclusive = most % 30 == 0 or text == f"<{most}"
        return int(found[1] or 0), most - is_exclusive
    number = to_number(text)
    return number, number
