"""Counts the moves in a table of snapshots, by finding each obligor again in a later one."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from vintagelab import months
from vintagelab.analyses.following import dates_events, last_month_reported
from vintagelab.analyses.migration.moves import grades_of, holders_of, tally
from vintagelab.analyses.migration.settings import DEFAULT, EXIT, Migration, grade_column
from vintagelab.cohorts.table_windows import ALREADY_HAD, ALREADY_LEFT, REPEAT, UNDATED_EVENT
from vintagelab.designs.row_files import scan_rows
from vintagelab.designs.store import Part, Store
from vintagelab.errors import StudyError
from vintagelab.models.existing import existing_score
from vintagelab.notes import Note, notes_table, warning
from vintagelab.report import wording as w
from vintagelab.study.schema import Study
from vintagelab.tables import save_tables

_RETURNING_SHARE = 0.1
_HAS_NO_ID = pl.col("loan_id").str.starts_with("row ")


def count_moves(folder: Path, study: Study, store: Store) -> None:
    rows = pl.concat(_read_part(part, study) for part in store.parts)
    rows, notes = _one_row_each(rows)
    step = study.settings(Migration).months or _usual_gap(rows)
    last = last_month_reported(rows, study) if dates_events(study) else None
    by_month = {month: part for (month,), part in rows.partition_by("month", as_dict=True).items()}
    last_seen = rows.filter(pl.col("grade") != EXIT).group_by("id").agg(last_seen=pl.max("month"))
    counts = []
    unpaired = []
    exits = 0
    returns = 0
    for month, book in sorted(by_month.items()):
        moves = book.filter(~pl.col("grade").is_in([DEFAULT, EXIT])).rename({"grade": "from"})
        later = by_month.get(month + step)
        if later is not None and _defaults_are_known(moves, step, last):
            moves = _with_destinations(moves, later, step, study)
            left = moves.filter(to=EXIT).join(last_seen, on="id")
            exits += len(left)
            returns += int((left["last_seen"] > month + step).sum())
        else:
            moves = moves.with_columns(to=pl.lit(None, pl.String))
            unpaired += [month] if month + step <= max(by_month) else []
        counts.append(tally(moves, step))
    notes += _pairing_notes(unpaired, exits, returns, step, study)
    holders = holders_of(rows["id"], rows["grade"])
    save_tables(folder, {"moves": pl.concat(counts), "holders": holders, "notes": notes_table(notes)})


def _read_part(part: Part, study: Study) -> pl.DataFrame:
    column = grade_column(study) or ""
    scores = {name: spec for name, spec in study.models.items() if spec.column and not spec.order}
    model = next(iter(scores), None)
    excluded = pl.col("excluded")
    rows = (
        scan_rows([part.path])
        .filter(pl.col("month").is_not_null(), excluded.ne_missing(REPEAT), ~_HAS_NO_ID)
        .select(
            *("month", "outcome", "weight", "opens", "duration", "cause"),
            id=pl.col("loan_id").hash(),
            exposure=pl.col("contract").struct.field("balance"),
            grade=pl.col("x").struct.field(column),
            score=pl.col("x").struct.field(scores[model].column or "") if model else pl.lit(None, pl.Float64),
            had_defaulted=excluded.eq_missing(ALREADY_HAD),
            had_left=excluded.eq_missing(ALREADY_LEFT),
            is_undated_event=excluded.eq_missing(UNDATED_EVENT),
        )
        .collect()
    )
    if model:
        rows = rows.with_columns(score=existing_score(model, scores[model], rows["score"]).cast(pl.Float64))
    grade = (
        pl.when("had_defaulted")
        .then(pl.lit(DEFAULT, pl.Categorical))
        .when("had_left")
        .then(pl.lit(EXIT, pl.Categorical))
        .otherwise(pl.lit(grades_of(rows["grade"], study.settings(Migration).default)))
    )
    outcome = pl.when("is_undated_event").then(1).otherwise("outcome").cast(pl.Int8)
    return rows.with_columns(grade=grade, outcome=outcome).drop(
        "had_defaulted", "had_left", "is_undated_event"
    )


def _one_row_each(rows: pl.DataFrame) -> tuple[pl.DataFrame, list[Note]]:
    is_first = rows.select("id", "month").hash_rows().is_first_distinct()
    if is_first.all():
        return rows, []
    text = (
        f"{w.plural(int((~is_first).sum()), 'row')} of a snapshot repeat an obligor. In the migration matrix "
        "each obligor counts once, with its first row's grade and all of its exposure."
    )
    rows = rows.with_columns(pl.sum("exposure").over("id", "month"))
    return rows.filter(is_first), [Note("migration", text)]


def _usual_gap(rows: pl.DataFrame) -> int:
    """The commonest number of months from an obligor's row to its next."""
    some = (
        rows.select("id", "month").filter(pl.col("id") % (len(rows) // 200_000 + 1) == 0).sort("id", "month")
    )
    gaps = some.select(pl.col("month").diff().filter(pl.col("id") == pl.col("id").shift())).to_series()
    if gaps.is_empty():
        raise StudyError("[migration]: no obligor is in two snapshots. Let data.id name the obligor.")
    return int(gaps.mode().sort()[0])


def _defaults_are_known(book: pl.DataFrame, step: int, last: int | None) -> bool:
    """If they were not, a default would pass for an exit. `last` is None where events have no dates."""
    if last is None:
        return 2 * book["outcome"].count() > len(book)
    return 2 * book["duration"].count() > len(book) and book["opens"][0] + step - 1 <= last


def _with_destinations(book: pl.DataFrame, later: pl.DataFrame, step: int, study: Study) -> pl.DataFrame:
    """A default in between counts, even if the obligor has a grade again by the later snapshot."""
    moves = book.join(later.select("id", to="grade"), on="id", how="left", maintain_order="left")
    is_flagged = pl.col("outcome") == 1
    if step < study.outcome.horizon:
        # A flag covers the whole horizon, so an obligor that is still rated has its default yet to come.
        is_flagged &= pl.col("to").is_null()
    is_dated = (pl.col("cause") == DEFAULT) & (pl.col("duration") <= step)
    has_date = pl.col("duration").is_not_null() & dates_events(study)
    defaulted = pl.when(has_date).then(is_dated).otherwise(is_flagged)
    to = pl.when(defaulted).then(pl.lit(DEFAULT, pl.Categorical)).otherwise(pl.col("to").fill_null(EXIT))
    return moves.with_columns(to=to)


def _pairing_notes(unpaired: list[int], exits: int, returns: int, step: int, study: Study) -> Iterator[Note]:
    if unpaired:
        yield Note(
            "migration",
            f"No moves start in {w.listing(map(months.to_text, unpaired), 'or', most=6)}: there is no "
            f"snapshot {w.plural(step, 'month')} later, or its defaults are not all known yet.",
        )
    if returns:
        text = (
            f"Of {exits:,} exits in the migration matrix, {returns:,} are of obligors that come back later."
        )
        if returns > _RETURNING_SHARE * exits:
            mend = "Each snapshot must hold the whole book, or the same sample of obligors."
            yield warning("migration", f"{text} {mend}")
        else:
            yield Note("migration", text)
    if step > study.outcome.horizon:
        yield Note(
            "migration",
            f"Moves span {step} months and the outcome {study.outcome.horizon}. A later default counts as an "
            "exit, unless the table dates it or gives it a grade.",
        )
