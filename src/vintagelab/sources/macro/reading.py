"""Reads a file of dated values."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from vintagelab import months
from vintagelab.errors import StudyError, suggest
from vintagelab.sources.macro.series import NATIONAL, Series, as_known
from vintagelab.sources.tabular.columns import ColumnReader, as_labels, read_whole
from vintagelab.sources.tabular.tables import open_tables
from vintagelab.study.macro import Macro
from vintagelab.study.own_data import OwnData

_LOWEST_RATE_IN_PER_CENT = 0.3
_OPEN_BAND = r"^(>|over|above)|\+$"


def read_series(name: str, spec: Macro, paths: Sequence[Path]) -> Series:
    key = f"macro.{name}"
    options = file_options(spec)
    with speaking_of(key):
        tables = list(open_tables(paths, options))
        value = spec.value or (name if tables[0].has(name) else "value")
        region = spec.by and (spec.by_column or spec.by)
        keys = dict.fromkeys(spec.date, f"{key}.date") | {value: f"{key}.value"}
        if region:
            keys[region] = f"{key}.by_column"
        cells, reader = read_whole(tables, keys, options)
        dates = written_dates(cells, spec.date)
        regions = read_regions(cells[region], spec, reader) if region else NATIONAL
        values, step = by_period(dates, reader.months(dates), regions, reader.numbers(cells[value]), reader)
    series = as_known(name, spec, values, step)
    _check_values(series, values["value"])
    return series


def file_options(spec: Macro) -> OwnData:
    return OwnData.model_validate(
        spec.model_dump(include={"date_format", "decimal", "sheet"}, exclude_none=True)
    )


@contextmanager
def speaking_of(key: str) -> Iterator[None]:
    """The readers' messages name keys of `[data]`. Here the same keys are the series' own."""
    try:
        yield
    except StudyError as error:
        message = re.sub(r"\bdata\.(path|date_format|decimal|sheet)\b", rf"{key}.\1", str(error))
        raise StudyError(message if message.startswith(key) else f"{key}: {message}") from None


def written_dates(cells: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """One text for each row, from a date column or from a year and its quarter or month."""
    if len(columns) == 1:
        return cells[columns[0]].cast(pl.String)
    year, part = (as_labels(cells[column].cast(pl.String)) for column in columns)
    part = part.str.strip_prefix("q")
    is_quarter = part.drop_nulls().is_in(["1", "2", "3", "4"]).all()
    return (year + ("-q" if is_quarter else "-") + part.str.strip_prefix("m0")).rename(columns[0])


def read_regions(cells: pl.Series, spec: Macro, reader: ColumnReader) -> pl.Series:
    labels = as_labels(cells.cast(pl.String))
    if labels.null_count():
        raise StudyError(f"{reader.place(cells)}: data row {labels.is_null().arg_true()[0] + 1:,} is empty.")
    if not spec.is_banded:
        return labels
    limits = labels.str.extract(r"(\d+(?:\.\d+)?)\D*$").cast(pl.Float64)
    if limits.null_count():
        raise StudyError(
            f"{reader.place(cells)}: '{cells.filter(limits.is_null())[0]}' is no LTV band. Give each band's "
            "upper limit, as 75 or 60-75."
        )
    limits = limits if (limits > 2).any() else (100 * limits).round(6)
    return limits.set(labels.str.contains(_OPEN_BAND), float("inf")).cast(pl.String)


def by_period(
    dates: pl.Series, month: pl.Series, regions: pl.Series | str, values: pl.Series, reader: ColumnReader
) -> tuple[pl.DataFrame, int]:
    """Rows of `region`, `month` (the period's last) and `value`, and the months in a period.

    Daily and weekly values are averaged over their month.
    """
    rows = pl.select(date=dates, month=month, region=pl.lit(regions), value=values).drop_nulls("value")
    if rows.is_empty():
        raise StudyError(f"{reader.place(values)}: it holds no values.")
    if rows["month"].null_count():
        raise StudyError(f"{reader.place(dates)}: a value has no date. Date it, or remove its row.")
    rows = rows.unique(maintain_order=True)
    if len(twice := rows.filter(pl.struct("date", "region").is_duplicated())):
        raise StudyError(
            f"{reader.place(values)}: there are different values for {twice['date'][0]}. Keep one, or name "
            "the column that tells them apart in `by`."
        )
    step = _months_in_period(rows["month"])
    periods = rows.group_by("region", month=pl.col("month") // step * step + step - 1)
    return periods.agg(pl.col("value").sort().mean()).sort("region", "month"), step


def _months_in_period(month: pl.Series) -> int:
    distances = month.unique().sort().diff().drop_nulls()
    lengths = sorted(months.MONTHS_IN.values(), reverse=True)
    return next(step for step in lengths if (distances % step == 0).all()) if len(distances) else 1


def _check_values(series: Series, values: pl.Series) -> None:
    key = f"macro.{series.name}"
    spec = series.spec
    if spec.role == "house_prices" and (values <= 0).any():
        raise StudyError(f"{key}: house prices must be an index above 0, not a change.")
    if spec.role in ("market_rate", "variable_rate") and (values < _LOWEST_RATE_IN_PER_CENT).all():
        raise StudyError(f"{key}: these rates look like fractions. Give them in per cent, as 4.5 for 4.5%.")
    if spec.otherwise and as_labels(pl.Series([spec.otherwise]))[0] not in series.regions:
        hint = suggest(spec.otherwise, series.regions)
        raise StudyError(f"{key}.otherwise: the series has no region '{spec.otherwise}'. {hint}")
