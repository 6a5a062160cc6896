"""Tells a table of snapshots, which shows the live book at several dates, from a table of loans."""

import polars as pl

from vintagelab.notes import Note
from vintagelab.study.own_data import TableData

_RECURRING_SHARE = 0.1
"""Below this, the ids that recur are more likely to be borrowers who came back for another loan."""


def decide_snapshots(
    ids: pl.Series, month: pl.Series, are_month_ends: bool, data: TableData, notes: list[Note]
) -> bool:
    """Whether the rows are snapshots. Where the table decides it, `notes` says so."""
    if data.rows:
        return data.rows == "snapshots"
    if are_month_ends:
        sign = "every date is a month's end"
    elif ids_recur(ids, month):
        sign = f"the values of '{data.id}' recur at several dates"
    else:
        return False
    text = (
        f"The rows are taken as snapshots, since {sign}. Each window starts the month after its snapshot. "
        'If the dates are those of origination, set data.rows = "loans".'
    )
    notes.append(Note("snapshots", text))
    return True


def ids_recur(ids: pl.Series, month: pl.Series) -> bool:
    if not ids.count():
        return False
    seen = pl.DataFrame({"id": ids.hash(), "month": month}).filter(ids.is_not_null()).drop_nulls()
    sightings = seen.hash_rows().n_unique()
    return sightings - seen["id"].n_unique() > _RECURRING_SHARE * sightings
