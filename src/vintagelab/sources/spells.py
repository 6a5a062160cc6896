"""Monthly histories as spells: runs of consecutive months in which nothing about a loan changes.

Most loans need two spells however long they live, so memory follows loans and not monthly rows.
A monthly row is a spell with `start == end`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import polars as pl

from vintagelab.errors import StudyError
from vintagelab.sources.limits import MAX_OBSERVATIONS_PER_FILE

REPOSSESSED = 999
"""The status of a repossessed loan: above any count of months in arrears."""
SPELL_COLUMNS = ("loan_id", "start", "end", "status", "exit", "exit_month", "relief")
_MERGE_ABOVE_ROWS = 2_000_000


class Exit(IntEnum):
    OPEN = 0
    DEFAULT = 1
    PREPAYMENT = 2
    TRANSFER = 3
    OTHER = 4


class Relief(IntEnum):
    NONE = 0
    PLAN = 1
    """Forbearance, or a disaster flag."""
    WORKOUT = 2
    """A deferral, a repayment plan or a trial. It shields arrears only where it follows on from a plan."""


@dataclass(frozen=True)
class Coverage:
    """What a source can show, which decides who gets a label."""

    starts: int | None = None
    """A panel's first month. The agencies' files follow each loan from the month that it was bought."""
    until: int | None = None
    """Later months are ignored."""
    step: int = 1
    """The months between a loan's reports."""
    has_arrears: bool = True
    months_to_first_payment: int = 0
    """How long a loan may take to appear, where its window has to open at origination."""


def is_observed(month: pl.Expr, every_months: int) -> pl.Expr:
    """Whether a month ends a span of that length, as March ends a quarter."""
    return (month + 1) % every_months == 0


@dataclass(frozen=True)
class Watch:
    """Which monthly rows to keep whole, because the study observes loans in them."""

    every_months: int | None = None
    from_status: int | None = None

    def __bool__(self) -> bool:
        return bool(self.every_months or self.from_status)

    def keeps(self) -> pl.Expr:
        if self.every_months:
            return is_observed(pl.col("start"), self.every_months)
        return (pl.col("status") >= self.from_status).fill_null(False) | (pl.col("exit") == Exit.DEFAULT)


@dataclass(frozen=True)
class History:
    spells: pl.DataFrame
    snapshots: pl.DataFrame | None
    """The watched rows: `loan_id`, `month`, and whatever else the reader supplied."""


def read_status(text: pl.Expr) -> pl.Expr:
    """Whole months in arrears; null where unknown (blank, XX, negative)."""
    number = text.cast(pl.Float32, strict=False).cast(pl.Int16, strict=False)
    repossessed = text.is_in(["R", "RA", "r", "ra"])
    return pl.when(repossessed).then(REPOSSESSED).when(number >= 0).then(number).cast(pl.Int16)


def merge_neighbours(spells: pl.DataFrame) -> pl.DataFrame:
    """Join each spell to the one in the row above, where it simply continues it."""
    continues = (
        (pl.col("loan_id") == pl.col("loan_id").shift())
        & (pl.col("start") == pl.col("end").shift() + 1)
        & pl.col("status").eq_missing(pl.col("status").shift())
        & (pl.col("relief") == pl.col("relief").shift())
        & (pl.col("exit") == Exit.OPEN)
        & (pl.col("exit").shift() == Exit.OPEN)
    )
    opens = spells.select(~continues.fill_null(False)).to_series()
    ends = spells["end"].filter(opens.shift(-1, fill_value=True))
    return spells.filter(opens).with_columns(ends)


def gather_history(batches: Iterable[pl.DataFrame], watch: Watch, name: str) -> History:
    """Reduce batches of monthly rows, in any order, to spells and watched rows."""
    spells: list[pl.DataFrame] = []
    snapshots: list[pl.DataFrame] = []
    merge_above = _MERGE_ABOVE_ROWS
    for batch in batches:
        spells.append(merge_neighbours(batch.select(SPELL_COLUMNS)))
        if sum(map(len, spells)) > merge_above:
            spells = [_merge_all(spells)]
            merge_above = max(merge_above, 2 * len(spells[0]))
        if watch:
            snapshots.append(batch.filter(watch.keeps()).drop(SPELL_COLUMNS[2:]).rename({"start": "month"}))
            if sum(map(len, snapshots)) > MAX_OBSERVATIONS_PER_FILE:
                raise StudyError(
                    f"{name}: more than {MAX_OBSERVATIONS_PER_FILE:,} observations. "
                    "Raise outcome.observe_every_months, or use a sample of the loans."
                )
    return History(pl.concat(spells), pl.concat(snapshots) if watch else None)


def _merge_all(spells: list[pl.DataFrame]) -> pl.DataFrame:
    return merge_neighbours(pl.concat(spells).sort("loan_id", "start"))
