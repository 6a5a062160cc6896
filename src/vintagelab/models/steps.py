"""Steps on a frame of features. Each learns from training rows, and returns a transform for any rows."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from vintagelab.models.encoding import MIN_LEVEL_ROWS, MISSING, common_levels
from vintagelab.models.weights import Weights, of_rows, or_ones
from vintagelab.study.model import ModelSpec

Transform = Callable[[pl.DataFrame], pl.DataFrame]
_WOE_PRIOR_ROWS = 2.0
"""Each level is shrunk towards the average by this many rows of the smaller class."""
_HALF = pl.col("weight").sum() / 2
_LOWER_MEDIAN = pl.col("value").filter(pl.col("weight").cum_sum() >= _HALF).first()
_UPPER_MEDIAN = pl.col("value").filter(pl.col("weight").cum_sum() > _HALF).first()
_MEDIAN = (_LOWER_MEDIAN + _UPPER_MEDIAN) / 2
_MODE = pl.col("value").get(pl.col("weight").arg_max())


def learn_steps(
    spec: ModelSpec, x: pl.DataFrame, y: np.ndarray, weights: Weights = None
) -> tuple[list[Transform], pl.DataFrame]:
    """The transforms that a model asks for, in their fixed order, and the training rows after them."""
    transforms: list[Transform] = []

    def add(transform: Transform) -> None:
        nonlocal x
        transforms.append(transform)
        x = transform(x)

    if spec.impute_by:
        add(_learn_imputation(x, spec.impute_by, weights))
    if spec.log:
        add(partial(_take_logs, spec.log))
    if spec.drop_correlated:
        add(partial(keep_columns, _uncorrelated(x, spec.drop_correlated, weights)))
    if spec.bins:
        numbers = [column for column in x if column.dtype.is_numeric()]
        add(partial(_cut, {column.name: quantile_edges(column, spec.bins, weights) for column in numbers}))
    if spec.woe:
        categories = [column for column in x if not column.dtype.is_numeric()]
        add(partial(_look_up, {column.name: _evidence(column, y, weights) for column in categories}))
    return transforms, x


def keep_columns(names: list[str], x: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([x[name] for name in names])


def quantile_edges(column: pl.Series, bins: int, weights: Weights = None) -> np.ndarray:
    """Upper limits of all bins but the last. Each is a value of the column, and ties stay in one bin."""
    values = column.drop_nulls().to_numpy()
    if not len(values):
        return np.empty(0)
    weights = of_rows(weights, column.is_not_null().to_numpy())
    edges = np.quantile(values, np.arange(1, bins) / bins, weights=weights, method="inverted_cdf")
    below_top = values[values < values.max()]
    return np.unique(np.minimum(edges, below_top.max())) if len(below_top) else np.empty(0)


def _learn_imputation(x: pl.DataFrame, by: str, weights: Weights) -> Transform:
    fills = {}
    for column in x:
        known = pl.DataFrame(
            {"group": x[by], "value": column, "weight": or_ones(weights, len(x))}
        ).drop_nulls()
        counts = known.group_by("group", "value").sum().sort("value")
        typical = _MEDIAN if column.dtype.is_numeric() else _MODE
        fills[column.name] = counts.group_by("group").agg(typical)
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


def _uncorrelated(x: pl.DataFrame, limit: float, weights: Weights) -> list[str]:
    kept: list[pl.Series] = []
    for column in x:
        earlier = [other for other in kept if other.dtype.is_numeric() and column.dtype.is_numeric()]
        if not any(abs(_correlation(column, other, weights)) > limit for other in earlier):
            kept.append(column)
    return [column.name for column in kept]


def _correlation(one: pl.Series, other: pl.Series, weights: Weights) -> float:
    """Over the rows that have both. It is 0 where either is constant."""
    known = (one.is_not_null() & other.is_not_null()).to_numpy()
    pair = np.array([one.to_numpy()[known], other.to_numpy()[known]])
    if not known.any() or not np.ptp(pair, axis=1).all():
        return 0.0
    moments = np.cov(pair, ddof=0, aweights=of_rows(weights, known))
    return moments[0, 1] / np.sqrt(moments[0, 0] * moments[1, 1])


def _cut(edges: dict[str, np.ndarray], x: pl.DataFrame) -> pl.DataFrame:
    def binned(column: pl.Series) -> pl.Series:
        limits = edges[column.name]
        names = [f"up to {limit:.10g}" for limit in limits] + [
            f"over {limits[-1]:.10g}" if len(limits) else "any"
        ]
        labels = pl.Series(column.name, names).gather(np.searchsorted(limits, column.to_numpy()))
        return labels.set(column.is_null(), None)

    return x.with_columns(binned(x[name]) for name in edges)


def _evidence(column: pl.Series, y: np.ndarray, weights: Weights) -> dict[str, float]:
    """The log of each level's share of events over its share of non-events."""
    non_events, events = np.bincount(y, weights)
    hits = dict(common_levels(column.filter(y == 1), of_rows(weights, y == 1)))
    prior = _WOE_PRIOR_ROWS / min(events, non_events)
    evidence = {}
    for level, count in common_levels(column, weights):
        if count >= MIN_LEVEL_ROWS:
            share_of_events = hits.get(level, 0) / events
            share_of_others = (count - hits.get(level, 0)) / non_events
            evidence[level] = float(np.log((share_of_events + prior) / (share_of_others + prior)))
    return evidence


def _look_up(weights: dict[str, dict[str, float]], x: pl.DataFrame) -> pl.DataFrame:
    return x.with_columns(
        x[name].fill_null(MISSING).replace_strict(values, default=0.0, return_dtype=pl.Float64)
        for name, values in weights.items()
    )
