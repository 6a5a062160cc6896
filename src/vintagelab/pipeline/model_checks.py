"""Refuses a model's wrong parameters at once, and not as a failure of each of its fits."""

from pathlib import Path

from vintagelab.designs.cohort import Cohort
from vintagelab.engine.runner import Job, Runner
from vintagelab.engine.threads import one_thread
from vintagelab.errors import StudyError
from vintagelab.models.constraints import constraint_faults
from vintagelab.models.recipe import Recipe
from vintagelab.pipeline.setup import Setup


def check_jobs(setup: Setup) -> dict[str, Job]:
    """The estimators are asked in jobs, so the answer is cached and only workers import their libraries."""
    return {
        name: Job("tables", recipe.identity, _check, (recipe,))
        for name, recipe in setup.recipes.items()
        if setup.study.models[name].settings()
    }


def check_models(setup: Setup, cohort: Cohort, runner: Runner) -> None:
    if any(recipe.is_pickled_by_value for recipe in setup.recipes.values()):
        runner.keep_jobs_apart()
    jobs = check_jobs(setup)
    for name, entry in runner.run("Checking", jobs).items() if jobs else ():
        constraints = constraint_faults(setup.recipes[name].spec, cohort.store.features, cohort.numeric)
        for fault in (*entry.meta["faults"], *constraints):
            raise StudyError(f"{setup.name}: models.{name}: {fault}")


def _check(folder: Path, recipe: Recipe) -> dict[str, list[str]]:
    from vintagelab.models.parameters import parameter_faults

    recipe.blank()  # a pool of threads can be limited only once its library is loaded
    with one_thread():
        return {"faults": list(parameter_faults(recipe))}
