"""A column's grades or levels: their names, their order of risk, and which are too rare to publish."""

from collections.abc import Mapping, Sequence

import polars as pl

from vintagelab.analyses.tallies import pool
from vintagelab.models.encoding import MISSING, RARE
from vintagelab.sources.tabular.columns import as_labels
from vintagelab.study.schema import Study


def level_names(column: pl.Series) -> pl.Series:
    """Each row's level as text, whether the column holds text or numbers."""
    names = column.cast(pl.String)
    return (names.str.strip_suffix(".0") if column.dtype.is_float() else names).fill_null(MISSING)


def stated_order(study: Study, column: str) -> tuple[str, ...]:
    """The order that a model of the study gives to this column's grades, if any does."""
    return next((spec.order for spec in study.models.values() if spec.column == column and spec.order), ())


def in_order_of_risk(risks: Mapping[str, float], stated: Sequence[str] = ()) -> list[str]:
    """The safest grade first: as stated, or else by risk. Missing and pooled grades come last.

    >>> in_order_of_risk({"(missing)": 0.0, "A": 0.03, "AAA": 0.002})
    ['AAA', 'A', '(missing)']
    """
    places = {label: place for place, label in enumerate(as_labels(pl.Series(stated, dtype=pl.String)))}
    own_names = pl.Series([grade.removesuffix(f" + {RARE}") for grade in risks], dtype=pl.String)
    place_of = dict(
        zip(risks, (places.get(label, len(places)) for label in as_labels(own_names)), strict=True)
    )
    return sorted(risks, key=lambda grade: (grade in (MISSING, RARE), place_of[grade], risks[grade], grade))


def pooled_name(level: str, size: pl.Expr, least: int, within: Sequence[str]) -> pl.Expr:
    """Each level's name, once those of under `least` loans are pooled, so that none describes a few people.

    A pool that is still too small joins the smallest other level. Leaving it out would not hide it, since
    the other levels could be taken from the total.
    """
    name = pl.col(level)
    is_rare = size < least
    needs_host = size.filter(is_rare).sum().is_between(1, least - 1).over(within)
    host = name.filter(~is_rare).sort_by(size.filter(~is_rare), name.filter(~is_rare)).first().over(within)
    return (
        pl.when(needs_host & host.is_not_null() & (is_rare | (name == host)))
        .then(host + f" + {RARE}")
        .when(is_rare)
        .then(pl.lit(RARE))
        .otherwise(name)
    )


def with_rare_pooled(tallies: pl.DataFrame, book: Sequence[str], level: str, least: int) -> pl.DataFrame:
    """The tallies, with `pooled_name` for the levels that are rare over all of a book's periods."""
    sizes = pool(tallies, [*book, level])
    names = sizes.select(*book, level, name=pooled_name(level, pl.col("fewest_loans"), least, book))
    named = tallies.join(names, on=[*book, level], nulls_equal=True, maintain_order="left")
    return named.with_columns(pl.col("name").alias(level)).drop("name")
