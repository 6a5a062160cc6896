"""The agencies' cells as values. A field has few distinct texts, so plain Python reads each of them."""

import re
from collections.abc import Callable
from typing import Any

import polars as pl

from vintagelab.months import month_index
from vintagelab.sources.agency.layouts import CODE_PATTERNS, FREDDIE_ID, NUMBER_RANGES, Layout
from vintagelab.sources.distinct import by_distinct
from vintagelab.sources.spells import Relief

_PADDING = ' "\t\r\x1a\xa0\ufeff'
_BLANKS = ("", ".", "NULL", "NA")
_MISSING_CODES = (9, 99, 999, 9999)
_NO_RELIEF = (*_BLANKS, "N", "P", "0", "7", "9")
_THOUSANDS = re.compile(r"[,.\s'](\d{3})\b")
_YEAR_FIRST = re.compile(r"(?P<year>\d{4})(?P<month>\d\d)(\.0)?")
_MONTH_FIRST = re.compile(r"(?P<month>\d\d?)(/\d\d?)?/?(?P<year>\d{4})(\.0)?")


class _JunkError(Exception):
    """The cell is no value, and no way to write that one is missing."""


def tidy(texts: pl.Series) -> pl.Series:
    """Trimmed and in upper case, with "" for a blank."""
    return texts.str.strip_chars(_PADDING).str.to_uppercase().fill_null("")


def feature(cells: pl.Series, layout: Layout) -> pl.DataFrame:
    """Each cell's `value`, and whether it `is_junk`. The next two functions give the same."""
    spellings = layout.spellings.get(cells.name, {})
    is_number = cells.name in NUMBER_RANGES
    read = _ranged_number if is_number else _code
    dtype = pl.Float64 if is_number else pl.String
    return _read_each(cells, lambda text: read(spellings.get(text, text), cells.name), dtype)


def dates(cells: pl.Series, layout: Layout) -> pl.DataFrame:
    return _read_each(
        cells, lambda text: _month(text, _YEAR_FIRST if layout.year_first else _MONTH_FIRST), pl.Int32
    )


def relief(cells: pl.Series, layout: Layout) -> pl.DataFrame:
    codes = {**dict.fromkeys(_NO_RELIEF, Relief.NONE), **layout.relief_codes[cells.name]}

    def read(text: str) -> int:
        if text not in codes:
            raise _JunkError
        return int(codes[text])

    return _read_each(cells, read, pl.Int8)


def amounts(cells: pl.Series) -> pl.Series:
    """A monthly balance or rate. These rarely repeat, so only cells that are not plain are read singly."""
    plain = cells.cast(pl.Float64, strict=False)
    is_odd = plain.is_null() & cells.is_not_null()
    if cells.name.endswith("balance"):
        is_odd |= plain.is_between(0, 1000, closed="none")  # 150.000 may be grouped
    odd = is_odd.arg_true()
    return plain.scatter(
        odd, _read_each(cells.gather(odd), lambda text: _number(text, cells.name), pl.Float64)["value"]
    )


def quarter_in_id(ids: pl.Series) -> pl.Series:
    """The first month of the quarter that a Freddie Mac id names, as F05Q2 names April 2005."""

    def read(prefix: str) -> int | None:
        if not prefix:
            return None
        year, quarter = prefix.split("Q")
        return month_index((int(year[-2:]) + 10) % 100 + 1990, 3 * int(quarter[0]) - 2)

    prefixes = ids.str.head(6).set(~ids.str.contains(f"^{FREDDIE_ID}$"), None)
    return _read_each(prefixes, read, pl.Int32)["value"]


def _read_each(cells: pl.Series, read: Callable[[str], Any], dtype: Any) -> pl.DataFrame:
    def read_one(text: str | None) -> tuple[Any, bool]:
        try:
            return read((text or "").strip(_PADDING).replace("\xa0", " ").upper()), False
        except _JunkError:
            return None, True

    schema = {"value": dtype, "is_junk": pl.Boolean}
    return by_distinct(cells, lambda texts: pl.DataFrame(list(map(read_one, texts)), schema, orient="row"))


def _number(text: str, name: str) -> float | None:
    if text in _BLANKS:
        return None
    # A spreadsheet may have grouped an amount's thousands. Any other comma is its decimal mark.
    if name.endswith("balance"):
        text = _THOUSANDS.sub(r"\1", text)
    try:
        return float(text.strip("$%").replace(",", "."))
    except ValueError:
        raise _JunkError from None


def _ranged_number(text: str, name: str) -> float | None:
    number = _number(text, name)
    least, most = NUMBER_RANGES[name]
    if number is None or least <= number <= most:
        return number
    if number in _MISSING_CODES:
        return None
    raise _JunkError


def _code(text: str, name: str) -> str | None:
    if text in (*_BLANKS, "9", "99"):
        return None
    if not re.fullmatch(CODE_PATTERNS.get(name, "[^#].*"), text):
        raise _JunkError
    return text.zfill(3)[:3] if name == "postal_code" else text


def _month(text: str, form: re.Pattern[str]) -> int | None:
    if text in _BLANKS:
        return None
    found = form.fullmatch(text)
    if not (found and 1 <= int(found["month"]) <= 12 and 1900 <= int(found["year"]) <= 2200):
        raise _JunkError
    return month_index(int(found["year"]), int(found["month"]))
