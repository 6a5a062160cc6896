"""Wording that the verdicts of several analyses share."""

from typing import TYPE_CHECKING, Any, Literal

from vintagelab.report import wording as w

if TYPE_CHECKING:  # It loads scipy, which a run from the cache does without.
    from vintagelab.stats.judging import Judged

Row = dict[str, Any]


def when(span: str) -> str:
    return "the first split" if span == "holdout" else span


def against_predicted(events: float, expected: float) -> str:
    predicted = w.count(expected) if expected >= 9.5 else w.fixed(expected, 1)
    return f"{w.count(events)} against {predicted} predicted"


def between(low: float | None, high: float | None, places: int = 3) -> str:
    """An interval that allows for every test of its question, so that it agrees with the verdict."""
    return (
        ""
        if low is None or high is None
        else f" (interval {w.fixed(low, places)} to {w.fixed(high, places)})"
    )


def auc_change(row: Row, before: str) -> str:
    """For a row of `auc_changes.CHANGES`."""
    return (
        f"{w.fixed(row['auc'])} against {w.fixed(row['auc_before'])} {before}, a change of "
        f"{w.signed(row['change'])}{between(row['change_low'], row['change_high'])}"
    )


def loss_or_gain(
    judged: "Judged", effect: Literal["loss", "gain"], matters: float, too_few: str, doubt: str
) -> str:
    """Ends a sentence that gives a change in AUC. A loss is judged as positive, but shown as a fall."""
    if judged.low is None or judged.high is None:
        return f"; there are too few {too_few} to test it."
    if judged.answer == "no":
        return f"; a {effect} of {matters:g} or more is ruled out."
    low, high = (-judged.high, -judged.low) if effect == "loss" else (judged.low, judged.high)
    said = f"the {effect} is real" if judged.answer == "yes" else f"the data cannot tell {doubt}"
    return f" (interval {w.span(low, high)}); {said}."


def relative_level(row: Row, subject: str, rivals: str, event: str, matters: float) -> str | None:
    """The verdict on a row of `relative_levels.judge_parts`, if it has a PD."""
    if row["expected"] is None:
        return None
    if row["p_value"] is None:
        return f"{subject} is not tested, which takes some {event}s and more than one PD."
    fact = (
        f"{w.count(row['events'])} {event}s against {w.significant(row['expected'])} predicted, or "
        f"{w.significant(row['expected_at_level'])} at the book's observed level"
    )
    factor = f"a factor of {matters:g}"
    if row["answer"] == "yes":
        return f"{subject} is too {'low' if row['ratio'] > 1 else 'high'} relative to {rivals}: {fact}."
    if row["answer"] == "no":
        return f"{subject} is right relative to {rivals}, to within {factor}: {fact}."
    return f"The data cannot tell whether {subject} is off by {factor} relative to {rivals}: {fact}."
