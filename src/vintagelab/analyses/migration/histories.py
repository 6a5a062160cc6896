"""Counts the moves in monthly histories, from the spells and without spelling out their months."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from vintagelab.analyses.migration.moves import grades_of, holders_of, tally
from vintagelab.analyses.migration.settings import DEFAULT, EXIT, FORBORNE, UNKNOWN
from vintagelab.cohorts.timeline import next_spell
from vintagelab.designs.histories import Histories
from vintagelab.errors import StudyError
from vintagelab.sources.spells import Exit
from vintagelab.tables import save_tables

_NOTHING = pl.lit(None, pl.Float64)
_STATE = pl.col("state")


def count_moves(
    folder: Path, histories: Histories, step: int, grade: str | None, defaults: Sequence[str], threshold: int
) -> None:
    """Loans are observed at the end of each span of `step` months."""
    loans = histories.loans().select("loan_id", "weight").with_row_index("loan")
    spells = histories.spells().join(loans, on="loan_id").drop("loan_id").collect()
    if spells.is_empty():
        return
    spells = spells.with_columns(state=_state_of_arrears(threshold), exposure=_NOTHING)
    found = {}
    if grade:
        spells = _with_grades(spells, histories, loans, grade, defaults)
        found["holders"] = holders_of(spells["loan"], spells["state"])
    spells = spells.sort("loan", "start")
    # A quarterly panel need not report at the calendar's quarter ends.
    anchor = 11 - (11 - spells["start"][0]) % histories.step
    live = spells.filter(~_STATE.is_in([DEFAULT, EXIT, UNKNOWN])).with_columns(
        first=pl.col("start") + (anchor - pl.col("start")) % step,
        month=pl.col("end") - (pl.col("end") - anchor) % step,
    )
    live = live.filter(pl.col("first") <= pl.col("month"))
    moves = live.with_columns(_STATE.alias("from"), to=_destinations(live, spells, step), score=_NOTHING)
    counts = pl.concat([tally(moves, step), *_stays(live, step)], how="diagonal_relaxed")
    save_tables(folder, found | {"moves": counts})


def _state_of_arrears(threshold: int) -> pl.Expr:
    return (
        pl.when("in_default")
        .then(pl.lit(DEFAULT))
        .when(pl.col("exit") != Exit.OPEN)
        .then(pl.lit(EXIT))
        .when(pl.col("status") >= threshold)
        .then(pl.lit(FORBORNE))
        .otherwise(pl.col("status").cast(pl.String).fill_null(UNKNOWN))
    )


def _with_grades(
    spells: pl.DataFrame, histories: Histories, loans: pl.LazyFrame, grade: str, defaults: Sequence[str]
) -> pl.DataFrame:
    """The spells of default and exit, and a spell of one month for each other row of the panel."""
    monthly = histories.months()
    if grade not in monthly.select(pl.col("x").struct.unnest()).collect_schema():
        raise StudyError(
            f"migration.grade: '{grade}' is no monthly column of the panel, so it cannot change."
        )
    rows = monthly.filter(~pl.col("in_default")).join(loans, on="loan_id")
    rated = rows.select(
        *("loan", "weight"),
        start="month",
        end="month",
        state=pl.col("x").struct.field(grade),
        exposure="current_balance",
    ).collect()
    rated = rated.with_columns(state=grades_of(rated["state"], defaults).cast(pl.String))
    rated = rated.join(spells.group_by("loan").agg(pl.max("cutoff")), on="loan")
    return pl.concat([rated, spells.filter(_STATE.is_in([DEFAULT, EXIT]))], how="diagonal_relaxed")


def _destinations(starts: pl.DataFrame, spells: pl.DataFrame, step: int) -> pl.Series:
    """Where each loan stands `step` months after its `month`. A default in between counts, even if cured."""

    def first_of(state: str) -> pl.Series:
        return next_spell(spells.filter(state=state), starts["loan"], starts["month"] + 1, "start")["start"]

    due = starts["month"] + step
    then = next_spell(spells, starts["loan"], due, "start", "state")
    return then.select(
        pl.when(due > starts["cutoff"])
        .then(None)
        .when(first_of(DEFAULT) <= due)
        .then(pl.lit(DEFAULT))
        .when((first_of(EXIT) <= due) | pl.col("start").is_null())
        .then(pl.lit(EXIT))
        .when(pl.col("start") <= due)
        .then(_STATE)
        .otherwise(pl.lit(UNKNOWN))
    ).to_series()


def _stays(live: pl.DataFrame, step: int) -> list[pl.DataFrame]:
    """Every observation in a spell but its last is followed by the same state."""
    counts = []
    for (state,), spells in live.filter(pl.col("first") < pl.col("month")).group_by("state"):
        origin = int(spells["first"].to_numpy().min())
        opens = (spells["first"].to_numpy() - origin) // step
        shuts = (spells["month"].to_numpy() - origin) // step
        weight = spells["weight"].to_numpy()
        amounts = {"rows": np.ones(len(spells), int), "loans": weight, "squares": weight**2}
        size = shuts.max() + 1
        sums = pl.DataFrame(
            {
                name: np.cumsum(np.bincount(opens, amount, size) - np.bincount(shuts, amount, size))
                for name, amount in amounts.items()
            }
        )
        sums = sums.with_columns(
            pl.lit(state).alias("from"),
            pl.col("rows").cast(pl.Int64),
            to=pl.lit(state),
            month=origin + step * pl.int_range(size),
            months=step,
        )
        counts.append(sums.filter(pl.col("rows") > 0))
    return counts
