"""Sets the events and exits of `TableRows` against each row's window."""

from dataclasses import dataclass

import polars as pl

from vintagelab.cohorts.monthly import LATE_ENTRY
from vintagelab.cohorts.rows import IMMATURE
from vintagelab.study.outcome import Outcome

REPEAT = "repeats an earlier row"
NO_OUTCOME = "no outcome"
NO_DATE = "no origination date"
UNDATED_EVENT = "event has no date"
EARLY_EVENT = "event dated before the loan"
ALREADY_HAD = "had the event by the snapshot"
ALREADY_LEFT = "left the book before the window"
# An enum takes a byte a row where text takes sixteen.
_REASONS = pl.Enum(
    [REPEAT, NO_OUTCOME, NO_DATE, UNDATED_EVENT, EARLY_EVENT, ALREADY_HAD, ALREADY_LEFT, IMMATURE, LATE_ENTRY]
)
_OPENS = pl.col("opens")
_HAD_EVENT = pl.col("outcome")
_MONTHS_BEFORE_A_PAYMENT = 1


@dataclass(frozen=True)
class Window:
    rule: Outcome
    first: int | None
    """The first month in which the data could show an event."""
    until: int | None
    """The data's last month."""
    date_span: int
    is_snapshots: bool
    has_exits: bool

    @property
    def has_event_dates(self) -> bool:
        return bool(self.rule.date or not self.rule.column)

    @property
    def shuts(self) -> pl.Expr:
        return _OPENS + self.rule.horizon - 1


def label_undated(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(
        excluded=_first_of((pl.col("is_repeat"), REPEAT), (_HAD_EVENT.is_null(), NO_OUTCOME))
    )


def label_dated(rows: pl.DataFrame, window: Window) -> pl.DataFrame:
    """Cut `outcome` at the horizon. Add `entry`, `known`, `excluded`, and `duration` and `cause` if known."""
    first_seen = pl.max_horizontal("first_seen", pl.lit(window.first, pl.Int32), _OPENS)
    # A loan dated only to the quarter may have started in its last month.
    slack = 0 if window.is_snapshots else window.date_span - 1
    rows = rows.with_columns(
        entry=(first_seen - _OPENS).fill_null(0),
        known=window.shuts + slack + window.rule.reporting_lag_months,
    )
    rows = rows.with_columns(excluded=_first_of(*_reasons(window)))
    if window.has_event_dates or window.has_exits:
        rows = _add_durations(rows, window)
    if window.has_event_dates:
        rows = rows.with_columns(outcome=_HAD_EVENT & (pl.col("event_month") <= window.shuts))
    return rows


def _first_of(*cases: tuple[pl.Expr, str]) -> pl.Expr:
    return pl.coalesce(pl.when(condition).then(pl.lit(reason, _REASONS)) for condition, reason in cases)


def _reasons(window: Window) -> list[tuple[pl.Expr, str]]:
    reasons = [(pl.col("is_repeat"), REPEAT), (pl.col("month").is_null(), NO_DATE)]
    if window.has_event_dates:
        reasons.append((_HAD_EVENT & pl.col("event_month").is_null(), UNDATED_EVENT))
        reasons.append((pl.col("event_month") < _OPENS, ALREADY_HAD if window.is_snapshots else EARLY_EVENT))
    if window.is_snapshots:
        reasons.append((pl.col("exit_month") < _OPENS, ALREADY_LEFT))
    reasons.append((pl.col("entry") > (0 if window.is_snapshots else _MONTHS_BEFORE_A_PAYMENT), LATE_ENTRY))
    if window.until is not None:
        reasons.append((pl.col("known") > window.until, IMMATURE))
    return [*reasons, (_HAD_EVENT.is_null(), NO_OUTCOME)]


def _add_durations(rows: pl.DataFrame, window: Window) -> pl.DataFrame:
    """`duration` and `cause`, as they were known in the data's last month.

    That is `until`, or else the earliest month in which every date in the table could have been known.
    """
    lag = window.rule.reporting_lag_months
    exit_lag = pl.when(pl.col("exit") == "default").then(lag).otherwise(0)
    event_known = pl.col("event_month") + lag
    exit_known = pl.col("exit_month") + exit_lag
    latest = pl.max_horizontal(pl.max("month"), event_known.max(), exit_known.max())
    ends = latest if window.until is None else pl.lit(window.until)
    event = pl.when(event_known <= ends).then("event_month")
    leaves = pl.when(exit_known <= ends).then("exit_month")
    seen_through = ends - lag
    if not (window.has_exits or rows.select((pl.col("event_month") > window.shuts).any()).item()):
        # No event is dated past the horizon, so the outcome says nothing of the months after it.
        seen_through = pl.min_horizontal(seen_through, window.shuts)
    last = pl.min_horizontal(event, leaves).fill_null(seen_through)
    cause = (
        pl.when(event <= leaves.fill_null(event))
        .then(pl.lit(window.rule.event))
        .when(leaves.is_not_null())
        .then("exit")
    )
    is_timed = _is_timed(rows)
    return rows.with_columns(
        duration=pl.when(is_timed).then((last - _OPENS + 1).clip(lower_bound=0)),
        cause=pl.when(is_timed).then(cause),
    )


def _is_timed(rows: pl.DataFrame) -> pl.Expr:
    """Whether a row's time on the book is known."""
    is_young = pl.col("excluded").eq_missing(IMMATURE)
    # Lenders leave a young row's outcome empty. That means "none yet" only if other young rows show events.
    shows_early_events = rows.select((is_young & _HAD_EVENT).any()).item()
    is_answered = _HAD_EVENT.is_not_null() | (is_young & shows_early_events)
    is_usable = pl.col("excluded").is_in([IMMATURE, LATE_ENTRY]).fill_null(True)
    is_misdated = (pl.col("exit_month") < _OPENS).fill_null(pl.col("exit").is_not_null())
    return is_usable & is_answered & ~is_misdated
