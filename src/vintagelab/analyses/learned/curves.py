"""Draws each feature's curve in an additive model, with a line for each fit."""

from collections.abc import Iterator

import polars as pl

from vintagelab.report import wording as w
from vintagelab.report.context import Context
from vintagelab.report.parts import Figure

_MOST_NUMBERS = 32
_MOST_CATEGORIES = 12
_MOST_LEVELS = 10
_TAIL = 0.008
"""The share of loans left off each end of a curve, where a few far values would squeeze the rest."""


def curve_figures(
    context: Context, number: int, model: str, rows: pl.DataFrame
) -> Iterator[tuple[str, Figure]]:
    rows = _strongest_first(rows)
    name = context.name(model)
    sentence = f"{name} leans most on {w.listing(rows['feature'].unique(maintain_order=True).head(3))}."
    fit = "vintage" if context.is_walk_forward else "training set"
    moving = ""
    if rows["train"].n_unique() > 1:
        moving = (
            f" Each colour is one {fit}. Chance alone moves an effect from fit to fit, and one with few "
            "events is shrunk flatter, so look for a steady shift."
        )
    legend = "Vintage" if context.is_walk_forward else "Repeat"
    meaning = (
        f"to the log-odds of the {context.event}, against the average loan and with the other features fixed."
    )

    if len(points := rows.filter(pl.col("value").is_not_null())):
        shown, rest = _first_features(_without_tails(points), _MOST_NUMBERS)
        data = shown.select(panel="feature", x="value", y="effect", fit="train")
        caption = f"What each number adds {meaning}{moving}{rest}"
        title = f"The curves of {name}"
        yield sentence, Figure(f"curves_{number}", "effect_curves", data, title, caption, {"legend": legend})
        sentence = ""
    if len(levels := _with_gaps_together(rows)):
        shown, rest = _first_features(_commonest_levels(levels), _MOST_CATEGORIES)
        data = shown.select(panel="feature", x="effect", y="level", fit="train")
        caption = (
            f"What each of a feature's {_MOST_LEVELS} commonest levels, or a missing number, adds {meaning}"
        )
        caption += moving + rest
        title = f"The levels of {name}"
        yield sentence, Figure(f"levels_{number}", "effect_levels", data, title, caption, {"legend": legend})


def _strongest_first(rows: pl.DataFrame) -> pl.DataFrame:
    strength = (pl.col("share") * pl.col("effect") ** 2).sum().over("feature")
    return rows.sort(-strength, "feature", maintain_order=True)


def _without_tails(points: pl.DataFrame) -> pl.DataFrame:
    share = pl.col("share")
    is_inside = pl.min_horizontal(share.cum_sum(), share.cum_sum(reverse=True)) >= _TAIL * share.sum()
    return points.filter((is_inside | (pl.len() <= 3)).over("train", "feature"))


def _with_gaps_together(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows of levels. A number has only the level "missing", so all numbers share one panel."""
    is_number = pl.col("value").is_not_null().any().over("feature")
    together = rows.with_columns(
        feature=pl.when(is_number).then(pl.lit("where a number is missing")).otherwise("feature"),
        level=pl.when(is_number).then("feature").otherwise("level"),
    )
    return _strongest_first(together.filter(pl.col("value").is_null()))


def _commonest_levels(levels: pl.DataFrame) -> pl.DataFrame:
    totals = levels.group_by("feature", "level", maintain_order=True).agg(pl.sum("share"))
    kept = totals.filter(pl.col("share").rank("ordinal", descending=True).over("feature") <= _MOST_LEVELS)
    return levels.join(kept, on=["feature", "level"], how="semi", maintain_order="left")


def _first_features(rows: pl.DataFrame, most: int) -> tuple[pl.DataFrame, str]:
    """Their rows, and a sentence on those left out."""
    features = rows["feature"].unique(maintain_order=True)
    rest = f" These are the {most} strongest of {len(features)}; tables/feature_curves.csv has all."
    return rows.filter(pl.col("feature").is_in(features.head(most).to_list())), rest * (len(features) > most)
