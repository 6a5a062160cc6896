"""The loans of each cohort, followed as far as every event has been reported."""

from pathlib import Path

import polars as pl

from vintagelab import months
from vintagelab.analyses.following import last_month_reported
from vintagelab.analyses.vintages.settings import Vintages
from vintagelab.cohorts.rows import IMMATURE
from vintagelab.designs.row_files import scan_rows
from vintagelab.designs.store import Part, Store
from vintagelab.models.existing import existing_score
from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Study

_READ = ["month", "outcome", "excluded", "weight", "opens", "entry", "duration", "cause"]


def read_loans(
    study: Study, store: Store, fitted: Path | None, period: str, model: str | None, once_each: bool
) -> pl.DataFrame:
    """A row for each loan of each cohort. `duration` is null where its time at risk is not known.

    `cohort` is the cohort's first month. The others are `outcome`, `weight`, `opens`, `entry`, `is_event`,
    `has_left`, `score`, and for the whole cohort `is_young` and `is_reference`.
    """
    length = months.MONTHS_IN[period]
    parts = (_read_part(part, study, None if fitted else model, length, once_each) for part in store.parts)
    rows = pl.concat(parts)
    if fitted:
        rows = rows.with_columns(pl.read_parquet(fitted, glob=False)["score"])
    rows = rows.filter("is_first", pl.col("cohort").is_not_null())
    if isinstance(study.data, TableData):
        rows = _cut_at(rows, last_month_reported(rows, study), study.outcome.horizon)
    first, last = study.settings(Vintages).reference or (0, 9999)
    young = rows.filter("is_immature")["cohort"].unique()
    is_young = pl.col("cohort").is_in(young.implode())
    return rows.select(
        *("cohort", "outcome", "weight", "opens", "entry", "duration", "score"),
        is_event=pl.col("cause").eq_missing(study.outcome.event),
        has_left=pl.col("cause").is_not_null(),
        is_young=is_young,
        is_reference=~is_young & (pl.col("cohort") // 12).is_between(first, last),
    )


def _read_part(part: Part, study: Study, model: str | None, length: int, once_each: bool) -> pl.DataFrame:
    score = pl.lit(None, pl.Float64)
    if model:
        spec = study.models[model]
        column = (
            scan_rows([part.path], "x")
            .select(pl.col("x").struct.field(spec.column or ""))
            .collect()
            .to_series()
        )
        score = pl.lit(existing_score(model, spec, column).cast(pl.Float64).fill_nan(None))
    rows = scan_rows([part.path], *_READ, *(["loan_id"] if once_each else [])).collect()
    rows = rows.with_columns(cohort=pl.col("month") // length * length, score=score)
    is_immature = pl.col("excluded").eq_missing(IMMATURE)
    return rows.select(
        *("cohort", "outcome", "weight", "opens", "duration", "cause", "score"),
        # A loan that can be labelled was seen soon enough for no event to hide.
        entry=pl.when(pl.col("excluded").is_null() | is_immature).then(0).otherwise("entry"),
        is_immature=is_immature,
        is_first=_is_first_sighting(rows) if once_each else pl.lit(True),
    )


def _is_first_sighting(rows: pl.DataFrame) -> pl.Expr:
    """An obligor that a cohort holds at several dates counts once, from the first."""
    timed_month = pl.when(pl.col("duration").is_not_null()).then("month")
    if rows.select(pl.col("month").n_unique() == pl.col("cohort").n_unique()).item():
        return pl.lit(True)
    return (timed_month == timed_month.min().over(pl.col("loan_id").hash(), "cohort")).fill_null(True)


def _cut_at(rows: pl.DataFrame, last: int, horizon: int) -> pl.DataFrame:
    """An exit is known at once and an event later, so the last months would show exits alone."""
    seen = (last - pl.col("opens") + 1).clip(0)
    is_cut = pl.col("duration") > seen
    return rows.with_columns(
        duration=pl.when(is_cut).then(seen).otherwise("duration"),
        cause=pl.when(~is_cut).then("cause"),
        is_immature=pl.col("is_immature") | ((seen < horizon) & pl.col("duration").is_not_null()),
    )
