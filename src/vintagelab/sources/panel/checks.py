"""Finds a panel's columns that cannot mean what the study says they do."""

from collections.abc import Iterator

import polars as pl

from vintagelab import months
from vintagelab.errors import StudyError
from vintagelab.notes import Note, warning
from vintagelab.sources.spells import REPOSSESSED, Exit
from vintagelab.study.monthly_data import PanelColumns, PanelData

_IMPOSSIBLE_LEAP = 20
"""Arrears grow by a month each month. A restatement may add a few more, but never this many."""
_UNDATED_AGE = 70
"""The months that a loan of unknown age may have spent in arrears before its first row."""
_STOCK_RATIO = 3
_SAME_LOAN = (pl.col("loan_id") == pl.col("loan_id").shift()).fill_null(False)


def refuse_leaps(spells: pl.DataFrame, loans: pl.DataFrame, name: str, mapped: PanelColumns) -> None:
    """Days given as months, and codes such as 9999, show as arrears that grow faster than time passes."""
    known = spells.filter(pl.col("status") < REPOSSESSED).with_columns(
        before=pl.when(_SAME_LOAN).then(pl.col("status").shift()),
        since=pl.when(_SAME_LOAN).then(pl.col("end").shift()),
    )
    high = known.filter(pl.col("status") >= _IMPOSSIBLE_LEAP)
    high = high.join(loans.select("loan_id", "originated"), on="loan_id", how="left", maintain_order="left")
    began = pl.col("originated") if mapped.originated or mapped.first_payment else pl.lit(None)
    passed = (pl.col("start") - pl.coalesce("since", began)).fill_null(_UNDATED_AGE)
    leaps = high.filter(pl.col("status") - pl.col("before").fill_null(0) - passed >= _IMPOSSIBLE_LEAP)
    if leaps.is_empty():
        return
    loan, month, status = leaps.select("loan_id", "start", "status").row(0)
    as_days = "If these are days, not months, name the column as data.columns.days_past_due. " * bool(
        mapped.status
    )
    raise StudyError(
        f"{name}, column '{mapped.status or mapped.days_past_due}': loan '{loan}' leaps to {status} months "
        f"in arrears in {months.to_text(month)}, which the time that has passed cannot explain. {as_days}"
        "If it is a code for unknown, list it in data.missing."
    )


def refuse_lifelong_exits(spells: pl.DataFrame, name: str) -> None:
    """An exit that is copied onto all of a loan's rows would close the loan in its first month."""
    has_left = pl.col("exit") != Exit.OPEN
    leavers = spells.filter(has_left)["loan_id"].n_unique()
    from_the_start = spells.filter(
        has_left & ~_SAME_LOAN & (pl.col("start").shift(-1) > pl.col("start")) & _SAME_LOAN.shift(-1)
    )
    if len(from_the_start) > max(1, leavers / 2):
        raise StudyError(
            f"{name}: loan '{from_the_start['loan_id'][0]}' has left the book in its first row and has "
            "later rows, as have most loans that leave. Show an exit only in the month that it happens, or "
            "name its date in data.columns.exit_date."
        )


def assumptions(spells: pl.DataFrame, first_seen: pl.Series, data: PanelData) -> Iterator[Note]:
    """What the study left unsaid, where the data suggests that it matters."""
    mapped = data.columns
    by_code = (spells["exit"] == Exit.DEFAULT).sum()
    if by_code and mapped.exit and not mapped.default and "default" not in data.exits.model_fields_set:
        text = (
            f"The codes in '{mapped.exit}' are read as the mortgage agencies' own, by which {by_code:,} "
            "exits are defaults. If yours differ, list them in [data.exits]."
        )
        yield Note("exits", text)
    arrivals = first_seen.drop_nulls().value_counts(name="loans").sort(first_seen.name)["loans"].to_list()
    is_dated = mapped.originated or mapped.first_payment
    if not is_dated and len(arrivals) > 1 and arrivals[0] > _STOCK_RATIO * max(arrivals[1:]):
        text = (
            f"{arrivals[0]:,} loans are there from the panel's first month, far more than start in any "
            "later one. They are taken for new, but are probably the survivors of older vintages. Name "
            "data.columns.originated."
        )
        yield warning("late entry", text)
