"""Joins neighbouring periods in which the level was far off."""

import numpy as np
import polars as pl

from vintagelab.analyses.calibration.settings import Calibration
from vintagelab.analyses.spans import BOOK, YEAR
from vintagelab.analyses.tallies import DEFAULTERS, design_effect, pool
from vintagelab.stats.counts import CountRatio
from vintagelab.tables import numbers
from vintagelab.verdicts import ALPHA

_RATIO = (pl.col("events") / pl.col("expected")).fill_nan(1)
_RUN = (*BOOK, "direction", "run")
_ENDS = {"first": pl.min("period"), "last": pl.max("period"), "periods": pl.len()}


def find_runs(
    levels: pl.DataFrame, spans: pl.DataFrame, limits: Calibration
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The alerts, and the further spans whose verdicts they rest on.

    A run grows from periods that are a `yes`, alone or with their year, to neighbours that are as far off.
    It may do so only if it is significant among all the runs that the periods could make.
    """
    far_off = (
        pl.when(_RATIO.ge(limits.alert_ratio))
        .then(pl.lit("under"))
        .when(_RATIO.le(1 / limits.alert_ratio))
        .then(pl.lit("over"))
    )
    shown = (
        spans.filter(answer="yes").select(*BOOK, "span", shown=far_off, p_shown="p_value").drop_nulls("shown")
    )
    periods = (
        levels.with_columns(year=YEAR)
        .join(shown.rename({"span": "period"}), on=[*BOOK, "period"], how="left", nulls_equal=True)
        .join(shown.rename({"span": "year"}), on=[*BOOK, "year"], how="left", nulls_equal=True)
        .with_columns(pl.coalesce(name, f"{name}_right") for name in ("shown", "p_shown"))
        .sort(*BOOK, "period")
    )
    periods = _numbered(periods, pl.coalesce("shown", far_off))
    grown = _judge_runs(periods)
    direction = pl.when(pl.col("run").is_in(grown["run"].to_list())).then("direction").otherwise("shown")
    alerts = (
        _numbered(periods, direction)
        .drop_nulls("direction")
        .group_by(_RUN, maintain_order=True)
        .agg(pl.sum("events", "expected"), **_ENDS, ratio_low=_RATIO.min(), ratio_high=_RATIO.max())
    )
    return alerts, grown.join(spans, on=[*BOOK, "first", "last"], how="anti", nulls_equal=True)


def _numbered(periods: pl.DataFrame, direction: pl.Expr) -> pl.DataFrame:
    return periods.with_columns(direction=direction).with_columns(run=pl.struct(*BOOK, "direction").rle_id())


def _judge_runs(periods: pl.DataFrame) -> pl.DataFrame:
    """A run must hold a span that is a `yes` already, so it adds no chance of error."""
    looks = ((pl.len().over(BOOK) + 1) / 2).alias("looks")
    periods = periods.with_columns(looks).with_columns(pl.sum("looks").over("gap"))
    runs = pool(periods, _RUN, **_ENDS, p_least=pl.min("p_shown"), possible=pl.first("looks"))
    runs = runs.with_columns(design_effect=design_effect("level", BOOK)).drop_nulls("p_least")
    judged = []
    for row in runs.iter_rows(named=True):
        test = CountRatio(row["events"], row["expected"], row["loans"], row["design_effect"])
        ends = np.exp(test.interval(ALPHA / row["possible"]))
        judged.append((max(test.p * row["possible"], row["p_least"]), *ends.tolist()))
    runs = runs.hstack(pl.DataFrame(judged, numbers("p_value ratio_low ratio_high"), orient="row"))
    return runs.filter(pl.col("p_value") < ALPHA).with_columns(
        kind=pl.lit("run"),
        span=pl.format("{} to {}", "first", "last"),
        ratio=_RATIO,
        answer=pl.lit("yes"),
        defaulters=DEFAULTERS,
    )
