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
from vintagelab.study.outcome import Outcome

REPOSSESSED = 999
"""The status of a repossessed loan: above any count of months in arrears."""
SPELL_COLUMNS = ("loan_id", "start", "end", "status", "exit", "exit_month", "relief")
DOUBT_COLUMNS = ("loan_id", "start", "end", "status", "at_most", "cell", "file", "line")
_MERGE_ABOVE_ROWS = 2_000_000


class Exit(IntEnum):
    OPEN = 0
    DEFAULT = 1
    PREPAYMENT = 2
    TRANSFER = 3
    OTHER = 4


class Relief(IntEnum):
    NONE = 0
    WORKOUT = 1
    """A deferral, a repayment plan or a trial. It shields arrears only where it follows on from a plan."""
    PLAN = 2
    """Forbearance, or a disaster flag."""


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


def is_observed(month: pl.Expr, every_months: int, step: int = 1) -> pl.Expr:
    """Whether a report is the last in a span of that length, as March's is in a quarter."""
    return month % every_months >= every_months - step


@dataclass(frozen=True)
class Watch:
    """Which monthly rows to keep whole, because the study observes loans in them."""

    every_months: int | None = None
    from_status: int | None = None
    dates_rows: bool = False
    """Whether the study's rows are these months, and not the loans at origination."""

    @classmethod
    def of(cls, rule: Outcome, every_month: bool) -> "Watch":
        if every_month:
            return cls(every_months=1, dates_rows=rule.observed_in_life)
        from_status = rule.default_status if rule.event == "cure" else None
        return cls(rule.observe_every_months, from_status, rule.observed_in_life)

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
    doubts: pl.DataFrame
    """Rows whose arrears are known only to lie between `status` and `at_most`. See `Gatherer.add`."""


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


class Gatherer:
    """Reduces batches of monthly rows, in any order, to spells and watched rows."""

    def __init__(self, watch: Watch, name: str) -> None:
        self.watch = watch
        self.name = name
        self._spells: list[pl.DataFrame] = []
        self._snapshots: list[pl.DataFrame] = []
        self._doubts: list[pl.DataFrame] = []
        self._merge_above = _MERGE_ABOVE_ROWS

    def add(self, rows: pl.DataFrame) -> None:
        """Beside `SPELL_COLUMNS`, a row has `at_most`, which is null unless its arrears are in doubt.

        It also has the `cell` that they were read from and, for a message, its `line` and its `file`, as in
        "loans.csv, line".
        """
        self._spells.append(merge_neighbours(rows.select(SPELL_COLUMNS)))
        self._doubts.append(rows.select(DOUBT_COLUMNS).drop_nulls("at_most").cast({"cell": pl.String}))
        if sum(map(len, self._spells)) > self._merge_above:
            self._spells = [merge_all(self._spells)]
            self._merge_above = max(self._merge_above, 2 * len(self._spells[0]))
        if self.watch:
            watched = rows.with_columns(month="start").filter(self.watch.keeps())
            self.add_watched(watched.drop({*SPELL_COLUMNS, *DOUBT_COLUMNS} - {"loan_id"}))

    def add_watched(self, snapshots: pl.DataFrame) -> None:
        """`add` takes only the first month of a row that stands for several. These are the later ones."""
        self._snapshots.append(snapshots)
        if sum(map(len, self._snapshots)) > MAX_OBSERVATIONS_PER_FILE:
            raise StudyError(
                f"{self.name}: more than {MAX_OBSERVATIONS_PER_FILE:,} observations. "
                "Raise outcome.observe_every_months, or use a sample of the loans."
            )

    def history(self) -> History:
        snapshots = pl.concat(self._snapshots, how="vertical_relaxed") if self.watch else None
        return History(pl.concat(self._spells), snapshots, pl.concat(self._doubts))


def gather_history(batches: Iterable[pl.DataFrame], watch: Watch, name: str) -> History:
    gatherer = Gatherer(watch, name)
    for rows in batches:
        gatherer.add(rows)
    return gatherer.history()


def merge_all(spells: list[pl.DataFrame]) -> pl.DataFrame:
    return merge_neighbours(pl.concat(spells).sort("loan_id", "start"))
