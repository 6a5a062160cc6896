"""Dates as people write them, reduced to months. A column that can be read in two ways is refused."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime, timedelta

import polars as pl

from vintagelab.errors import StudyError
from vintagelab.months import month_index

_TIME = r"[ T:]\d\d?:\d\d.*$"
_SERIAL, _QUARTER = "serial", "quarter"
# Each shape, with separators made into hyphens, and the formats that it might have.
_SHAPES = {
    r"\d{4}": ["%Y"],
    r"[1-6]\d{4}": [_SERIAL],
    r"\d{6}": ["%Y%m", "%m%Y"],
    r"\d{8}": ["%Y%m%d", "%d%m%Y", "%m%d%Y"],
    r"\d{4}-?q[1-4]|q[1-4]-?\d{4}": [_QUARTER],
    r"\d{4}-\d\d?": ["%Y-%m"],
    r"\d\d?-\d{4}": ["%m-%Y"],
    r"\d{4}-\d\d?-\d\d?": ["%Y-%m-%d"],
    r"\d\d?-\d\d?-\d{4}": ["%d-%m-%Y", "%m-%d-%Y"],
    r"\d\d?-\d\d?-\d\d": ["%d-%m-%y", "%m-%d-%y", "%y-%m-%d"],
    r"[a-z]{3}-\d{4}": ["%b-%Y"],
    r"[a-z]{3}-\d\d": ["%b-%y"],
    r"\d{4}-[a-z]{3}": ["%Y-%b"],
    r"\d{4}-[a-z]{3}-\d\d?": ["%Y-%b-%d"],
    r"\d\d?-[a-z]{3}-\d{4}": ["%d-%b-%Y"],
    r"\d\d?-[a-z]{3}-\d\d": ["%d-%b-%y"],
    r"[a-z]{3}-\d\d?-\d{4}": ["%b-%d-%Y"],
}


def _normalise(text: str) -> str:
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b|(?<=^\d{4})\.0$|(?<=\d{5})\.\d+$", "", text.lower())
    text = re.sub(r"([a-z]{3})[a-z]*", r"-\1-", text)
    return re.sub(r"[-/.,\s]+", "-", text).strip("-")


def _shape(text: str) -> str | None:
    return next((shape for shape in _SHAPES if re.fullmatch(shape, text)), None)


def _month(text: str, form: str) -> int | None:
    if form == _QUARTER:
        return month_index(int(re.sub(r"q\d|-", "", text)), 3 * int(text[text.index("q") + 1]) - 2)
    with suppress(ValueError):
        day = (
            datetime(1899, 12, 30) + timedelta(int(text))
            if form == _SERIAL
            else datetime.strptime(text, form)
        )
        # strptime takes "66" for 2066.
        year = day.year - 100 if "%y" in form and day.year >= 2060 else day.year
        return month_index(year, day.month) if 1900 <= year <= 2200 else None
    return None


def looks_like_dates(cells: pl.Series) -> bool:
    texts = [_normalise(text) for text in cells.drop_nulls().head(200).str.replace(_TIME, "")]
    fits = [any(_month(text, form) for form in _SHAPES.get(_shape(text) or "", [])) for text in texts]
    return bool(fits) and sum(fits) >= 0.9 * len(fits)


def date_span(cells: pl.Series) -> int:
    """The months that one date stands for: 12 for years, 3 for quarters, otherwise 1."""
    forms = {
        form
        for text in cells.drop_nulls().unique()
        for form in _SHAPES.get(_shape(_normalise(text)) or "", [])
    }
    return 12 if "%Y" in forms else 3 if _QUARTER in forms else 1


def parse_months(cells: pl.Series, place: str, date_format: str | None) -> pl.Series:
    days = cells.str.replace(_TIME, "")
    months: dict[str, int | None] = {}
    by_shape: dict[str | None, dict[str, str]] = defaultdict(dict)
    for written in days.drop_nulls().unique(maintain_order=True):
        months[written] = _month(written, re.sub("[ T]%[HI].*", "", date_format)) if date_format else None
        if months[written] is None:
            by_shape[_shape(_normalise(written))][written] = _normalise(written)
    for shape, texts in by_shape.items():
        forms = _SHAPES.get(shape or "", [])
        if date_format and len(forms) > 1 and not next(iter(texts)).isdigit():
            raise StudyError(f"{place}: '{next(iter(texts))}' does not fit data.date_format, {date_format}.")
        months |= _read_shape(texts, forms, place)
    return days.replace_strict(months, default=None, return_dtype=pl.Int32)


def _read_shape(texts: dict[str, str], forms: list[str], place: str) -> dict[str, int | None]:
    readings = [{written: _month(text, form) for written, text in texts.items()} for form in forms]
    whole = [reading for reading in readings if None not in reading.values()]
    if not whole:
        best = max(
            readings, key=lambda reading: sum(map(bool, reading.values())), default=dict.fromkeys(texts)
        )
        odd = next(written for written, month in best.items() if month is None)
        raise StudyError(f"{place}: '{odd}' is not a date in a known form. Mend it, or set data.date_format.")
    for written in texts:
        if len({reading[written] for reading in whole}) > 1:
            mark = next((character for character in written if not character.isdigit()), "")
            options = [form.replace("-", mark) for form, r in zip(forms, readings, strict=True) if r in whole]
            raise StudyError(
                f"{place}: '{written}' can be read in more than one way. Set data.date_format to "
                + " or ".join(f'"{option}"' for option in options)
                + "."
            )
    return whole[0]
