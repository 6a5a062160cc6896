"""The jobs: count the moves, and then test them."""

from vintagelab.analyses.following import period_of
from vintagelab.analyses.migration.settings import Migration, grade_column
from vintagelab.designs.cohort import Cohort
from vintagelab.designs.plan import Selection
from vintagelab.engine.keys import key_of
from vintagelab.engine.runner import Job, Runner
from vintagelab.errors import StudyError
from vintagelab.models.recipe import Recipe
from vintagelab.study.schema import Study
from vintagelab.tables import Tables, load_tables

_HERE = "vintagelab.analyses.migration"


def work(study: Study, recipes: dict[str, Recipe], cohort: Cohort, runner: Runner) -> Tables:
    store = cohort.store
    settings = study.settings(Migration)
    if histories := store.histories():
        step = settings.months or study.outcome.observe_every_months or histories.step
        if step % histories.step:
            raise StudyError(f"migration.months: loans report every {histories.step} months. Use a multiple.")
        args = (step, grade_column(study), settings.default, study.outcome.default_status)
        years = {year: histories.of_years([year]) for year in histories.years}
        jobs = {
            year: Job("tables", key_of(own.identity, *args), f"{_HERE}.histories:count_moves", (own, *args))
            for year, own in years.items()
        }
    elif cohort.is_snapshots:
        every_row = Selection(tuple(part.year for part in store.parts))
        key = key_of(study, store.identity(every_row, study.other_columns))
        jobs = {0: Job("tables", key, f"{_HERE}.snapshots:count_moves", (study, store))}
    else:
        raise StudyError(
            f"[migration] needs snapshots, but few values of '{getattr(study.data, 'id', '')}' recur at a "
            "later date. Let data.id name the obligor, or remove the section."
        )
    counted = [entry.folder for entry in runner.run("Counting moves", jobs).values()]
    period = period_of(settings.period, study, 1 if histories else cohort.date_span, "migration.period")
    key = key_of(study, period, [folder.name for folder in counted])
    job = Job("tables", key, f"{_HERE}.compute:compute", (study, period, counted))
    return load_tables(runner.run_one("Testing moves", job).folder)
