"""Steps on a frame of features. Each learns from training rows, and returns a transform for any rows."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from vintagelab.models.encoding import MIN_LEVEL_ROWS, Lookup, common_levels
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
    is_known = ~np.isnan(column.to_numpy())
    values = column.to_numpy()[is_known]
    if not len(values):
        return np.empty(0)
    weights = of_rows(weights, is_known)
    edges = np.quantile(values, np.arange(1, bins) / bins, weights=weights, method="inverted_cdf")
    below_top = values[values < values.max()]
    return np.unique(np.minimum(edges, below_top.max())) if len(below_top) else np.empty(0)


def _learn_imputation(x: pl.DataFrame, by: str, weights: Weights) -> Transform:
    others = [column for column in x if column.name != by]
    if weights is None:
        fills = x.group_by(by).agg(_typical(x, column) for column in others)
    else:
        fills = x[by].unique().to_frame()
        for column in others:
            fills = fills.join(_weighted_typical(x[by], column, weights), on=by, how="left")
    return partial(_impute, by, fills.drop_nulls(by))


def _typical(x: pl.DataFrame, column: pl.Series) -> pl.Expr:
    values = pl.nth(x.get_column_index(column.name)).drop_nulls()
    return values.median() if column.dtype.is_numeric() else values.mode().min()


def _weighted_typical(groups: pl.Series, column: pl.Series, weights: np.ndarray) -> pl.DataFrame:
    known = pl.DataFrame({"group": groups, "value": column, "weight": weights}).drop_nulls()
    counts = known.group_by("group", "value").sum().sort("value")
    typical = counts.group_by("group").agg(_MEDIAN if column.dtype.is_numeric() else _MODE)
    return pl.DataFrame({groups.name: typical["group"], column.name: typical["value"]})


def _impute(by: str, fills: pl.DataFrame, x: pl.DataFrame) -> pl.DataFrame:
    gappy = [column for column in x if column.null_count() and column.name != by]
    if not gappy:
        return x
    typical = x[by].to_frame().join(fills, on=by, how="left", maintain_order="left")
    return x.with_columns(pl.lit(column).fill_null(pl.lit(typical[column.name])) for column in gappy)


def _take_logs(names: tuple[str, ...], x: pl.DataFrame) -> pl.DataFrame:
    columns = (pl.lit(x[name]) for name in names)
    return x.with_columns(column.sign() * column.abs().log1p() for column in columns)


def _uncorrelated(x: pl.DataFrame, limit: float, weights: Weights) -> list[str]:
    numbers = [column for column in x if column.dtype.is_numeric() and column.null_count() < len(x)]
    if not numbers:
        return x.columns
    is_close = (
        np.abs(_correlations(np.array([column.to_numpy() for column in numbers], float), weights)) > limit
    )
    is_kept = np.zeros(len(numbers), bool)
    for at in range(len(numbers)):
        is_kept[at] = not is_close[at, is_kept].any()
    dropped = {column.name for column, kept in zip(numbers, is_kept, strict=True) if not kept}
    return [name for name in x.columns if name not in dropped]


def _correlations(features: np.ndarray, weights: Weights) -> np.ndarray:
    """Each pair's, over the loans that have both. It is 0 where either is constant there."""
    is_known = ~np.isnan(features)
    first_known = features[np.arange(len(features)), is_known.argmax(axis=1), None]
    values = np.where(is_known, features - first_known, 0)
    counted = is_known * or_ones(weights, features.shape[1])
    sizes = np.maximum(is_known @ counted.T, 1e-300)
    means = values @ counted.T / sizes
    squares = values**2 @ counted.T / sizes
    variances = np.where(squares - means**2 > 1e-12 * squares, squares - means**2, np.inf)
    covariances = values @ (values * counted).T / sizes - means * means.T
    return covariances / np.sqrt(variances * variances.T)


def _cut(edges: dict[str, np.ndarray], x: pl.DataFrame) -> pl.DataFrame:
    def binned(column: pl.Series) -> pl.Series:
        limits = edges[column.name]
        names = [f"up to {limit:.10g}" for limit in limits]
        names.append(f"over {limits[-1]:.10g}" if len(limits) else "any")
        values = column.to_numpy()
        places = np.where(np.isnan(values), len(names), np.searchsorted(limits, values))
        return pl.Series(column.name, [*names, None], pl.Categorical)[places]

    return pl.DataFrame([binned(column) if column.name in edges else column for column in x])


def _evidence(column: pl.Series, y: np.ndarray, weights: Weights) -> Lookup:
    """The log of each level's share of events over its share of non-events."""
    levels = [level for level, count in common_levels(column, weights) if count >= MIN_LEVEL_ROWS]
    places = Lookup({level: place for place, level in enumerate(levels)}, len(levels))(column)
    counts = np.bincount(2 * places + y, weights, 2 * len(levels) + 2).reshape(-1, 2)
    totals = counts.sum(axis=0)
    shares = counts[:-1] / totals + _WOE_PRIOR_ROWS / totals.min()
    return Lookup(dict(zip(levels, np.log(shares[:, 1] / shares[:, 0]), strict=True)), 0.0)


def _look_up(evidence: dict[str, Lookup], x: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(
        [
            pl.Series(column.name, evidence[column.name](column)) if column.name in evidence else column
            for column in x
        ]
    )
