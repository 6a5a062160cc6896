"""Lays forecasts out as tables, and splits each miss."""

from collections.abc import Collection, Mapping

import numpy as np
import polars as pl

from vintagelab import months
from vintagelab.analyses.runoff.settings import ACTUAL, FROZEN, MAIN_MEASURES
from vintagelab.models.hazards.exits import MEASURES
from vintagelab.tables import Tables, labelled_with

_MEASURE = pl.col("measure")


def forecast_tables(
    forecasts: Mapping[tuple[int, str, str], tuple[np.ndarray, ...]],
    actuals: Mapping[int, np.ndarray],
    without_balance: Collection[int],
    has_transfers: bool,
) -> Tables:
    """Each forecast is its expectation and then any band, by measure and month."""
    parts = []
    for (as_of, model, scenario), arrays in forecasts.items():
        horizon = arrays[0].shape[1]
        columns = dict(
            zip(("expected", "low", "high"), arrays, strict=False), actual=actuals[as_of][:, :horizon]
        )
        part = pl.DataFrame(
            {
                "month": np.tile(np.arange(1, horizon + 1), len(MEASURES)),
                "measure": np.repeat(MEASURES, horizon).tolist(),
                **{name: values.ravel() for name, values in columns.items()},
            }
        )
        if as_of in without_balance:
            part = part.filter(~_MEASURE.str.ends_with("balance"))
        parts.append(labelled_with(part, as_of=months.to_text(as_of), model=model, scenario=scenario))
    rows = (
        pl.concat(parts, how="diagonal")
        .fill_nan(None)
        .drop_nulls("expected")
        .sort("as_of", maintain_order=True)
    )
    if not has_transfers:
        rows = rows.filter(~_MEASURE.str.starts_with("transfer"))
    main = rows.filter(_MEASURE.is_in(MAIN_MEASURES))
    return {
        "runoff": main,
        "runoff_others": rows.filter(~_MEASURE.is_in(MAIN_MEASURES)),
        "runoff_misses": _misses(main),
    }


def _misses(runoff: pl.DataFrame) -> pl.DataFrame:
    """With the economy that really came, what is left of a miss is the model's."""
    known = runoff.drop_nulls("actual").filter(pl.col("month") == pl.max("month").over("as_of"))
    keys = ["as_of", "model", "measure"]
    hindsight = known.filter(scenario=ACTUAL).select(*keys, hindsight="expected")
    expected = pl.col("expected")
    actual = pl.col("actual")
    return (
        known.filter(scenario=FROZEN)
        .join(hindsight, on=keys, how="left", maintain_order="left")
        .with_columns(
            miss=expected - actual,
            error=pl.when(actual > 0).then(expected / actual - 1),
            economy_part=expected - pl.col("hindsight"),
            model_part=pl.col("hindsight") - actual,
            is_inside=actual.is_between("low", "high"),
        )
        .drop("scenario", "hindsight")
    )
