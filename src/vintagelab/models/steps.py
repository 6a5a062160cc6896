"""Steps on a frame of features. Each learns from training rows, and returns a transform for any rows."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from vintagelab.models.encoding import MIN_LEVEL_ROWS, MISSING, common_levels
from vintagelab.study.model import ModelSpec

Transform = Callable[[pl.DataFrame], pl.DataFrame]
_WOE_PRIOR_ROWS = 2.0
"""Each level is shrunk towards the average by this many rows of the smaller class."""


def learn_steps(spec: ModelSpec, x: pl.DataFrame, y: np.ndarray) -> tuple[list[Transform], pl.DataFrame]:
    """The transforms that a model asks for, in their fixed order, and the training rows after them."""
    transforms: list[Transform] = []

    def add(transform: Transform) -> None:
        nonlocal x
        transforms.append(transform)
        x = transform(x)

    if spec.impute_by:
        add(_learn_imputation(x, spec.impute_by))
    if spec.log:
        add(partial(_take_logs, spec.log))
    if spec.drop_correlated:
        add(partial(keep_columns, _uncorrelated(x, spec.drop_correlated)))
    if spec.bins:
        add(
            partial(
                _cut,
                {column.name: quantile_edges(column, spec.bins) for column in x if column.dtype.is_numeric()},
            )
        )
    if spec.woe:
        add(
            partial(
                _look_up, {column.name: _evidence(column, y) for column in x if not column.dtype.is_numeric()}
            )
        )
    return transforms, x


def keep_columns(names: list[str], x: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([x[name] for name in names])


def quantile_edges(column: pl.Series, bins: int) -> np.ndarray:
    """Upper limits of all bins but the last. Each is a value of the column, and ties stay in one bin."""
    values = column.drop_nulls().to_numpy()
    if not len(values):
        return np.empty(0)
    edges = np.quantile(values, np.arange(1, bins) / bins, method="inverted_cdf")
    below_top = values[values < values.max()]
    return np.unique(np.minimum(edges, below_top.max())) if len(below_top) else np.empty(0)


def _learn_imputation(x: pl.DataFrame, by: str) -> Transform:
    fills = {}
    for column in x:
        known = pl.DataFrame({"group": x[by], "value": column}).drop_nulls()
        typical = pl.median("value") if column.dtype.is_numeric() else pl.col("value").mode().min()
        fills[column.name] = known.group_by("group").agg(typical)
    return partial(_impute, by, fills)


def _impute(by: str, fills: dict[str, pl.DataFrame], x: pl.DataFrame) -> pl.DataFrame:
    return x.with_columns(
        x[name].fill_null(
            x[by].replace_strict(fill["group"], fill["value"], default=None, return_dtype=x[name].dtype)
        )
        for name, fill in fills.items()
        if x[name].null_count()
    )


def _take_logs(names: tuple[str, ...], x: pl.DataFrame) -> pl.DataFrame:
    return x.with_columns(x[name].sign() * x[name].abs().log1p() for name in names)


def _uncorrelated(x: pl.DataFrame, limit: float) -> list[str]:
    kept: list[pl.Series] = []
    for column in x:
        earlier = [other for other in kept if other.dtype.is_numeric() and column.dtype.is_numeric()]
        if not any(
            abs(pl.select(pl.corr(column, other).fill_nan(None)).item() or 0) > limit for other in earlier
        ):
            kept.append(column)
    return [column.name for column in kept]


def _cut(edges: dict[str, np.ndarray], x: pl.DataFrame) -> pl.DataFrame:
    def binned(column: pl.Series) -> pl.Series:
        limits = edges[column.name]
        names = [f"up to {limit:.10g}" for limit in limits] + [
            f"over {limits[-1]:.10g}" if len(limits) else "any"
        ]
        labels = pl.Series(column.name, names).gather(np.searchsorted(limits, column.to_numpy()))
        return labels.set(column.is_null(), None)

    return x.with_columns(binned(x[name]) for name in edges)


def _evidence(column: pl.Series, y: np.ndarray) -> dict[str, float]:
    """The log of each level's share of events over its share of non-events."""
    events, total = int(y.sum()), len(y)
    hits = dict(common_levels(column.filter(y == 1)))
    prior = _WOE_PRIOR_ROWS / min(events, total - events)
    return {
        level: float(
            np.log(
                (hits.get(level, 0) / events + prior)
                / ((rows - hits.get(level, 0)) / (total - events) + prior)
            )
        )
        for level, rows in common_levels(column)
        if rows >= MIN_LEVEL_ROWS
    }


def _look_up(weights: dict[str, dict[str, float]], x: pl.DataFrame) -> pl.DataFrame:
    return x.with_columns(
        x[name].fill_null(MISSING).replace_strict(values, default=0.0, return_dtype=pl.Float64)
        for name, values in weights.items()
    )
