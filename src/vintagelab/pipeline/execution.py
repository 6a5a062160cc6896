"""Runs a plan: fit, score, measure, conclude. Each step computes only what the cache lacks."""

from dataclasses import dataclass, replace

import polars as pl

from vintagelab.analyses.analysis import Analysis, Needs
from vintagelab.analyses.listing import seen_by
from vintagelab.designs.plan import Split, Test, cells_of
from vintagelab.engine.cache import Entry
from vintagelab.engine.code import Step, resolve
from vintagelab.engine.keys import key_of
from vintagelab.engine.runner import Job, Runner
from vintagelab.notes import notes_table
from vintagelab.pipeline.fits import Fits, fit_and_score
from vintagelab.pipeline.model_table import describe_models, ordering_notes
from vintagelab.pipeline.planning import Order, Plan
from vintagelab.study.schema import Study
from vintagelab.tables import Tables, load_tables, stack
from vintagelab.verdicts import VERDICTS

_JOBS = "vintagelab.pipeline.analysis_jobs"


@dataclass(frozen=True)
class Execution:
    tables: Tables
    fits: Fits


def execute(plan: Plan, runner: Runner) -> Execution:
    study = plan.setup.study
    fits = fit_and_score(plan, runner)
    orders = {order.analysis.name: order for order in plan.orders if order.analysis}
    measured = _measure(plan, fits, orders, runner)
    jobs = {
        name: _conclusion_job(plan, fits, order, measured)
        for name, order in orders.items()
        if order.analysis and order.analysis.tables
    }
    concluded = runner.run("Summarising", jobs)
    parts = [{"notes": notes_table([*plan.notes, *fits.notes, *ordering_notes(study)])}]
    for analysis in (analysis for analysis in plan.analyses if analysis.tables):
        if analysis.work:
            found = resolve(analysis.work)(seen_by(analysis, study), plan.setup.recipes, plan.cohort, runner)
        else:
            found = load_tables(concluded[analysis.name].folder)
        parts.append(_conformed(analysis, found))
    empty = {name: rows for part in parts for name, rows in part.items() if not len(rows)}
    described = plan.described | {"models": describe_models(study)}
    return Execution(empty | stack(parts) | described, fits)


def _conformed(analysis: Analysis, found: Tables) -> Tables:
    schemas = {"verdicts": VERDICTS, **analysis.tables}
    published = {"notes": found.pop("notes", notes_table([]))}
    for name, rows in found.items():
        if len(rows) or schemas[name].is_kept_empty:
            published[name] = schemas[name].conform(rows)
    return published


def cell_job(
    plan: Plan, fits: Fits, study: Study, split: Split, test: Test, needs: Needs, *steps: Step
) -> Job:
    """A job on one cell. The first step is the job, and the rest come before the cell in its arguments."""
    study = _for_one_cell(study)
    split = replace(split, tests=())
    store = plan.cohort.store.narrowed(split.training, test.rows)
    files = fits.files(split, test, needs)
    key = key_of(
        study,
        split,
        test,
        [store.identity(rows, study.other_columns) for rows in (split.training, test.rows)],
        [{model: folder.name for model, folder in kind.items()} for kind in files],
    )
    return Job("tables", key, steps[0], (*steps[1:], study, store, split, test, files), calls=steps[1:])


def _for_one_cell(study: Study) -> Study:
    """Without the keys that choose the cells or word the answers, so that a new vintage reruns no other."""
    choices = {"data": ["path"], "walk_forward": ["train", "last_test_year"], "holdout": ["repeats"]}
    without = {
        name: section.model_copy(update=dict.fromkeys(keys))
        for name, keys in choices.items()
        if (section := getattr(study, name))
    }
    return study.model_copy(update=without | {"names": {}, "difference_matters": None})


def _measure(plan: Plan, fits: Fits, orders: dict[str, Order], runner: Runner) -> dict[str, list[Entry]]:
    jobs = {}
    for name, (analysis, needs, splits) in orders.items():
        if analysis and analysis.measure:
            study = seen_by(analysis, plan.setup.study)
            for split, test in cells_of(splits):
                if not needs.spare_out_of_fold or fits.files(split, test, needs).out_of_fold:
                    steps = (f"{_JOBS}:measure", analysis.measure)
                    jobs[name, split, test] = cell_job(plan, fits, study, split, test, needs, *steps)
    # In order of test rows, so that a worker seldom has to load new ones.
    entries = runner.run("Evaluating", dict(sorted(jobs.items(), key=lambda job: job[0][2].rows.years)))
    return {name: [entries[cell] for cell in jobs if cell[0] == name] for name in orders}


def _conclusion_job(plan: Plan, fits: Fits, order: Order, measured: dict[str, list[Entry]]) -> Job:
    analysis = order.analysis
    assert analysis
    study = seen_by(analysis, plan.setup.study)
    census = plan.cohort.census
    cells = [entry for name in (*analysis.builds_on, analysis.name) for entry in measured[name]]
    described = list(fits.main_fits(order.splits)) if order.needs.descriptions else []
    key = key_of(
        study,
        census.counts.select(pl.struct(pl.all()).hash().sum()).item(),
        [entry.key for entry in cells],
        [(split.label, model, fit.key) for split, model, fit in described],
    )
    descriptions = [(split.label, model, fit.meta) for split, model, fit in described]
    args = (analysis.conclude, study, census, [entry.folder for entry in cells], descriptions)
    return Job(
        "tables", key, f"{_JOBS}:conclude", args, calls=(analysis.conclude,) if analysis.conclude else ()
    )
