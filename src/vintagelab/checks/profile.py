"""Describes the data: where every row went, the rate in each period, and the features."""

from typing import Any

import numpy as np
import polars as pl

from vintagelab import months
from vintagelab.cohorts.rows import IS_LABELLED, YEAR
from vintagelab.designs.census import Census
from vintagelab.designs.plan import Split
from vintagelab.designs.store import Store
from vintagelab.tables import table


def compute_periods(census: Census, period: str) -> pl.DataFrame:
    rows = pl.col("rows").cast(pl.Int64)
    return (
        census.counts.drop_nulls("month")
        .group_by(period=months.period_name(pl.col("month"), period))
        .agg(
            loans=rows.filter(IS_LABELLED).sum(),
            events=rows.filter(pl.col("outcome") == 1).sum(),
            unlabelled=rows.filter(pl.col("outcome").is_null()).sum(),
        )
        .with_columns(rate=(pl.col("events") / pl.col("loans")).fill_nan(None))
        .sort("period")
    )


def with_weighted_rates(periods: pl.DataFrame, store: Store, period: str) -> pl.DataFrame:
    """`loans` and `events` still count rows. The rate is the book's: `book_events` over `book_loans`."""
    weight = pl.col("weight")
    sums = {"book_loans": weight.sum(), "book_events": (weight * pl.col("outcome")).sum()}
    rows = store.scan("month", "outcome", "weight").drop_nulls(["month", "outcome"])
    by_month = rows.group_by("month").agg(**sums).collect().sort("month")
    book = by_month.group_by(period=months.period_name(pl.col("month"), period)).agg(pl.sum(*sums))
    periods = periods.join(book, on="period", how="left", maintain_order="left")
    return periods.with_columns(pl.col(*sums).fill_null(0), rate=pl.col("book_events") / pl.col("book_loans"))


def fate_of_rows(census: Census, splits: list[Split]) -> pl.Expr:
    """The one heading under which each row is accounted for."""
    tested = {year for split in splits for test in split.tests for year in test.rows.years}
    tested = tested if splits else set(census.labelled)  # an analysis that needs no design reads every year
    latest: dict[int, int] = {}
    for split in splits:
        for trained in split.training.years:
            latest[trained] = max(latest.get(trained, 0), split.training.as_of or 10**6)
    in_time = (pl.col("known") <= YEAR.replace_strict(latest, default=0)).fill_null(True)
    return (
        pl.when(pl.col("excluded").is_not_null())
        .then("no label: " + pl.col("excluded"))
        .when(YEAR.is_in(tested) | (YEAR.is_in(set(latest)) & in_time))
        .then(pl.lit("used"))
        .when(YEAR.is_in(set(latest)))
        .then(pl.lit("labelled, but not yet known when its vintage was fitted"))
        .otherwise(pl.lit("labelled, but in a year that the design does not use"))
    )


def compute_accounting(census: Census, splits: list[Split]) -> pl.DataFrame:
    rows = pl.col("rows").cast(pl.Int64)
    counted = census.counts.group_by(fate=fate_of_rows(census, splits)).agg(
        loans=rows.sum(), events=(rows * pl.col("outcome")).sum()
    )
    return counted.sort(pl.col("fate") != "used", "fate")


def compute_windows(census: Census, splits: list[Split]) -> pl.DataFrame:
    """A row for each training set: its years, its size, and the years that it forecasts."""
    rows = {}
    for split in splits:
        name = (split.design, split.training.years, split.repeat, split.size, split.window)
        if name not in rows:
            rows[name] = _window(census, split)
    return table(rows.values())


def _window(census: Census, split: Split) -> dict[str, Any]:
    loans, events, left_out = census.tally(split.training)
    as_of = split.training.as_of
    tallies = [census.tally(test.rows) for test in split.tests]
    return {
        "design": split.design,
        "train": split.label,
        "window": split.window,
        "size": split.size,
        "first_year": split.training.years[0] or None,
        "last_year": split.vintage or None,
        "as_of": as_of and months.to_text(as_of),
        "loans": loans,
        "events": events,
        "left_out": left_out,
        "tests": " ".join(test.period or str(test.rows.years[0]) for test in split.tests),
        "test_loans": sum(tally[0] for tally in tallies),
        "test_events": sum(tally[1] for tally in tallies),
    }


def describe_features(x: pl.DataFrame, weights: np.ndarray) -> dict[str, pl.DataFrame]:
    """Missing shares, and Spearman's correlation between numbers, with gaps set to the median."""
    distinct = {column.name: column.drop_nulls().unique() for column in x}
    features = table(
        {
            "feature": column.name,
            "kind": "number" if column.dtype.is_numeric() else "category",
            "missing_share": np.average(column.is_null().to_numpy(), weights=weights),
            "distinct_values": len(distinct[column.name]),
        }
        for column in x
    )
    varying = [column for column in x if column.dtype.is_numeric() and len(distinct[column.name]) > 1]
    if len(varying) < 2:
        return {"features": features}
    covariance = np.cov([_ranks(column, weights) for column in varying], aweights=weights)
    spread = np.sqrt(np.diag(covariance))
    matrix = covariance / np.outer(spread, spread)
    correlations = table(
        {"feature_a": a.name, "feature_b": b.name, "correlation": matrix[i, j]}
        for i, a in enumerate(varying)
        for j, b in enumerate(varying)
    )
    return {"features": features, "correlations": correlations}


def _ranks(column: pl.Series, weights: np.ndarray) -> np.ndarray:
    """Mid-ranks, as if each row were repeated by its weight."""
    values, place = np.unique(column.cast(pl.Float64).to_numpy(), return_inverse=True)
    held = np.bincount(place, weights)
    is_known = ~np.isnan(values)
    middle = (0.5 - 1e-12, 0.5 + 1e-12)
    median = np.quantile(values[is_known], middle, weights=held[is_known], method="inverted_cdf").mean()
    filled = np.unique(np.where(is_known, values, median), return_inverse=True)[1]
    held = np.bincount(filled, held)
    return (held.cumsum() - held / 2)[filled][place]
