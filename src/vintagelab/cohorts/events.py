"""What a loan's settled history shows from the month in which a row's window opens."""

import polars as pl

from vintagelab import months
from vintagelab.cohorts.rows import CAUSE
from vintagelab.cohorts.timeline import next_spell
from vintagelab.errors import StudyError
from vintagelab.sources.spells import REPOSSESSED, Exit
from vintagelab.study.outcome import Outcome

_EXIT_CAUSES = {int(kind): kind.name.lower() for kind in Exit if kind != Exit.OPEN}
_EXITS_OF_EVENT = {"cure": ["prepayment", "maturity"]}
_DATING_SLACK_MONTHS = 3
_CURED = (pl.col("status") == 0) & (pl.col("exit") != Exit.DEFAULT)


def summarise_loans(loans: pl.DataFrame, spells: pl.DataFrame) -> pl.DataFrame:
    """Each loan with the two ends of its history, which are null where it has none."""
    ends = spells.group_by("loan").agg(
        pl.col("cutoff", "exit", "exit_month").last(),
        first_seen=pl.first("start"),
        arrived_in_default=pl.first("in_default"),
        last_seen=pl.last("end"),
        last_seen_forborne=(
            pl.col("forborne") & (pl.col("status") > 0) & (pl.col("exit") == Exit.OPEN)
        ).last(),
    )
    has_left = pl.col("exit") != Exit.OPEN
    matured = (pl.col("exit") == Exit.PREPAYMENT) & (pl.col("exit_month") >= pl.col("maturity"))
    cause = pl.col("exit").replace_strict(_EXIT_CAUSES, default=None, return_dtype=CAUSE)
    loans = loans.join(ends, on="loan", how="left", maintain_order="left")
    _refuse_impossible_exits(loans)
    return loans.with_columns(
        closed=pl.when(has_left).then("last_seen"),
        left_by=pl.when(matured).then(pl.lit("maturity", CAUSE)).otherwise(cause),
    )


def _refuse_impossible_exits(loans: pl.DataFrame) -> None:
    """A filler such as 1900-01 would put a default before every window."""
    is_impossible = (
        pl.col("exit_month") < pl.min_horizontal("originated", "first_seen") - _DATING_SLACK_MONTHS
    )
    for loan, month in loans.filter(is_impossible).select("loan_id", "exit_month").head(1).iter_rows():
        raise StudyError(
            f"data.path: the exit of loan '{loan}' is dated {months.to_text(month)}, before the loan was "
            "made. Mend the date, or leave it empty."
        )


def first_from_opening(rows: pl.DataFrame, spells: pl.DataFrame, month: str = "opens") -> pl.Series:
    """The first month from each row's `month` on that is in one of these spells; null if there is none."""
    start = next_spell(spells, rows["loan"], rows[month], "start")["start"]
    return start.clip(lower_bound=rows[month])


def reported_in_window(
    event: str, rows: pl.DataFrame, spells: pl.DataFrame, rule: Outcome, step: int
) -> pl.Series:
    """The month in which the data first showed that the event fell inside the window; null if it did not."""
    exits_inside = pl.col("exit_month").is_between("opens", "shuts")
    by_exit = pl.when(exits_inside & pl.col("left_by").is_in(_EXITS_OF_EVENT.get(event, [event])))
    shown = [by_exit.then(pl.max_horizontal("closed", "opens"))]
    if event == "cure":
        cured = pl.lit(first_from_opening(rows, spells.filter(_CURED)))
        shown.append(pl.when(cured <= pl.col("shuts")).then(cured))
    if event == "default":
        arrears = next_spell(
            _defaults_by_arrears(spells, rule, step), rows["loan"], rows["opens"], "reached", "shown"
        )
        shown.append(
            pl.when(arrears["reached"] <= pl.col("shuts")).then(arrears["shown"].clip(rows["opens"]))
        )
    return rows.select(pl.min_horizontal(shown)).to_series()


def _defaults_by_arrears(spells: pl.DataFrame, rule: Outcome, step: int) -> pl.DataFrame:
    """Spells whose arrears are a default, with when they `reached` the threshold and when that was `shown`.

    Arrears under forbearance wait for their answer: the loan catches up, leaves, or comes off the plan.
    """
    has_answer = (
        pl.col("status").eq_missing(0)
        | (pl.col("exit") != Exit.OPEN)
        | (~pl.col("forborne") & pl.col("status").is_not_null())
    )

    def at_answer(column: str) -> pl.Expr:
        return pl.when(has_answer).then(column).backward_fill()

    is_default = (at_answer("loan") == pl.col("loan")) & at_answer("in_default")
    # Arrears grow by a month each month at most, which dates them back into months that were not reported.
    excess = pl.when(pl.col("status") != REPOSSESSED).then(pl.col("status") - rule.default_status)
    same_loan = pl.col("loan") == pl.col("loan").shift()
    unreported = pl.when(same_loan).then(pl.col("start") - pl.col("end").shift() - 1).otherwise(step - 1)
    reached = pl.col("start") - excess.fill_null(0).clip(0, unreported)
    spells = spells.filter(pl.col("status").is_not_null() | (pl.col("exit") != Exit.OPEN))
    spells = spells.with_columns(reached=reached, shown=at_answer("start"))
    return spells.filter(is_default & (pl.col("status") >= rule.default_status))


def time_to_end(rows: pl.DataFrame, spells: pl.DataFrame, rule: Outcome) -> pl.DataFrame:
    """`entry`, `duration` and `cause`. An ending is dated by the month in which the data showed it."""
    left_by = pl.col("left_by")
    if rule.event == "cure":
        ending = spells.filter(_CURED)
        cause = "cure"
        left_by = left_by.replace(_EXITS_OF_EVENT["cure"], "cure")
    else:
        ending = spells.filter("in_default")
        cause = "default"
    ended = pl.lit(first_from_opening(rows, ending))
    lasted = pl.coalesce(ended, "last_seen") - pl.col("opens") + 1
    cause_found = pl.when(ended.is_not_null()).then(pl.lit(cause, CAUSE)).otherwise(left_by)
    return rows.select(
        entry=(pl.col("first_seen") - pl.col("opens")).clip(0).fill_null(0),
        # An exit before the first payment counts in the first month, so that the loan stays in every rate.
        duration=pl.when(cause_found.is_null()).then(lasted.clip(0)).otherwise(lasted.clip(1)),
        cause=pl.when(lasted.is_not_null()).then(cause_found),
    )
