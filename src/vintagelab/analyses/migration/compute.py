"""From counted moves to matrices, the ECB's measures, and verdicts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.special import ndtr

from vintagelab import months
from vintagelab.analyses.migration import ecb, judging, order
from vintagelab.analyses.migration.latest import groups_of, judge_latest
from vintagelab.analyses.migration.matrix import Matrix
from vintagelab.analyses.migration.moves import labels_of, spellings_of
from vintagelab.analyses.migration.settings import (
    DEFAULT,
    EXIT,
    FORBORNE,
    UNKNOWN,
    UNRATED,
    Migration,
    grade_column,
)
from vintagelab.errors import StudyError
from vintagelab.models.encoding import RARE
from vintagelab.notes import Note, notes_table
from vintagelab.study.schema import Study
from vintagelab.tables import load_tables, save_tables, stack, table
from vintagelab.verdicts import verdicts_table

_NO_GRADES = [RARE, UNRATED, UNKNOWN, DEFAULT, EXIT]
_SUMS = pl.sum("loans", "squares")


def compute(folder: Path, study: Study, period: str, counted: list[Path]) -> None:
    settings = study.settings(Migration)
    column = grade_column(study)
    found = stack(map(load_tables, counted))
    if "moves" not in found or not found["moves"]["to"].count():
        raise StudyError(
            "[migration]: no two observations lie that far apart with their defaults known. Check "
            "migration.months against the dates in the data."
        )
    moves = found["moves"].sort("month", "from", "to", "loans")
    notes: list[Note] = []
    if column:
        moves, grades = _graded(moves, found["holders"], study, column, notes)
    else:
        grades = _states(moves, key=lambda state: 10**6 if state == FORBORNE else int(state))
    moves = moves.with_columns(period=months.period_name(pl.col("month"), period))
    cells = _cells(moves, [*grades, *_NO_GRADES])
    matrices = [Matrix.of(part, grades) for part in cells.partition_by("period")]
    matrices = [matrix for matrix in matrices if matrix.loans.any()]
    if not matrices:
        raise StudyError("[migration]: no loan with a grade can be followed to a later observation.")
    books = _books(moves, grades)
    step = moves["months"][0]
    groups = groups_of(column, grades)
    verdicts = list(judge_latest(_apart(matrices, moves, step), groups, step, settings.ratio_matters))
    tables = {
        "migration": cells.drop("squares"),
        "migration_periods": table(_summary(matrix, cells, step, bool(column)) for matrix in matrices),
        "migration_grades": books.drop("squares"),
        "notes": notes_table(notes),
    }
    if column:
        held = [
            judging.Book(part["period"][0], part["loans"].to_numpy(), part["squares"].to_numpy())
            for part in books.partition_by("period")
        ]
        verdicts += judging.judge_jumps(matrices, grades, column, settings)
        verdicts += judging.judge_concentration(held, column, settings)
        tables["migration_tests"] = pl.concat(_z_tests(matrix, grades) for matrix in matrices)
        tables["migration_concentration"] = table(_concentration(books, settings))
    tables["verdicts"] = verdicts_table(verdicts)
    save_tables(folder, stack([tables, {"notes": found.get("notes", notes_table([]))}]))


def _states(moves: pl.DataFrame, key: Any = None) -> list[str]:
    return sorted({*moves["from"], *moves["to"].drop_nulls()} - {*_NO_GRADES}, key=key)


def _graded(
    moves: pl.DataFrame, holders: pl.DataFrame, study: Study, column: str, notes: list[Note]
) -> tuple[pl.DataFrame, list[str]]:
    """The moves with each grade in one spelling, and the grades in order."""
    settings = study.settings(Migration)
    orders = {"migration.order": settings.order}
    orders |= {
        f"models.{name}.order": spec.order for name, spec in study.models.items() if spec.column == column
    }
    key = next((key for key, listed in orders.items() if listed), "migration.order")
    defaults = labels_of([DEFAULT, *settings.default])
    listed = [
        name for name, label in zip(orders[key], labels_of(orders[key]), strict=True) if label not in defaults
    ]
    moves = moves.with_columns(pl.col("from", "to").replace(spellings_of(holders, column, listed)))
    grades = _states(moves)
    if len(grades) < 2:
        raise StudyError(
            f"migration.grade: '{column}' has under two grades that several loans hold. Name another."
        )
    if listed:
        return moves, order.listed_order(grades, listed, key)
    grades = order.found_order(grades, moves)
    text = f"From the safest, the grades are taken to be {', '.join(grades)}. If not, set migration.order."
    notes.append(Note("migration", text))
    return moves, grades


def _cells(moves: pl.DataFrame, states: list[str]) -> pl.DataFrame:
    """Each period's moves. Those that overlap an earlier start in the period would count one move twice."""
    paired = moves.drop_nulls("to")
    is_apart = (pl.col("month") - pl.min("month").over("period")) % pl.col("months") == 0
    cells = paired.filter(is_apart).group_by("period", "from", "to").agg(_SUMS)
    cells = cells.with_columns(share=pl.col("loans") / pl.sum("loans").over("period", "from"))
    return cells.sort("period", pl.col("from", "to").cast(pl.Enum(states)))


