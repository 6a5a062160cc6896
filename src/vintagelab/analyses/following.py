"""What the analyses that follow loans through time, with no design, share."""

from typing import Literal

import polars as pl

from vintagelab import months
from vintagelab.designs.cohort import Cohort
from vintagelab.errors import StudyError
from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Study

Period = Literal["month", "quarter", "year"]


def period_of(asked: Period | None, study: Study, date_span: int, key: str) -> str:
    """The period asked for, or else the study's, but never finer than the dates."""
    finest = next(name for name, length in months.MONTHS_IN.items() if length == date_span)
    if asked and months.MONTHS_IN[asked] < date_span:
        raise StudyError(f'{key}: the loans are dated only to the {finest}. Use period = "{finest}".')
    return max(asked or study.period, finest, key=months.MONTHS_IN.__getitem__)


def shows_loans_again(study: Study, cohort: Cohort) -> bool:
    """Whether rows are snapshots or observations of a live book, and not one for each loan."""
    return cohort.is_snapshots or study.outcome.observe_every_months is not None


def dates_events(study: Study) -> bool:
    if not isinstance(study.data, TableData):
        return True
    return bool(study.outcome.date or not study.outcome.column)


def last_month_reported(rows: pl.DataFrame, study: Study) -> int:
    """The last month whose events are all known. Rows have `opens`, `duration` and `cause`."""
    if isinstance(study.data, TableData) and study.data.observed_until:
        return months.from_text(study.data.observed_until) - study.outcome.reporting_lag_months
    seen = pl.col("opens") + pl.col("duration") - 1
    is_open = pl.col("cause").is_null() & (pl.col("duration") > 0)
    return rows.select(pl.coalesce(seen.filter(is_open).max(), seen.max(), 0)).item()
