"""Refuses a model's wrong parameters before anything is fitted."""

from pathlib import Path

from vintagelab.engine.runner import Job, Runner
from vintagelab.engine.threads import one_thread
from vintagelab.errors import StudyError
from vintagelab.models.constraints import constraint_faults
from vintagelab.models.recipe import Recipe
from vintagelab.pipeline.planning import Plan


def check_models(plan: Plan, runner: Runner) -> None:
    """The estimators are asked in jobs, so the answer is cached and only workers import their libraries."""
    recipes = plan.setup.recipes
    if any(recipe.is_pickled_by_value for recipe in recipes.values()):
        runner.keep_jobs_apart()
    jobs = {
        name: Job("tables", recipe.identity, _check, (recipe,))
        for name, recipe in recipes.items()
        if plan.setup.study.models[name].settings()
    }
    for name, entry in runner.run("Checking", jobs).items() if jobs else ():
        constraints = constraint_faults(recipes[name].spec, plan.cohort.store.features, plan.cohort.numeric)
        for fault in (*entry.meta["faults"], *constraints):
            raise StudyError(f"{plan.setup.name}: models.{name}: {fault}")


def _check(folder: Path, recipe: Recipe) -> dict[str, list[str]]:
    from vintagelab.models.parameters import parameter_faults

    recipe.blank()  # a pool of threads can be limited only once its library is loaded
    with one_thread():
        return {"faults": list(parameter_faults(recipe))}
