"""Plans a run-off's jobs, and gathers their results."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from vintagelab import months
from vintagelab.analyses.hazards.jobs import Fitted, fit_hazards, lives_of
from vintagelab.analyses.runoff import books, tables
from vintagelab.analyses.runoff.economies import Future, futures
from vintagelab.analyses.runoff.settings import FLAT, FROZEN, Runoff
from vintagelab.designs.cohort import Cohort
from vintagelab.designs.lives import Lives
from vintagelab.engine.cache import Entry
from vintagelab.engine.keys import key_of
from vintagelab.engine.runner import Job, Runner
from vintagelab.errors import StudyError
from vintagelab.models.hazards.grouping import band
from vintagelab.models.recipe import Recipe
from vintagelab.notes import Note, notes_table, warning
from vintagelab.report import wording as w
from vintagelab.study.schema import Study
from vintagelab.tables import Tables, table

_FORECASTS = "vintagelab.analyses.runoff.forecasts"
_LOANS_IN_A_JOB = 50_000
Run = tuple[int, str, str]
"""An as-of month, a model and a scenario."""


def work(study: Study, recipes: Mapping[str, Recipe], cohort: Cohort, runner: Runner) -> Tables:
    keys = study.settings(Runoff)
    lives = lives_of(study, cohort, keys)
    last_month = lives.last_month()
    live = _find_books(study, lives, cohort, last_month, runner)
    scenarios, notes = futures(keys, cohort, list(live))
    fitted = fit_hazards(study, keys, recipes, cohort, runner, list(live))
    following = {
        as_of: Job(
            "tables",
            key_of(book.key, last_month),
            books.write_actuals,
            (lives.as_seen_in(as_of), book.folder, as_of, keys.months, last_month),
        )
        for as_of, book in live.items()
    }
    actuals = runner.run("Following the books", following)
    done = runner.run("Forecasting", dict(_forecast_jobs(study, fitted, live, scenarios)))
    paths = {run: entry for (run, part), entry in done.items() if part is None}

    forecasts: dict[Run, tuple[np.ndarray, ...]] = {}
    for run, entry in paths.items():
        slices = (found for (other, part), found in done.items() if other == run and part is not None)
        expected = np.sum([np.load(found.folder / "expected.npy") for found in slices], axis=0)
        limits = band(np.load(entry.folder / "paths.npy"), expected, live[run[0]].meta["is_grouped"])
        forecasts[run] = (expected, *limits)
    for as_of, book in live.items():
        forecasts[as_of, FLAT, FROZEN] = (np.load(book.folder / "flat.npy"),)
    happened = {as_of: np.load(entry.folder / "actuals.npy") for as_of, entry in actuals.items()}
    without_balance = [as_of for as_of, book in live.items() if book.meta["balance"] is None]
    notes += [*fitted.notes, *_book_notes(live, actuals), *_extrapolations(paths)]
    return {
        **tables.forecast_tables(forecasts, happened, without_balance, _has_transfers(study)),
        "runoff_books": _describe_books(live, actuals),
        "runoff_hazards": _describe_hazards(fitted),
        "notes": notes_table(list(dict.fromkeys(notes))),
    }


def _has_transfers(study: Study) -> bool:
    exits = getattr(study.data, "exits", None)
    return bool(getattr(study.data, "transfers", False) or (exits and exits.transfer))


def _find_books(
    study: Study, lives: Lives, cohort: Cohort, last_month: int, runner: Runner
) -> dict[int, Entry]:
    keys = study.settings(Runoff)
    back = math.ceil(keys.months / lives.step) * lives.step
    as_ofs = [months.from_text(text) for text in keys.as_of] or [last_month - back, last_month]
    for as_of in as_ofs:
        if as_of > last_month:
            ends = months.to_text(last_month)
            mend = (
                ""
                if lives.is_monthly or lives.observed_until
                else " If it covers later months, set data.observed_until."
            )
            raise StudyError(
                f"runoff.as_of: {months.to_text(as_of)} is after the data's last month, {ends}.{mend}"
            )
        if keys.as_of and not lives.is_monthly and (as_of + 1) % cohort.date_span:
            raise StudyError(
                "runoff.as_of: the loans are dated only to the quarter, so give a quarter's last month."
            )
    jobs = {}
    for as_of in as_ofs:
        seen = lives.as_seen_in(as_of)
        args = (as_of, keys.months, keys.fix if keys.fix in lives.features else None, study.seed)
        jobs[as_of] = Job("fits", key_of(seen.identity, *args), books.write_book, (seen, *args))
    found = runner.run("Finding the books", jobs)
    empty = [as_of for as_of, book in found.items() if not book.meta["rows"]]
    if empty and (keys.as_of or len(empty) == len(found)):
        mend = (
            "Choose a month in which the panel reports."
            if lives.step > 1
            else "Choose a month that has a book."
        )
        raise StudyError(f"runoff.as_of: no loan is live at the end of {months.to_text(empty[0])}. {mend}")
    return {as_of: book for as_of, book in found.items() if as_of not in empty}


def _forecast_jobs(
    study: Study, fitted: Fitted, live: Mapping[int, Entry], scenarios: Mapping[tuple[int, str], Future]
) -> Iterator[tuple[tuple[Run, int | None], Job]]:
    """For each run, a job for its paths and one for each slice of its expectation."""
    keys = study.settings(Runoff)
    for (as_of, model), fit in fitted.fits.items():
        book = live[as_of]
        for scenario, (economy, horizon) in (
            (name, future) for (at, name), future in scenarios.items() if at == as_of
        ):
            run = (as_of, model, scenario)
            settings = (horizon, keys.new_fix_months, study.seed)
            key = key_of(fit.identity, book.key, economy.identity, *settings)
            args = (fit.folders, book.folder, economy, *settings)
            own = (keys.paths, fit.sample.meta["ranges"])
            yield (
                (run, None),
                Job("tables", key_of(key, *own), f"{_FORECASTS}:write_paths", (*args, *own), effort=1),
            )
            for first in range(0, book.meta["rows"], _LOANS_IN_A_JOB):
                rows = range(first, first + _LOANS_IN_A_JOB)
                yield (
                    (run, first),
                    Job("tables", key_of(key, rows), f"{_FORECASTS}:write_expectation", (*args, rows)),
                )


def _describe_books(live: Mapping[int, Entry], actuals: Mapping[int, Entry]) -> pl.DataFrame:
    def describe(as_of: int) -> dict[str, Any]:
        sizes = {
            name: live[as_of].meta[name] for name in ("loans", "balance", "in_arrears", "keeps_transfers")
        }
        return {"as_of": months.to_text(as_of), **sizes, "months_followed": actuals[as_of].meta["followed"]}

    return table(map(describe, live))


def _describe_hazards(fitted: Fitted) -> pl.DataFrame:
    return table(
        {
            "as_of": months.to_text(as_of),
            "model": model,
            "cause": cause,
            "events": entry.meta["events"],
            "shock": entry.meta["shock"],
        }
        for (as_of, model), fit in fitted.fits.items()
        for cause, entry in fit.by_cause.items()
    )


def _book_notes(live: Mapping[int, Entry], actuals: Mapping[int, Entry]) -> Iterator[Note]:
    consequences = {
        "balance": "they add nothing to the balance",
        "term": "they neither amortise nor mature",
        "rate": "they repay in equal parts",
    }
    for column, consequence in consequences.items():
        shares = [book.meta[f"without_{column}"] / book.meta["rows"] for book in live.values()]
        has_balance = any(book.meta["balance"] is not None for book in live.values())
        if min(shares) == 1 and column == "balance":
            yield Note("runoff", "No balance is forecast, since data.columns.balance is not named.")
        elif min(shares) == 1 and (has_balance or column == "term"):
            yield warning(
                "runoff", f"The live loans have no {column}, so {consequence}. Name data.columns.{column}."
            )
        elif max(shares) and (has_balance or column == "term"):
            yield warning(
                "runoff",
                f"Up to {w.percent(max(shares))} of the live loans have no {column}, so {consequence}.",
            )
    for as_of, entry in actuals.items():
        if entry.meta["is_cut_short"]:
            yield warning(
                "runoff",
                f"Over 1% of the book of {months.to_text(as_of)} drops out of the data with no exit, so "
                f"what happened is known for only {w.plural(entry.meta['followed'], 'month')}.",
            )


def _extrapolations(paths: Mapping[Run, Entry]) -> Iterator[Note]:
    places: dict[tuple[str, str], dict[str, None]] = {}
    for (as_of, _, scenario), entry in paths.items():
        for feature in entry.meta["beyond"]:
            places.setdefault((scenario, feature), {})[months.to_text(as_of)] = None
    for (scenario, feature), as_ofs in places.items():
        yield warning(
            "runoff",
            f"In the scenario '{scenario}' from {w.listing(as_ofs)}, '{feature}' leaves the range on which "
            "the hazards were fitted, so its effect there is a guess.",
        )
