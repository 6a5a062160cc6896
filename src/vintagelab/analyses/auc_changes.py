"""Tests whether AUC differs from a reference value that has an error of its own."""

from typing import NamedTuple

import numpy as np
import polars as pl

from vintagelab import months
from vintagelab.analyses.auc_change_table import CHANGES
from vintagelab.analyses.cell import Cell
from vintagelab.analyses.scored import Scored
from vintagelab.analyses.spans import BOOK, over_spans, with_answers
from vintagelab.analyses.tallies import rows_to_tally
from vintagelab.designs.plan import MIN_EVENTS_FOR_INTERVAL
from vintagelab.stats.significance import Estimate, Spread
from vintagelab.stats.within import auc_within


class Reference(NamedTuple):
    """The AUC to compare with."""

    auc: float
    variance: float
    events: float
    """Infinite for a figure that is taken as given."""


UNKNOWN = Reference(np.nan, np.nan, np.nan)


def period_numbers(cell: Cell, rows: pl.DataFrame) -> np.ndarray:
    """Numbers the rows' periods from 0. A random split's rows are all of one period."""
    if cell.target.period:
        return np.zeros(len(rows), np.int64)
    month = pl.col("month").unique()
    names = rows.select(month, name=months.period_name(month, cell.study.period).rank("dense") - 1)
    return rows["month"].replace_strict(names["month"], names["name"], return_dtype=pl.Int64).to_numpy()


def aucs_by_period(scored: Scored, score: np.ndarray, periods: np.ndarray) -> pl.DataFrame:
    """Rows to tally, with the residual `auc` and the amount `auc_sum`."""
    rows = rows_to_tally(scored)
    aucs, residuals = auc_within(
        periods, scored.outcome, score, rows["weight"].to_numpy(), rows["loan"].to_numpy()
    )
    return rows.with_columns(auc_sum=aucs * scored.outcome, auc=residuals)


def mean_auc(rows: pl.DataFrame) -> Reference:
    """Of `aucs_by_period`. Pooling the periods instead would give a model credit for telling them apart."""
    rows = rows.filter(pl.col("auc_sum").is_not_nan())
    if not len(rows):
        return UNKNOWN
    events, total = rows.select(pl.col("outcome", "auc_sum").dot("weight")).row(0)
    errors = rows.group_by("loan").agg(pl.col("auc").dot("weight"))["auc"].sort()
    return Reference(total / events, float((errors**2).sum()) / events**2, events)


def against(reference: Reference, cell: Cell) -> dict[str, pl.Expr]:
    """The columns that `judge_changes` needs, beside a tally of `aucs_by_period`."""
    return {
        "before_sum": pl.col("events") * reference.auc,
        "before_error": pl.lit(np.sqrt(reference.variance), pl.Float64),
        "before_events": pl.lit(reference.events, pl.Float64),
        "before_years": pl.lit(len(cell.split.training.years)),
    }


def judge_changes(tallies: pl.DataFrame, matters: float, either_way: bool) -> pl.DataFrame:
    """The `CHANGES` of each span: is AUC below its reference, or with `either_way` on either side of it?

    A span's AUC is the mean of its periods', weighted by their events.
    """
    spans = over_spans(_with_reference_errors(tallies))
    own = pl.max_horizontal("auc_variance", pl.col("events") * _variance_per_event().over(*BOOK, "kind"))
    # Periods that share a reference share its error. Fits on separate years do not.
    before = pl.min_horizontal(pl.col("before_error") ** 2, "before_variance")
    spans = spans.with_columns(
        auc_before=pl.col("before_sum") / pl.col("events"),
        auc=pl.col("auc_sum") / pl.col("events"),
        variance=(own + before) / pl.col("events") ** 2,
    )
    tests = [
        Estimate(before - now, Spread(variance, loans - 1) if loans >= MIN_EVENTS_FOR_INTERVAL else None)
        for before, now, variance, loans in spans.select(
            "auc_before", "auc", "variance", "event_loans"
        ).rows()
    ]
    judged = with_answers(spans, tests, matters, either_way, one_sided=not either_way).with_columns(
        pl.col("events").round(),
        change=-pl.col("effect"),
        change_low=-pl.col("high"),
        change_high=-pl.col("low"),
    )
    return judged.select(*CHANGES)


def _variance_per_event() -> pl.Expr:
    """A few events that happen to rank well also seem to vary little, so this gives a floor."""
    return pl.sum("auc_variance") / pl.sum("events")


def _with_reference_errors(tallies: pl.DataFrame) -> pl.DataFrame:
    own = pl.col("before_error") ** 2
    usual = _variance_per_event().over(BOOK) / pl.col("before_events")
    # Only halfway to the later periods' variance, since a real fall raises that.
    variance = pl.max_horizontal(own, (own + usual) / 2)
    tallies = tallies.with_columns(before_error=pl.col("events") * variance.sqrt())
    of_fit = pl.sum("before_error").over(*BOOK, "train")
    return tallies.with_columns(before_variance=pl.col("before_error") * of_fit * pl.col("before_years"))
