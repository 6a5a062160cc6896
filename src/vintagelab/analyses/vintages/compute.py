"""Each cohort's curve, and a verdict on each young one."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from vintagelab import months
from vintagelab.analyses.vintages.expectation import Progress, progress_of_young
from vintagelab.analyses.vintages.loans import read_loans
from vintagelab.analyses.vintages.settings import Vintages, is_existing_probability
from vintagelab.designs.plan import MIN_EVENTS_FOR_INTERVAL
from vintagelab.designs.store import Store
from vintagelab.errors import StudyError
from vintagelab.notes import Note, notes_table
from vintagelab.report import wording as w
from vintagelab.stats.excess import JudgedExcess, judge_excesses
from vintagelab.stats.incidence_curve import Lives, incidence_curve
from vintagelab.study.event_name import event_name
from vintagelab.study.schema import Study
from vintagelab.tables import Tables, save_tables, stack, table
from vintagelab.verdicts import Verdict, verdicts_table

NO_MODEL = "book"
"""The subject of a verdict that rests on no scores."""
_FEWEST_FROM_THE_START = 20
_SURELY_SOME = 7
"""With this many events expected, none at all has a chance of one in a thousand."""
_WAS_AT_RISK = pl.col("duration") > pl.col("entry")


def compute(
    folder: Path,
    study: Study,
    store: Store,
    fitted: Path | None,
    period: str,
    model: str | None,
    once_each: bool,
    step: int,
) -> None:
    loans = read_loans(study, store, fitted, period, model, once_each)
    if study.settings(Vintages).reference and not loans["is_reference"].any():
        raise StudyError(
            "vintages.reference: no mature cohort is from those years. Widen them, or remove it."
        )
    cohorts = loans.select(pl.col("cohort").unique().sort())
    names = dict(cohorts.with_columns(name=months.period_name(pl.col("cohort"), period)).iter_rows())
    notes = list(_untimed_notes(loans, names))
    loans = loans.filter(_WAS_AT_RISK)
    found = stack([_curves(loans, names), _warnings(loans, names, study, model, step)])
    save_tables(folder, stack([found, {"notes": notes_table(notes)}]))


def _untimed_notes(loans: pl.DataFrame, names: dict[int, str]) -> Iterator[Note]:
    young = loans.filter("is_young").group_by("cohort").agg(is_timed=pl.col("duration").count() > 0)
    if untimed := [names[cohort] for cohort in young.filter(~pl.col("is_timed"))["cohort"].sort()]:
        yield Note(
            "vintages",
            f"There is no curve for {w.listing(untimed, most=6)}: their outcomes are left empty. Fill in the "
            "events so far, to have young cohorts judged.",
        )


def _curves(loans: pl.DataFrame, names: dict[int, str]) -> Tables:
    ending = ("entry", "duration", "is_event", "has_left")
    groups = loans.group_by("cohort", "is_young", "is_reference", *ending).agg(
        pl.sum("weight"), squares=(pl.col("weight") ** 2).sum(), rows=pl.len()
    )
    curves = []
    seen_late = []
    for lives in groups.sort("cohort", *ending).partition_by("cohort"):
        name = names[lives["cohort"][0]]
        if lives.filter(entry=0)["rows"].sum() < min(_FEWEST_FROM_THE_START, lives["rows"].sum() / 2):
            seen_late.append(name)
            continue
        curve = incidence_curve(Lives(*(lives[field].to_numpy() for field in Lives._fields)))
        rows = pl.DataFrame(curve._asdict()).drop("error").rename({"rate": "cumulative_rate"})
        rows = rows.with_row_index("months_on_book", 1).with_columns(
            period=pl.lit(name), is_young=lives["is_young"][0], is_reference=lives["is_reference"][0]
        )
        curves.append({"vintage_curves": rows})
    text = (
        f"There is no curve for {w.listing(seen_late, most=6)}: too few of their loans were seen from the "
        "first month, so the early events are unknown."
    )
    return stack([*curves, {"notes": notes_table([Note("vintages", text)] if seen_late else [])}])


def _warnings(
    loans: pl.DataFrame, names: dict[int, str], study: Study, model: str | None, step: int
) -> Tables:
    horizon = study.outcome.horizon
    young = loans.filter("is_young")["cohort"].unique().sort()
    loans = loans.filter(pl.col("is_young") | pl.col("is_reference"), pl.col("entry") < horizon)
    loans = loans.drop_nulls("score") if model else loans.with_columns(score=pl.lit(0.0))
    mature_events = loans.select(
        (pl.col("is_reference") & pl.col("is_event") & (pl.col("duration") <= horizon)).sum()
    ).item()
    states_level = is_existing_probability(study, model)
    progress: list[Progress] = []
    why_not = f"the mature cohorts have under {MIN_EVENTS_FOR_INTERVAL} events to show what is usual"
    if len(young) and mature_events >= MIN_EVENTS_FOR_INTERVAL:
        is_probability = bool(model and study.models[model].is_probability)
        progress = list(progress_of_young(loans, horizon, step, is_probability, states_level))
        why_not = "no mature loan is comparable with its loans"
    if _look_unreported(progress):
        progress = []
        why_not = "the young cohorts show no event at all, so theirs seem to be missing from the data"

    matters = study.settings(Vintages).ratio_matters
    verdicts = {}
    for cohort in young:
        reason = why_not if cohort in loans["cohort"] else "none of its loans has a score"
        text = f"{names[cohort]} cannot be judged: {reason}."
        verdicts[cohort] = Verdict("early_warning", model or NO_MODEL, names[cohort], "undecided", None, text)
    rows = []
    for found, judged in zip(
        progress, judge_excesses([one.excess for one in progress], matters), strict=True
    ):
        text = _sentence(names[found.cohort], found, judged, study, model)
        verdicts[found.cohort] = verdicts[found.cohort]._replace(
            answer=judged.answer, p_value=judged.p_value, text=text
        )
        rows.append(
            {
                "period": names[found.cohort],
                "model": model,
                "months_on_book": found.months,
                "loans": found.loans,
                "events": found.excess.observed,
                "expected": found.excess.expected,
                "ratio": found.excess.observed / expected if (expected := found.excess.expected) else None,
                "low": judged.low,
                "high": judged.high if judged.high < float("inf") else None,
                "predicted": found.predicted if states_level else None,
            }
        )
    return {"vintage_warnings": table(rows), "verdicts": verdicts_table(verdicts.values())}


def _look_unreported(progress: list[Progress]) -> bool:
    """Lenders often fill in the outcome only once the window has shut, and write 0 until then."""
    is_empty = not any(found.excess.observed for found in progress)
    return is_empty and sum(found.excess.expected / found.excess.scale for found in progress) >= _SURELY_SOME


def _sentence(name: str, found: Progress, judged: JudgedExcess, study: Study, model: str | None) -> str:
    expected = found.excess.expected
    basis = "the mature cohorts imply"
    if is_existing_probability(study, model):
        basis = "its own scores and the usual timing imply"
    elif model:
        basis = "mature loans with the same scores imply"
    facts = (
        f"{w.plural(round(found.excess.observed), event_name(study))} by month {found.months}, where "
        f"{basis} {w.fixed(expected, 1 if expected < 10 else 0)}"
    )
    matters = study.settings(Vintages).ratio_matters
    return {
        "yes": f"{name} is running worse than expected: {facts} ({w.p_is(judged.p_value)}).",
        "no": f"{name} has {facts}. A rate {matters:g} times that is ruled out.",
        "undecided": f"{name} has {facts}. The data cannot tell yet whether it is running worse.",
    }[judged.answer]
