"""Asks one question of each period, each calendar year and the whole study, with one chance of error."""

from collections.abc import Sequence

import polars as pl

from vintagelab.analyses.tallies import pool
from vintagelab.stats.judging import Testable, judge
from vintagelab.tables import numbers, texts
from vintagelab.verdicts import ALPHA

BOOK = ("gap", "model")
JUDGED = texts("answer") | numbers("p_value effect low high")
YEAR = pl.col("period").str.head(4)
_WHOLE_SHARE = 0.6
_FIRST = pl.min("period")
_LAST = pl.max("period")


def over_spans(tallies: pl.DataFrame) -> pl.DataFrame:
    """The periods' tallies, pooled into spans whose `kind` is whole, year or period. None comes twice."""
    whole = (
        pl.when(_FIRST == _LAST)
        .then(_FIRST)
        .when(YEAR.n_unique() == 1)
        .then(YEAR.first())
        .otherwise(_FIRST + " to " + _LAST)
    )
    periods = pl.col("period").n_unique()
    spans = [
        tallies.with_columns(kind=pl.lit("whole"), span=whole.over(BOOK)),
        tallies.with_columns(kind=pl.lit("year"), span=YEAR).filter(
            YEAR.n_unique().over(BOOK) > 1, periods.over(*BOOK, "span") > 1
        ),
        tallies.with_columns(kind=pl.lit("period"), span="period").filter(periods.over(BOOK) > 1),
    ]
    return pool(pl.concat(spans), [*BOOK, "kind", "span"], first=_FIRST, last=_LAST, periods=periods)


def with_answers(
    rows: pl.DataFrame, tests: Sequence[Testable], matters: float, either_way: bool, one_sided: bool = False
) -> pl.DataFrame:
    """Adds the `JUDGED` columns, given a test for each row. Each gap's rows are one family.

    Among spans, the whole study has most of the chance of error, since it has the most events to go on.
    Years and periods share the rest.
    """
    places = rows.select("gap", kind="kind" if "kind" in rows.columns else pl.lit("whole")).with_row_index()
    shorter_kinds = (pl.col("kind").n_unique() - 1).over("gap")
    share = (
        pl.when(shorter_kinds == 0)
        .then(1)
        .when(pl.col("kind") == "whole")
        .then(_WHOLE_SHARE)
        .otherwise((1 - _WHOLE_SHARE) / shorter_kinds)
    )
    sides = 2 if one_sided else 1
    found = {}
    for _, _, part, members in places.group_by("gap", "kind", share=share).agg("index").iter_rows():
        judged = judge([tests[at] for at in members], matters, either_way, ALPHA * part * sides)
        for at, (answer, p, effect, low, high) in zip(members, judged, strict=True):
            if p is not None:
                p = 1.0 if p == 1 or (effect <= 0 and not either_way) else min(p / part / sides, 1.0)
            found[at] = (answer, p, effect, low, high)
    return rows.hstack(pl.DataFrame([found[at] for at in range(len(rows))], JUDGED, orient="row"))


def at_shortest_gap(rows: pl.DataFrame) -> pl.DataFrame:
    """Verdicts are about that gap alone."""
    return rows.filter(pl.col("gap").eq_missing(pl.min("gap")))
