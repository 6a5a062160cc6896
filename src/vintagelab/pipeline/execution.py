"""Runs a plan: fit, score, evaluate, summarise. Each step computes only what the cache lacks."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vintagelab.designs.plan import Split, Test
from vintagelab.designs.refitting import plan_schedules
from vintagelab.engine.cache import Entry
from vintagelab.engine.keys import key_of
from vintagelab.engine.runner import Failure, Job, Runner
from vintagelab.errors import StudyError
from vintagelab.models.recipe import check_parameters
from vintagelab.notes import Note, warning
from vintagelab.pipeline.model_jobs import Role, fit_job, score_job
from vintagelab.pipeline.planning import Plan
from vintagelab.study.schema import Study
from vintagelab.tables import Tables, load_tables

_ANALYSIS_SETTINGS = {
    "seed",
    "outcome",
    "models",
    "classification",
    "costs",
    "calibration",
    "drift",
    "segments",
}


@dataclass(frozen=True)
class Cell:
    """One training set against one test set, and where each model's scores are."""

    split: Split
    test: Test
    test_scores: dict[tuple[str, Role], Path]
    out_of_fold: dict[str, Path]


@dataclass(frozen=True)
class Execution:
    tables: Tables
    predictions: dict[str, Path]
    """Each file's place under `loan_level/`, and where it is in the cache."""


def _roles(study: Study, split: Split, model: str) -> list[Role]:
    is_main = split.design == study.design
    votes = any(spec.is_vote and model in spec.members for spec in study.models.values())
    analysed = is_main and (study.classification or study.calibration or study.drift)
    priced = study.costs and split.design != "learning_curve"
    wanted: dict[Role, Any] = {
        "main": True,
        "folds": votes or analysed or priced,
        "competing": is_main and study.outcome.competing,
    }
    return [role for role, is_wanted in wanted.items() if is_wanted]


def execute(plan: Plan, runner: Runner) -> Execution:
    study, recipes, store = plan.setup.study, plan.setup.recipes, plan.cohort.store

    def check_every_parameter() -> None:
        for name, recipe in recipes.items():
            if recipe.spec.params or study.models[name].tune:
                try:
                    check_parameters(name, recipe)
                except StudyError as error:
                    raise StudyError(f"{plan.setup.name}: {error}") from None

    if any(recipe.is_pickled_by_value for recipe in recipes.values()):
        runner.keep_jobs_apart()
    fit_jobs = {
        (split, model, role): fit_job(store, split.training, recipe, role)
        for split in plan.splits
        for model, recipe in recipes.items()
        for role in _roles(study, split, model)
    }
    fits = runner.attempt("Fitting", fit_jobs, before=check_every_parameter)
    score_jobs = {
        (split, test, model, role): score_job(store, test.rows, fit)
        for (split, model, role), fit in fits.items()
        for test in split.tests
        if isinstance(fit, Entry)
        and (role == "main" or (test.is_main and (role == "competing" or study.drift)))
    }
    # In order of test rows, so that a worker seldom has to load new ones.
    scores = runner.attempt("Scoring", dict(sorted(score_jobs.items(), key=lambda job: job[0][1].rows.years)))
    failures = list(_failure_notes({**fits, **scores}))
    if recipes and not study.score_columns and not any(isinstance(found, Entry) for found in scores.values()):
        raise StudyError(f"{plan.setup.name}: no model could be fitted. {failures[0].text}")

    pairs = [(split, test) for split in plan.splits for test in split.tests]
    cells = {pair: Cell(*pair, {}, {}) for pair in sorted(pairs, key=lambda pair: pair[1].rows.years)}
    for (split, test, model, role), found in scores.items():
        if isinstance(found, Entry):
            cells[split, test].test_scores[model, role] = found.folder
            if isinstance(folds := fits.get((split, model, "folds")), Entry):
                cells[split, test].out_of_fold[model] = folds.folder
    evaluated = runner.run("Evaluating", {name: _evaluation_job(plan, cell) for name, cell in cells.items()})

    described = [
        (split, model, fit)
        for (split, model, role), fit in fits.items()
        if role == "main" and isinstance(fit, Entry)
    ]
    folders, notes = [evaluated[pair].folder for pair in pairs], plan.notes + failures
    schedules = plan_schedules(study, plan.cohort.census) if study.refitting else {}
    key = key_of(
        "summary", study, [folder.name for folder in folders], [fit.key for *_, fit in described], notes
    )
    summary = runner.run_one(
        "Summarising", Job("tables", key, _summarise, (study, folders, described, notes, schedules))
    )
    predictions = {
        _prediction_path(study, split, test): entry.folder / "loans" / "predictions.parquet"
        for (split, test), entry in evaluated.items()
        if entry.meta["has_predictions"]
    }
    return Execution(load_tables(summary.folder) | load_tables(plan.guards.folder), predictions)


def _evaluation_job(plan: Plan, cell: Cell) -> Job:
    study, store, split = plan.setup.study, plan.cohort.store, cell.split
    design = study.walk_forward or study.holdout
    key = key_of(
        [getattr(study, name) for name in sorted(_ANALYSIS_SETTINGS)],
        (
            study.design,
            study.period,
            design and design.bootstraps,
            split.design,
            split.train,
            split.window,
            cell.test,
        ),
        [store.identity(rows, study.other_columns) for rows in (split.training, cell.test.rows)],
        [
            (name, folder.name)
            for scores in (cell.test_scores, cell.out_of_fold)
            for name, folder in scores.items()
        ],
    )
    return Job("tables", key, _evaluate, (study, store.narrowed(split.training, cell.test.rows), cell))


# These two import their work late, so that a run which finds everything cached never loads scipy.
def _evaluate(*args: Any) -> dict[str, Any]:
    from vintagelab.pipeline.evaluation import evaluate

    return evaluate(*args)


def _summarise(*args: Any) -> None:
    from vintagelab.pipeline.summary import summarise

    summarise(*args)


def _prediction_path(study: Study, split: Split, test: Test) -> str:
    folder = "predictions" if split.design == study.design else split.design
    size = f"size-{split.size}_" if split.size else ""
    return f"{folder}/{size}train-{split.train}_test-{test.period or test.rows.years[0]}.parquet"


def _failure_notes(results: dict[Any, Entry | Failure]) -> Iterator[Note]:
    """One warning for each cause, naming the models and the training sets."""
    causes: dict[tuple[str, str, str], dict[str, None]] = {}
    for (split, *_, model, role), result in results.items():
        if isinstance(result, Failure) and (
            role == "main" or not isinstance(results[split, model, "main"], Failure)
        ):
            causes.setdefault((role, result.reason, model), {})[split.name] = None
    alike: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
    for (role, reason, model), names in causes.items():
        alike.setdefault((role, reason, tuple(names)), []).append(model)
    for (role, reason, places), models in alike.items():
        where = "; ".join(places[:6]) + (f" and {len(places) - 6} more" if len(places) > 6 else "")
        lost = {
            "main": "No result",
            "folds": "No cross-validation",
            "competing": "No model of the competing exit",
        }[role]
        yield warning("failed", f"{lost} for {', '.join(models)} on {where}: {reason}.")