def _apart(matrices: list[Matrix], moves: pl.DataFrame, step: int) -> list[Matrix]:
    """The latest, and those before it whose spans do not overlap, which would look steadier than they are."""
    starts = dict(moves.drop_nulls("to").group_by("period").agg(pl.min("month")).iter_rows())
    kept: list[Matrix] = []
    for matrix in reversed(matrices):
        if not kept or starts[matrix.period] + step <= starts[kept[-1].period]:
            kept.append(matrix)
    return kept[::-1]


def _books(moves: pl.DataFrame, grades: list[str]) -> pl.DataFrame:
    """Every grade at each period's first observation, the empty ones too."""
    first = moves.filter(pl.col("from").is_in(grades)).filter(
        pl.col("month") == pl.min("month").over("period")
    )
    held = first.group_by("period", grade="from").agg(_SUMS, pl.sum("exposure"))
    scale = pl.DataFrame({"grade": grades}).with_row_index("place", 1)
    books = held.select(pl.col("period").unique()).join(scale, how="cross")
    books = books.join(held, on=["period", "grade"], how="left").fill_null(0).sort("period", "place")
    return books.with_columns(
        share=pl.col("loans") / pl.sum("loans").over("period"),
        exposure=pl.when(pl.sum("exposure").over("period") > 0).then("exposure"),
    )


def _summary(matrix: Matrix, cells: pl.DataFrame, step: int, is_rating: bool) -> dict[str, Any]:
    total = matrix.loans.sum()
    exits = cells.filter(~pl.col("from").is_in(_NO_GRADES), period=matrix.period, to=EXIT)
    upper, lower = ecb.bandwidths(matrix.between_grades) if is_rating else (None, None)
    return {
        "period": matrix.period,
        "months": step,
        "loans": total,
        "better": np.tril(matrix.between_grades, -1).sum() / total,
        "same": np.trace(matrix.between_grades) / total,
        "worse": np.triu(matrix.between_grades, 1).sum() / total,
        "default": matrix.loans[:, -2].sum() / total,
        "exit": exits["loans"].sum() / total,
        "upper_bandwidth": upper,
        "lower_bandwidth": lower,
    }


def _z_tests(matrix: Matrix, grades: list[str]) -> pl.DataFrame:
    z = ecb.z_tests(
        matrix.between_grades, matrix.squares[:, :-2], matrix.starting, matrix.squares.sum(axis=1)
    )
    cells = {
        "period": matrix.period,
        "from": np.repeat(grades, len(grades)),
        "to": np.tile(grades, len(grades)),
        "z": z.ravel(),
        "p_value": ndtr(z.ravel()),
    }
    return pl.DataFrame(cells).filter(pl.col("from") != pl.col("to")).fill_nan(None)


def _concentration(books: pl.DataFrame, settings: Migration) -> Iterator[dict[str, Any]]:
    grades = books["grade"].n_unique()
    stated = settings.initial_herfindahl
    initial = None if stated is None else ecb.variation_at(stated, grades)
    for book in books.partition_by("period"):
        current = ecb.variation(book["loans"].to_numpy())
        p_value = None if initial is None else ecb.concentration_test(current, initial, grades)
        initial = current if initial is None else initial
        by_exposure = ecb.variation(book["exposure"].to_numpy())
        yield {
            "period": book["period"][0],
            "loans": book["loans"].sum(),
            "variation": current,
            "herfindahl": ecb.herfindahl(current, grades),
            "herfindahl_initial": ecb.herfindahl(initial, grades),
            "p_value": p_value,
            "herfindahl_exposure": ecb.herfindahl(by_exposure, grades),
        }
