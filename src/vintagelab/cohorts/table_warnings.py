"""What a table leaves to be assumed, and the signs that it is a biased sample."""

import polars as pl

from vintagelab import months
from vintagelab.notes import Note, warning
from vintagelab.study.outcome import Outcome
from vintagelab.study.own_data import TableData

REPAID = r"paid|p ?i ?f\b|closed|settled|matured|redeemed|completed"


def assumptions(data: TableData, rule: Outcome, date_span: int) -> list[Note]:
    notes = []
    if rule.date and date_span > 1:
        text = (
            "Loans are dated only to the quarter, so each window starts in its first month, and may miss "
            "events in a loan's last two."
        )
        notes.append(warning("coarse dates", text))
    if data.date and rule.column and not rule.date:
        text = (
            f"The outcome has no date, so it is assumed to describe each loan's first {rule.horizon} months. "
            "If it covers the loan's whole life, it carries the future into training: set outcome.date."
        )
        notes.append(warning("horizon assumed", text))
    if data.date and not data.observed_until:
        text = (
            "Every label is taken as mature, because data.observed_until is not set. "
            "Loans younger than the horizon would make the latest periods look too safe."
        )
        notes.append(warning("maturity assumed", text))
    return notes


def resolved_only(
    rows: pl.DataFrame, labels: pl.Series, is_event: pl.Series, event_month: pl.Series | None, data: TableData
) -> list[Note]:
    """A sample of closed loans lacks the recent good ones, which are still being repaid."""
    dated = rows.select("month").with_columns(is_event.alias("event")).drop_nulls()
    if len(dated) < 200:
        return []
    all_repaid = labels.filter(~is_event).str.contains(REPAID).all()
    early, late, last = (dated["month"].quantile(share, "nearest") or 0 for share in (0.5, 0.85, 0.995))
    ends = months.from_text(data.observed_until) if data.observed_until else None
    if ends is None and event_month is not None:
        ends = event_month.max()  # type: ignore[assignment]
    too_young_to_be_closed = ends is not None and ends - last < 36
    recent, older = dated.filter(pl.col("month") > late), dated.filter(pl.col("month") <= early)
    rates = [part.select(pl.col("event").mean()).item() or 0 for part in (recent, older)]
    mostly_events = rates[0] > 0.4 and rates[0] > 1.5 * rates[1]
    if not (all_repaid and (too_young_to_be_closed or mostly_events)):
        return []
    text = (
        "The sample seems to hold resolved loans only: none is still being repaid, and the event rate is "
        f"{rates[0]:.0%} in the newest loans and {rates[1]:.0%} in the older half. Good loans take longer to "
        "resolve, so rates and AUCs may be biased. Add the open loans."
    )
    return [warning("resolved only", text)]
