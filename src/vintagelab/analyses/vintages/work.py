"""The jobs: score the loans if that takes a fit, then draw up the curves and the warnings."""

from pathlib import Path
from typing import Any

from vintagelab.analyses.following import period_of, shows_loans_again
from vintagelab.analyses.vintages.settings import Vintages, scoring_model
from vintagelab.designs.cohort import Cohort
from vintagelab.designs.plan import Selection
from vintagelab.designs.store import Store
from vintagelab.engine.cache import Entry
from vintagelab.engine.keys import key_of
from vintagelab.engine.runner import Failure, Job, Runner
from vintagelab.models.recipe import Recipe
from vintagelab.notes import Note, notes_table
from vintagelab.study.schema import Study
from vintagelab.tables import Tables, load_tables, stack

_HERE = "vintagelab.analyses.vintages"


def work(study: Study, recipes: dict[str, Recipe], cohort: Cohort, runner: Runner) -> Tables:
    store = cohort.store
    model = scoring_model(study)
    fitted: Path | None = None
    notes = []
    if model in recipes:
        scored = _fitted_scores(store, recipes[model], runner)
        if isinstance(scored, Failure):
            text = f"Young cohorts are judged without {study.name_of(model)}'s scores: {scored.reason}."
            notes.append(Note("vintages", text))
            model = None
        else:
            fitted = scored.folder / "scores.parquet"
    options: dict[str, Any] = {
        "period": _period(study, cohort),
        "model": model,
        "once_each": shows_loans_again(study, cohort),
        "step": store.histories().step,
    }
    key = key_of(study, _identity(store, study.score_columns), options, fitted and fitted.parent.name)
    job = Job("tables", key, f"{_HERE}.compute:compute", (study, store, fitted, *options.values()))
    return stack(
        [load_tables(runner.run_one("Following cohorts", job).folder), {"notes": notes_table(notes)}]
    )


def _period(study: Study, cohort: Cohort) -> str:
    asked = study.settings(Vintages).period
    period = period_of(asked, study, cohort.date_span, "vintages.period")
    dates = cohort.census.counts["month"].drop_nulls().unique()
    # An obligor counts from its first snapshot of a period, so a year would hide the three youngest quarters.
    hides_snapshots = shows_loans_again(study, cohort) and (dates // 12).is_duplicated().any()
    return "quarter" if period == "year" and hides_snapshots and not asked else period


def _identity(store: Store, columns: list[str]) -> list[Any]:
    return store.identity(Selection(tuple(part.year for part in store.parts)), columns)


def _fitted_scores(store: Store, recipe: Recipe, runner: Runner) -> Entry | Failure:
    key = key_of(_identity(store, []), recipe.identity)
    job = Job("predictions", key, f"{_HERE}.scoring:score_every_loan", (store, recipe), may_fail=True)
    return runner.attempt("Scoring cohorts", {0: job})[0]
