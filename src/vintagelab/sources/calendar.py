"""Which months a file reports, and which are missing from among them."""

import numpy as np
import polars as pl

from vintagelab import months
from vintagelab.errors import StudyError
from vintagelab.notes import Note, warning
from vintagelab.sources.spells import Exit

_STEPS = (3, 6, 12)
_STRAY_AFTER_MONTHS = 12
_STRAY_ROWS = 3
_MANY_ROWS = 200


def rows_by_month(spells: pl.DataFrame) -> np.ndarray:
    """The number of monthly rows, indexed by month."""
    ends = np.bincount(spells["end"].to_numpy() + 1, minlength=1)
    return np.cumsum(np.bincount(spells["start"].to_numpy(), minlength=len(ends)) - ends)


def reporting_step(spells: pl.DataFrame) -> int:
    """3 where loans are reported only quarterly, 6 or 12 for half-years or years, and otherwise 1."""
    reported = np.flatnonzero(rows_by_month(spells.filter(pl.col("exit") == Exit.OPEN)))
    step = int(np.gcd.reduce(np.diff(reported))) if len(reported) > 2 else 1
    return step if step in _STEPS else 1


def check_calendar(spells: pl.DataFrame, name: str, step: int = 1) -> list[Note]:
    """Warn of months with no rows at all. Refuse a stray late one: young loans would look mature."""
    rows = rows_by_month(spells)
    reported = np.flatnonzero(rows)
    gaps = [(reported[at], reported[at + 1]) for at in np.flatnonzero(np.diff(reported) > step)]
    for before, after in gaps:
        if (
            after - before > _STRAY_AFTER_MONTHS
            and rows[after:].sum() <= _STRAY_ROWS
            and rows.sum() >= _MANY_ROWS
        ):
            loan = spells.filter(pl.col("start") == after)["loan_id"][0]
            raise StudyError(
                f"{name}: loan '{loan}' has a row for {months.to_text(after)}, though the other loans stop "
                f"in {months.to_text(before)}. Mend its date."
            )
    if not gaps:
        return []
    spans = [
        span_text(months.to_text(before + step), months.to_text(max(after - step, before + step)))
        for before, after in gaps
    ]
    text = (
        f"{name} has no rows for {listed(spans)}. Events in that time may be missed, so rates may be too "
        "low. Add the missing rows."
    )
    return [warning("missing months", text)]


def span_text(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"


def listed(names: list[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
