"""Scenarios: files that say where the series go after the as-of month."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from vintagelab import months
from vintagelab.errors import StudyError, suggest
from vintagelab.names import fold
from vintagelab.sources.macro import reading
from vintagelab.sources.macro.economy import Economy
from vintagelab.sources.macro.series import NATIONAL, Series, as_known
from vintagelab.sources.tabular.columns import read_whole
from vintagelab.sources.tabular.tables import Table, open_tables

_LONGEST_COUNT = 1_200
"""A whole number up to this counts months from the as-of month; a larger one is a date."""


class Course(NamedTuple):
    """One series' future."""

    future: Series
    measure: str
    """`level`, or `change` or `percent` from the last published value."""
    counts_months: bool
    """Whether the future's months count from the as-of month, which is 0."""


@dataclass(frozen=True)
class Scenario:
    key: str
    courses: dict[str, Course]

    def shortfall(self, as_of: int, horizon: int) -> str | None:
        """Why the file does not span a forecast from that month, if it does not."""
        for name, course in self.courses.items():
            future = _dated(course, as_of)
            lag = future.spec.lag_months
            if future.first - lag > as_of + future.step:
                return f"its '{name}' begins only in {months.to_text(future.first - lag)}"
            if future.last < as_of + horizon:
                needed = as_of + horizon - lag
                until = f"month {needed - as_of}" if course.counts_months else months.to_text(needed)
                return f"its '{name}' must run until {until}"
            begins = max(as_of + 1 - future.first, 0)
            is_missing = np.isnan(future.known[:, begins : as_of + horizon + 1 - future.first]).any(axis=0)
            if is_missing.any():
                gap = future.first + begins + int(is_missing.argmax()) - lag
                where = f"month {gap - as_of}" if course.counts_months else months.to_text(gap)
                return f"its '{name}' has no value for {where}"
        return None

    def applied(self, economy: Economy, as_of: int, horizon: int) -> Economy:
        """What was published by the as-of month, and then the scenario. A series that it omits is frozen."""
        frozen = economy.frozen(as_of).series
        return Economy(tuple(self._continued(past, as_of, horizon) for past in frozen))

    def _continued(self, past: Series, as_of: int, horizon: int) -> Series:
        if past.name not in self.courses:
            return past
        course = self.courses[past.name]
        future = _dated(course, as_of)
        ahead = np.arange(as_of + 1, as_of + horizon + 1)
        is_begun = ahead >= future.first
        known = np.repeat(past.known[:, -1:], horizon, axis=1)
        for row, region in enumerate(past.regions):
            if future.regions != (NATIONAL,) and region not in future.regions:
                known[row] = np.nan  # a gap, which matters only if a loan is there
                continue
            source = 0 if future.regions == (NATIONAL,) else future.regions.index(region)
            values = future.known[source, ahead[is_begun] - future.first]
            latest = past.known[row, -1]
            moved = {"level": values, "change": latest + values, "percent": latest * (1 + values / 100)}
            known[row, is_begun] = moved[course.measure]
        return replace(past, known=np.hstack([past.known, known]))


def _dated(course: Course, as_of: int) -> Series:
    return (
        replace(course.future, first=course.future.first + as_of) if course.counts_months else course.future
    )


def read_scenario(key: str, paths: Sequence[Path], economy: Economy) -> Scenario:
    courses = {}
    with reading.speaking_of(key):
        for series in economy.series:
            if course := _read_course(key, paths, series):
                courses[series.name] = course
        _refuse_other_columns(next(open_tables(paths, reading.file_options(economy.series[0].spec))), economy)
    if not courses:
        names = ", ".join(series.name for series in economy.series)
        raise StudyError(f"{key}: no column is named after a series. The series are: {names}.")
    return Scenario(key, courses)


def _value_columns(series: Series) -> dict[str, str]:
    name = series.name
    columns = {name: "level", f"{name}_change": "change", f"{name}_percent": "percent"}
    return columns | {series.spec.value or "value": "level"}


def _date_columns(series: Series) -> list[tuple[str, ...]]:
    return [series.spec.date, ("year", "quarter"), ("year", "month"), ("date",), ("month",), ("quarter",)]


def _region_columns(series: Series) -> list[str]:
    return [column for column in (series.spec.by_column, series.spec.by) if column]


def _read_course(key: str, paths: Sequence[Path], series: Series) -> Course | None:
    spec = series.spec
    options = reading.file_options(spec).model_copy(update={"sheet": None})
    tables = [table for table in open_tables(paths, options) if any(map(table.has, _value_columns(series)))]
    if not tables:
        return None
    table = tables[0]
    value = next(filter(table.has, _value_columns(series)))
    measure = _value_columns(series)[value]
    date = next((columns for columns in _date_columns(series) if all(map(table.has, columns))), ("date",))
    region = next(filter(table.has, _region_columns(series)), None)
    if spec.by and not region and measure == "level":
        raise StudyError(
            f"{table.name}: '{series.name}' differs by '{spec.by}'. Add that column, or move every region "
            f"alike with a column '{series.name}_change' or '{series.name}_percent'."
        )
    cells, reader = read_whole(tables, dict.fromkeys([*date, value, *filter(None, [region])], key), options)
    dates = reading.written_dates(cells, date)
    counts = dates.cast(pl.Int32, strict=False)
    counts_months = counts.count() == dates.count() and (counts <= _LONGEST_COUNT).all()
    # Counts are set back by one, so that months 3, 6 and 9 end quarters as March, June and September do.
    month = counts - 1 if counts_months else reader.months(dates)
    regions = reading.read_regions(cells[region], spec, reader) if region else NATIONAL
    values, step = reading.by_period(dates, month, regions, reader.numbers(cells[value]), reader)
    values = values.with_columns(pl.col("month") + int(counts_months))
    future = as_known(series.name, spec if region else spec.model_copy(update={"by": None}), values, step)
    return Course(future, measure, counts_months)


def _refuse_other_columns(table: Table, economy: Economy) -> None:
    """A misspelt series would otherwise be frozen without a word."""
    values = [column for series in economy.series for column in _value_columns(series)]
    dates = [column for series in economy.series for columns in _date_columns(series) for column in columns]
    regions = [column for series in economy.series for column in _region_columns(series)]
    known = {fold(column) for column in (*values, *dates, *regions)}
    for column in table.header:
        if column and fold(column) not in known:
            raise StudyError(f"{table.name}: the column '{column}' is no series. {suggest(column, values)}")
