"""Dates as people write them, reduced to months. A column that can be read in two ways is refused."""

import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple

import polars as pl

from vintagelab.errors import StudyError
from vintagelab.sources.tabular.day_counts import DAY_ZERO, day_of, possible_programs

_TIME = r"[ T:]\d\d?:\d\d.*$"
_ISO = "%Y-%m-%d"
_QUARTER = "quarter"
_YEARS = range(1900, 2201)
# Each shape, with separators made into hyphens, and the formats that it might have.
_SHAPES = {
    r"\d{4}": ["%Y"],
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


class DateError(Exception):
    """The cell at `position` cannot be read. The message goes on from the cell's text."""

    def __init__(self, position: int, fault: str) -> None:
        super().__init__(fault)
        self.position = position


class Days(NamedTuple):
    days: pl.Series
    forms: set[str]
    """The formats that they were written in, or the program whose count of days they were."""

    @property
    def months(self) -> pl.Series:
        return self.days.dt.year() * 12 + self.days.dt.month() - 1

    @property
    def span(self) -> int:
        """The months that one date stands for."""
        if "%Y" in self.forms:
            return 12
        return 3 if _QUARTER in self.forms else 1

    @property
    def are_month_ends(self) -> bool:
        return bool(self.days.count()) and (self.days == self.days.dt.month_end()).all()

    @property
    def have_short_years(self) -> bool:
        return any("%y" in form for form in self.forms)


def read_days(
    cells: pl.Series, date_format: str | None = None, program: str | None = None, until: int | None = None
) -> Days:
    """The day of each cell, which is text or a date. Give each value once: the slow path is slow.

    `program` is the one that counted the days in other columns, and `until` the data's last month.
    """
    if cells.dtype == pl.Date:
        return _checked(cells)
    written = cells.str.replace(_TIME, "")
    if date_format in (None, _ISO) and written.str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$").all():
        days = written.str.to_date(_ISO, strict=False)
        if days.null_count() == cells.null_count():
            return _checked(days)
    if date_format and date_format.lower() in DAY_ZERO:
        program = date_format.lower()
        date_format = None
    texts = {at: text for at, text in enumerate(written) if text is not None}
    found, forms = _read_texts(texts, date_format, program, until)
    return Days(pl.Series([found.get(at) for at in range(len(cells))], dtype=pl.Date), forms)


def parse_months(cells: pl.Series, place: str, date_format: str | None) -> pl.Series:
    """The month of each of a few cells. A table's column is read by `ColumnReader.months`."""
    try:
        return read_days(cells, date_format).months
    except DateError as fault:
        raise StudyError(f"{place}: '{cells[fault.position]}' {fault}") from None


def looks_like_dates(cells: pl.Series, date_format: str | None = None) -> bool:
    if cells.dtype == pl.Date:
        return True
    fits = []
    for written in cells.drop_nulls().head(200).cast(pl.String).str.replace(_TIME, ""):
        text = _normalise(written)
        is_known = _is_count(text) or any(_day(text, form) for form in _SHAPES.get(_shape(text), []))
        fits.append(is_known or _as_formatted(written, date_format) is not None)
    return bool(fits) and sum(fits) >= 0.9 * len(fits)


def in_the_past(when: pl.Series, dated: pl.Series | int) -> pl.Series:
    """Two-digit years moved to the century before their loans: a borrower born in "55" is not born in 2055.

    A column such as the first payment, which never comes before its loan and mostly soon after, is left.
    """
    ahead = when - dated
    if (ahead >= 0).all() and (ahead <= 10 * 12).sum() > 0.5 * ahead.count():
        return when
    return when - 100 * 12 * (ahead > 0).fill_null(False).cast(pl.Int32)


def _checked(days: pl.Series) -> Days:
    odd = (~days.dt.year().is_between(_YEARS[0], _YEARS[-1])).arg_true()
    if len(odd):
        raise DateError(odd[0], "is no real date. If it stands for none, list it in data.missing.")
    return Days(days, {_ISO})


def _read_texts(
    written: dict[int, str], date_format: str | None, program: str | None, until: int | None
) -> tuple[dict[int, date], set[str]]:
    days = {at: day for at, text in written.items() if (day := _as_formatted(text, date_format))}
    forms = {date_format} if days and date_format else set()
    texts = {at: _normalise(text) for at, text in written.items() if at not in days}
    if program or any(map(_is_count, texts.values())):
        counts = {at: int(text) for at, text in texts.items() if re.fullmatch(r"\d{3,5}", text)}
        if counts:
            program = program or _settle_program(counts, until)
            days |= {at: day_of(count, program) for at, count in counts.items()}
            forms.add(program)
    by_shape: dict[str, dict[int, str]] = defaultdict(dict)
    for at, text in texts.items():
        if at not in days:
            by_shape[_shape(text)][at] = text
    for shape, alike in by_shape.items():
        first = next(iter(alike))
        if date_format and len(_SHAPES.get(shape, [])) > 1 and not alike[first].isdigit():
            raise DateError(first, f"does not fit data.date_format, {date_format}.")
        form, found = _read_shape(alike, _SHAPES.get(shape, []), written)
        days |= found
        forms.add(form)
    return days, forms


def _settle_program(counts: dict[int, int], until: int | None) -> str:
    possible = possible_programs(list(counts.values()), until)
    if len(possible) == 1:
        return possible[0]
    at, count = next(iter(counts.items()))
    options = ", ".join(f'"{program}" ({day_of(count, program)})' for program in ("excel", "sas", "r"))
    raise DateError(
        at, f"is a count of days from an unknown start. Set data.date_format to one of {options}."
    )


def _read_shape(
    texts: dict[int, str], forms: list[str], written: dict[int, str]
) -> tuple[str, dict[int, date]]:
    """The one format that fits every text, and its reading."""
    readings = {form: {at: day for at, text in texts.items() if (day := _day(text, form))} for form in forms}
    whole = {form: reading for form, reading in readings.items() if len(reading) == len(texts)}
    if not whole:
        best = max([{}, *readings.values()], key=len)
        odd = min(texts.keys() - best.keys())
        raise DateError(odd, "is not a date in a known form. Mend it, or set data.date_format.")
    for at in texts:
        if len({reading[at].replace(day=1) for reading in whole.values()}) > 1:
            mark = next((character for character in written[at] if not character.isdigit()), "")
            options = " or ".join(f'"{form.replace("-", mark)}"' for form in whole)
            raise DateError(at, f"can be read in more than one way. Set data.date_format to {options}.")
    return next(iter(whole.items()))


def _normalise(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).lower()
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b|(?<=^\d{4})\.0$|(?<=\d{5})\.\d+$", "", text)
    text = re.sub(r"([a-z]{3})[a-z]*", r"-\1-", text)
    return re.sub(r"[-/.,\s]+|(?<=^\d{4})m(?=\d)", "-", text).strip("-")


def _is_count(text: str) -> bool:
    return bool(re.fullmatch(r"[1-6]\d{4}", text))


def _shape(text: str) -> str:
    return next((shape for shape in _SHAPES if re.fullmatch(shape, text)), "")


def _as_formatted(text: str, date_format: str | None) -> date | None:
    if not date_format:
        return None
    form = re.sub("[ T]%[HI].*", "", date_format)
    if text.isdigit():
        # A spreadsheet drops the 0 of 050131, and strptime would then find 1950.
        text = text.zfill(len(form) + 2 * form.count("%Y"))
    return _day(text, form)


def _day(text: str, form: str) -> date | None:
    with suppress(ValueError, re.error):
        if form == _QUARTER:
            quarter = int(text[text.index("q") + 1])
            day = date(int(re.sub(r"q\d|-", "", text)), 3 * quarter - 2, 1)
        else:
            day = datetime.strptime(text, form).date()
        if "%y" in form and day.year >= 2060:  # strptime takes "66" for 2066
            day = day.replace(year=day.year - 100)
        return day if day.year in _YEARS else None
    return None
