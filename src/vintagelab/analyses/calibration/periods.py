"""The tables of each period and grade, with the tests that a validator reports, one at a time."""

import numpy as np
import polars as pl
from scipy.special import ndtr

from vintagelab.analyses.calibration.settings import Calibration
from vintagelab.analyses.spans import BOOK
from vintagelab.analyses.tallies import DEFAULTERS, OBLIGORS, design_effect
from vintagelab.designs.plan import MIN_EVENTS_FOR_INTERVAL
from vintagelab.stats.counts import hosmer_lemeshow, jeffreys
from vintagelab.tables import numbers

PERIOD_KEYS = ["train", *BOOK, "period"]


def with_rates(tallies: pl.DataFrame) -> pl.DataFrame:
    rates = tallies.with_columns(
        obligors=OBLIGORS,
        defaulters=DEFAULTERS,
        predicted=pl.col("expected") / pl.col("loans"),
        observed=pl.col("events") / pl.col("loans"),
    )
    if "exposure" not in tallies.columns:
        return rates
    return rates.with_columns(
        predicted_by_exposure=pl.col("exposure_expected") / pl.col("exposure"),
        observed_by_exposure=pl.col("exposure_lost") / pl.col("exposure"),
    )


def with_jeffreys(tallies: pl.DataFrame, limits: Calibration) -> pl.DataFrame:
    rows = with_rates(tallies).with_columns(design_effect=design_effect("level", BOOK))
    rows = rows.with_columns(p_jeffreys=jeffreys(*_effective_counts(rows)))
    return rows.with_columns(light=_light("p_jeffreys", limits))


def period_table(levels: pl.DataFrame, grades: pl.DataFrame | None, limits: Calibration) -> pl.DataFrame:
    """`grades` has been through `with_jeffreys`."""
    rows = with_jeffreys(levels, limits).with_columns(
        ratio=pl.col("events") / pl.col("expected").clip(lower_bound=1e-15 * pl.col("loans")),
        auc=pl.col("auc_sum") / pl.col("events"),
    )
    smaller_class = pl.min_horizontal("event_loans", pl.col("rows") - pl.col("event_rows"))
    error = pl.when(smaller_class >= MIN_EVENTS_FOR_INTERVAL, pl.col("auc_variance") > 0).then(
        pl.col("auc_variance").sqrt() / pl.col("events")
    )
    distances = rows.select((pl.col("auc") - pl.col("auc_initial")) / error).to_series().to_numpy()
    rows = rows.with_columns(p_auc=ndtr(distances)).with_columns(light_auc=_light("p_auc", limits))
    if grades is None:
        return rows
    rows = rows.join(
        _hosmer_lemeshow(grades), on=PERIOD_KEYS, how="left", nulls_equal=True, maintain_order="left"
    )
    return rows.with_columns(light_hosmer_lemeshow=_light("p_hosmer_lemeshow", limits))


def _effective_counts(rows: pl.DataFrame) -> np.ndarray:
    """The loans, events and PD of a plain sample that would be as informative."""
    return rows.select(pl.col("loans", "events") / pl.col("design_effect"), "predicted").to_numpy().T


def _hosmer_lemeshow(grades: pl.DataFrame) -> pl.DataFrame:
    counts = _effective_counts(grades)
    periods = grades.with_row_index().group_by(PERIOD_KEYS, maintain_order=True).agg("index")
    tests = [hosmer_lemeshow(*counts[:, rows]) for rows in periods["index"].to_list()]
    found = pl.DataFrame(tests, numbers("hosmer_lemeshow p_hosmer_lemeshow"), orient="row")
    return periods.drop("index").hstack(found)


def _light(name: str, limits: Calibration) -> pl.Expr:
    p = pl.col(name).fill_nan(None)
    return (
        pl.when(p < limits.red)
        .then(pl.lit("red"))
        .when(p < limits.amber)
        .then(pl.lit("amber"))
        .when(p.is_not_null())
        .then(pl.lit("green"))
    )
