"""What a table leaves to be assumed, and the signs that it is a biased or broken sample."""

import math
from itertools import pairwise

import polars as pl

from vintagelab import months
from vintagelab.notes import Note, warning
from vintagelab.sources.calendar import listed
from vintagelab.study.outcome import Outcome
from vintagelab.study.own_data import TableData

REPAID = r"paid|p ?i ?f\b|closed|settled|matured|redeemed|completed"
_SURPRISING = 12
"""Where this many rows or events are expected, chance leaves none about once in 160,000 times."""


def assumptions(data: TableData, rule: Outcome, date_span: int, is_snapshots: bool) -> list[Note]:
    notes = []
    if rule.date and date_span > 1 and not is_snapshots:
        text = (
            "Loans are dated only to the quarter, so each window starts in its first month, and may miss "
            "events in a loan's last two."
        )
        notes.append(warning("coarse dates", text))
    if data.date and rule.column and not rule.date:
        span = f"each loan's first {rule.horizon} months"
        if is_snapshots:
            span = f"the {rule.horizon} months after each snapshot"
        text = (
            f"The outcome has no date, so it is assumed to describe {span}. If it covers the loan's whole "
            "life, it carries the future into training: set outcome.date."
        )
        notes.append(warning("horizon assumed", text))
    if data.date and not data.observed_until:
        text = (
            "Every label is taken as mature, because data.observed_until is not set. "
            "Loans younger than the horizon would make the latest periods look too safe."
        )
        notes.append(warning("maturity assumed", text))
    return notes


def repeated_ids(rows: pl.DataFrame, column: str) -> list[Note]:
    ids = rows["id"].filter(rows["excluded"].is_null()).drop_nulls()
    if ids.n_unique() == len(ids):
        return []
    text = f"Some values of '{column}' are on several rows. Each id's rows stay together in every split."
    return [warning("repeated ids", text)]


def resolved_only(rows: pl.DataFrame, until: int | None) -> list[Note]:
    """A sample of closed loans lacks the recent good ones, which are still being repaid."""
    dated = rows.select("month", "outcome").drop_nulls()
    if len(dated) < 200:
        return []
    early = dated["month"].quantile(0.5, "nearest")
    late = dated["month"].quantile(0.85, "nearest")
    last = dated["month"].quantile(0.995, "nearest") or 0
    ends = until or rows.select(pl.max("event_month")).item()
    too_young_to_be_closed = ends is not None and ends - last < 36
    recent = dated.select(pl.col("outcome").filter(pl.col("month") > late).mean()).item() or 0
    older = dated.select(pl.col("outcome").filter(pl.col("month") <= early).mean()).item() or 0
    mostly_events = recent > 0.4 and recent > 1.5 * older
    if not (too_young_to_be_closed or mostly_events):
        return []
    text = (
        "The sample seems to hold resolved loans only: none is still being repaid, and the event rate is "
        f"{recent:.0%} in the newest loans and {older:.0%} in the older half. Good loans take longer to "
        "resolve, so rates and AUCs may be biased. Add the open loans."
    )
    return [warning("resolved only", text)]


def survivors_only(rows: pl.DataFrame, rule: Outcome) -> list[Note]:
    """Old loans among which no event is dated were probably first seen later, when the bad ones had gone."""
    labelled = rows.select("opens", "outcome", "event_month").filter(rows["excluded"].is_null())
    first_event = labelled.select(pl.min("event_month")).item()
    if first_event is None:
        return []
    is_earlier = labelled["opens"] + rule.horizon <= first_event
    if is_earlier.sum() < _SURPRISING:
        return []
    later = labelled.filter(~is_earlier).sort("opens").head(max(1_000, int(is_earlier.sum())))
    if is_earlier.sum() * (later.select(pl.mean("outcome")).item() or 0) < _SURPRISING:
        return []
    text = (
        f"No event is dated before {months.to_text(first_event)}, though the windows of {is_earlier.sum():,} "
        "loans had closed by then. If the table holds only those that survived until it began, they make "
        "their years look too safe: set data.observed_from, or data.columns.first_seen."
    )
    return [warning("survivors", text)]


def missing_periods(month: pl.Series, date_span: int) -> list[Note]:
    """Years, quarters or months with no row, between others that have many."""
    counts = dict(month.drop_nulls().value_counts().iter_rows())
    if len(counts) < 2:
        return []
    # Year-end snapshots leave eleven months empty, and lack nothing.
    step = math.gcd(*(at - min(counts) for at in counts))
    missing: list[str] = []
    explained: set[int] = set()
    for period, length in sorted(months.MONTHS_IN.items(), key=lambda entry: -entry[1]):
        if length >= max(step, date_span):
            starts = [start for start in _empty_starts(counts, length) if start not in explained]
            explained |= {start + later for start in starts for later in range(length)}
            if starts:
                missing.extend(pl.select(months.period_name(pl.lit(pl.Series(starts)), period)).to_series())
    if not missing:
        return []
    text = (
        f"The table has no rows for {listed(sorted(missing))}, though it has many before and after. Check "
        "that no file or sheet is missing."
    )
    return [warning("periods missing", text)]


def _empty_starts(counts: dict[int, int], length: int) -> list[int]:
    """The first month of each empty span of this length whose nearest neighbours are well filled."""
    filled: dict[int, int] = {}
    for month, rows in sorted(counts.items()):
        filled[month // length] = filled.get(month // length, 0) + rows
    spans = list(filled)
    is_regular = len(spans) > 0.6 * (spans[-1] - spans[0] + 1)
    if length < 12 and not is_regular:
        return []
    return [
        span * length
        for before, after in pairwise(spans)
        if min(filled[before], filled[after]) >= _SURPRISING
        for span in range(before + 1, after)
    ]
