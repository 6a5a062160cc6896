"""Sums over rows that can be pooled across periods, with variances that count each loan once.

A tally is one row of float sums. For each residual NAME it has `NAME_variance`, the variance of the weighted
sum, from whole loans; and `NAME_plain`, what that would be if each of the book's loans had a row of its own.
Where loans recur it also has `NAME_clusters`: the sum within fixed random groups of loans, which gives the
covariance between tallies without keeping every loan.
"""

from collections.abc import Sequence

import polars as pl
import polars.selectors as cs

from vintagelab.analyses.scored import Scored
from vintagelab.models.weights import or_ones
from vintagelab.tables import Schema

_CLUSTERS = 1024
_TRUSTED_EVENTS = 5
_WEIGHT = pl.col("weight")
_LOAN = pl.col("loan")
_EVENT_LOAN = _LOAN.filter(pl.col("outcome") == 1)
_DISTINCT = {"loan_ids": "sampled_loans", "event_ids": "event_loans"}

OBLIGORS = pl.col("sampled_loans") * pl.col("loans") / pl.col("rows")
DEFAULTERS = (pl.col("event_loans") * pl.col("events") / pl.col("event_rows")).fill_nan(0)


def rows_to_tally(scored: Scored) -> pl.DataFrame:
    weights = or_ones(scored.weights, len(scored.rows))
    return scored.rows.select(loan=pl.col("loan_id").hash(), weight=weights, outcome=scored.outcome)


def tally(
    rows: pl.DataFrame,
    keys: Sequence[str],
    residuals: Sequence[str],
    amounts: Sequence[str],
    loans_recur: bool,
    keeps_ids: bool = False,
) -> pl.DataFrame:
    """A tally for each value of the keys, with the weighted sum of each of the `amounts`.

    With `keeps_ids`, pooled tallies can count their distinct loans, at eight bytes a loan.
    """
    errors = [(_WEIGHT * pl.col(name)).alias(name) for name in residuals]
    sums = [
        pl.len().cast(pl.Float64).alias("rows"),
        _WEIGHT.sum().alias("loans"),
        pl.sum("outcome").cast(pl.Float64).alias("event_rows"),
        (_WEIGHT * pl.col("outcome")).sum().alias("events"),
        *((_WEIGHT * pl.col(name)).sum().alias(name) for name in amounts),
        *((_WEIGHT * pl.col(name) ** 2).sum().alias(f"{name}_plain") for name in residuals),
    ]
    if not loans_recur:
        squares = [(error**2).sum().name.suffix("_variance") for error in errors]
        tallies = rows.group_by(keys).agg(*sums, *squares)
        return tallies.with_columns(sampled_loans="rows", event_loans="event_rows").sort(keys)
    tallies = rows.group_by(keys).agg(*sums, event_ids=_EVENT_LOAN.unique())
    by_loan = rows.group_by(*keys, "loan").agg(error.sum() for error in errors)
    of_loans = by_loan.group_by(keys).agg(
        *((pl.col(name) ** 2).sum().name.suffix("_variance") for name in residuals),
        sampled_loans=pl.len().cast(pl.Float64),
        loan_ids=_LOAN if keeps_ids else _LOAN.head(0),
    )
    by_cluster = by_loan.group_by(*keys, cluster=(_LOAN % _CLUSTERS).cast(pl.UInt16)).agg(pl.sum(*residuals))
    of_clusters = by_cluster.group_by(keys).agg(
        pl.struct("cluster", error=name).alias(f"{name}_clusters") for name in residuals
    )
    tallies = tallies.with_columns(event_loans=pl.col("event_ids").list.len().cast(pl.Float64))
    return tallies.join(of_loans, on=keys).join(of_clusters, on=keys).sort(keys)


def pool(tallies: pl.DataFrame, keys: Sequence[str], **more: pl.Expr) -> pl.DataFrame:
    """One row for each value of the keys, in order of appearance. `more` are further aggregates.

    `sampled_loans` is null where the ids were not kept, and `fewest_loans` is a lower bound on it.
    """
    tallies = tallies.with_row_index("group").with_columns(pl.min("group").over(keys))
    pooled = tallies.group_by("group", *keys, maintain_order=True).agg(
        cs.float().sum(), fewest_loans=pl.max("sampled_loans"), **more
    )
    if "event_ids" in tallies.columns:
        pooled = _across_tallies(pooled, tallies.filter(pl.len().over("group") > 1))
    return pooled.with_columns(fewest_loans=pl.coalesce("sampled_loans", "fewest_loans")).drop("group")


def _across_tallies(pooled: pl.DataFrame, shared: pl.DataFrame) -> pl.DataFrame:
    """Replaces the sums that take no account of one loan's being in several tallies."""
    found = shared.select("group").unique()
    for ids, count in _DISTINCT.items():
        each = shared.select("group", ids).explode(ids).drop_nulls()
        distinct = each.group_by("group").agg(pl.n_unique(ids).cast(pl.Float64).alias(count))
        found = found.join(distinct, on="group", how="left")
    for name in cs.expand_selector(shared, cs.ends_with("_clusters")):
        each = shared.select("group", name).explode(name).unnest(name)
        errors = each.group_by("group", "cluster").agg(pl.sum("error")).sort("group", "cluster")
        variance = (pl.col("error") ** 2).sum().alias(name.replace("_clusters", "_variance"))
        found = found.join(errors.group_by("group").agg(variance), on="group")
    found = found.with_columns(pl.col("event_loans").fill_null(0))
    return pooled.update(found, on="group", include_nulls=True)


def design_effect(residual: str, among: Sequence[str]) -> pl.Expr:
    """How many times weights and recurring loans multiply a tally's variance. Without either it is 1.

    A few events can show too little of that, so a tally leans on the others `among` which it stands.
    """
    variance = pl.col(f"{residual}_variance")
    plain = pl.col(f"{residual}_plain")
    typical = (variance.sum() / plain.sum()).over(among)
    own = variance / plain
    events = pl.col("event_loans")
    leaning = (events * own + _TRUSTED_EVENTS * typical) / (events + _TRUSTED_EVENTS)
    effect = pl.when(events > 0).then(pl.max_horizontal(own, leaning)).otherwise(typical)
    return pl.when(effect.is_finite() & (effect > 0)).then(effect).otherwise(1.0)


def published(tallies: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """Without the working columns, and with weighted counts rounded to whole loans."""
    rows = tallies.select(name for name in schema.columns if name in tallies.columns).fill_nan(None)
    whole = [name for name, kind in schema.columns.items() if kind == pl.Int64]
    return rows.with_columns((cs.float() & cs.by_name(whole, require_all=False)).round())
