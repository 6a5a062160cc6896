"""Turns the spells that were read into one history for each loan, and says which months are in default."""

import numpy as np
import polars as pl

from vintagelab import months
from vintagelab.errors import StudyError
from vintagelab.sources.calendar import rows_by_month
from vintagelab.sources.spells import REPOSSESSED, Coverage, Exit, Relief, merge_neighbours
from vintagelab.sources.tally import Tally
from vintagelab.study.outcome import Outcome

_SAME_LOAN = (pl.col("loan") == pl.col("loan").shift()).fill_null(False)
_MONTHS = (pl.col("end") - pl.col("start") + 1).cast(pl.Int64).alias("months")
_HAS_LEFT = pl.col("exit") != Exit.OPEN


def settle_histories(spells: pl.DataFrame, rule: Outcome, coverage: Coverage, tally: Tally) -> pl.DataFrame:
    """One history for each loan, ending at its first exit. Every monthly row that is dropped is counted.

    `spells` also have `loan`, which numbers the loans, and `cutoff`, the last month of their file. The result
    is sorted by `loan` and `start`, has no overlaps, and adds `forborne` and `in_default`.
    """
    read = spells
    if spells["cutoff"].n_unique() > 1:
        spells = _latest_release(spells)
    spells = _without_repeats(spells.sort("loan", "start"))
    if repeated := _rows_in(read) - _rows_in(spells):
        what = "Monthly rows that another row or a later release gives again, and that count once"
        tally.add("repeated", what, repeated, months.to_text(_first_repeat(read, spells)))
    if coverage.until is not None:
        spells = spells.filter(pl.col("start") <= coverage.until)
        spells = spells.with_columns(pl.col("end", "cutoff").clip(upper_bound=coverage.until))
    last_to_leave = pl.when(_HAS_LEFT).then("loan").forward_fill().shift()
    after_exit = spells.select(last_to_leave.eq_missing(pl.col("loan"))).to_series()
    _count(tally, "Monthly rows after a loan's exit, which are ignored", spells.filter(after_exit))
    spells = spells.filter(~after_exit)
    _count_unknown_months(spells, coverage, tally)
    return _mark_defaults(spells, rule)


def _count_unknown_months(spells: pl.DataFrame, coverage: Coverage, tally: Tally) -> None:
    if coverage.has_arrears:
        unknown = spells.filter(pl.col("status").is_null() & ~_HAS_LEFT)
        _count(tally, "Monthly rows whose arrears are unknown, which are no default", unknown)
    gaps = spells.select(
        "loan_id",
        start=pl.when(_SAME_LOAN).then(pl.col("end").shift() + coverage.step),
        end=pl.col("start") - coverage.step,
    )
    what = "Months missing from inside a loan's history, which are no default"
    _count(tally, what, gaps.filter(pl.col("start") <= pl.col("end")))


def _count(tally: Tally, what: str, spells: pl.DataFrame) -> None:
    if len(spells):
        tally.add("histories", what, _rows_in(spells), months.to_text(spells.select(pl.min("start")).item()))


def _first_repeat(read: pl.DataFrame, kept: pl.DataFrame) -> int:
    before = rows_by_month(read)
    return int(np.argmax(before > np.resize(rows_by_month(kept), len(before))))


def _rows_in(spells: pl.DataFrame) -> int:
    return int(spells.select(_MONTHS.sum()).item())


def _latest_release(spells: pl.DataFrame) -> pl.DataFrame:
    """Where a loan is in several releases, each holds only until a later one takes over."""
    releases = spells.group_by("loan", "cutoff").agg(pl.min("start")).sort("loan", "cutoff")
    releases = releases.select(
        "loan",
        "cutoff",
        taken_over=pl.col("start").shift(-1).cum_min(reverse=True).over("loan"),
        latest=pl.max("cutoff").over("loan"),
    )
    is_latest = pl.col("taken_over").is_null()
    return (
        spells.join(releases, on=["loan", "cutoff"])
        .filter(is_latest | ((pl.col("start") < pl.col("taken_over")) & ~_HAS_LEFT))
        .with_columns(end=pl.min_horizontal("end", pl.col("taken_over") - 1), cutoff="latest")
        .select(spells.columns)
    )


def _without_repeats(spells: pl.DataFrame) -> pl.DataFrame:
    """A loan-month that is given twice counts once, and is refused if its rows disagree."""
    overlaps = _SAME_LOAN & (pl.col("start") <= pl.col("end").shift())
    if not spells.select(overlaps.any()).item():
        return spells
    spells = spells.unique(maintain_order=True)
    is_tangled = pl.col("loan").is_in(spells.filter(overlaps)["loan"].implode())
    monthly = (
        spells.filter(is_tangled)
        .with_columns(start=pl.int_ranges("start", pl.col("end") + 1, dtype=pl.Int32))
        .explode("start")
        .with_columns(end="start")
        .unique()
        .sort("loan", "start", "status", "exit", "relief", "exit_month")
    )
    if len(clashes := monthly.select(overlaps).to_series().arg_true()):
        raise _conflict(monthly.slice(clashes[0] - 1, 2), len(clashes))
    return pl.concat([spells.filter(~is_tangled), merge_neighbours(monthly)]).sort("loan", "start")


def _conflict(pair: pl.DataFrame, count: int) -> StudyError:
    facts = pair.select(
        arrears=pl.col("status").cast(pl.String).add(" months").fill_null("unknown"),
        exit=pl.col("exit").replace_strict({int(kind): kind.name.lower() for kind in Exit}),
        forbearance=pl.col("relief").replace_strict({int(kind): kind.name.lower() for kind in Relief}),
        exit_date=pl.Series([month and months.to_text(month) for month in pair["exit_month"]]),
    )
    fact = next(fact for fact in facts if fact.n_unique() > 1)
    others = f" So do {count - 1:,} other rows." if count > 1 else ""
    return StudyError(
        f"data.path: loan '{pair['loan_id'][0]}' is given twice for {months.to_text(pair['start'][0])}, and "
        f"the rows disagree on its {fact.name.replace('_', ' ')} ({fact[0]}, and {fact[1]}).{others} "
        "Keep one row for each loan and month."
    )


def _mark_defaults(spells: pl.DataFrame, rule: Outcome) -> pl.DataFrame:
    late = (pl.col("status") >= rule.default_status).fill_null(False)
    forborne = _under_forbearance(late) if rule.forbearance == "suspend" else pl.lit(False)
    spells = spells.with_columns(forborne=forborne)
    return spells.with_columns(in_default=(late & ~pl.col("forborne")) | (pl.col("exit") == Exit.DEFAULT))


def _under_forbearance(late: pl.Expr) -> pl.Expr:
    """A plan shields a loan that is not yet in default, and so does a workout that follows straight on.

    Each spell is judged on those before it alone. A null takes the answer of the spell before.
    """
    on_plan = pl.col("relief") == Relief.PLAN
    # A loan's last row often repeats its arrears without the flags.
    follows_on = (pl.col("relief") == Relief.WORKOUT) | _HAS_LEFT
    was_late = _SAME_LOAN & late.shift()
    was_behind = _SAME_LOAN & pl.col("status").shift().ne_missing(0)
    return (
        pl.when(pl.col("status") == REPOSSESSED)
        .then(False)
        .when(on_plan & ~was_late)
        .then(True)
        .when((on_plan | follows_on) & was_behind)
        .then(None)
        .otherwise(False)
        .forward_fill()
    )
