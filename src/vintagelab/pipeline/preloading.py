"""What workers import as they start, while this process reads the data."""

from vintagelab.pipeline.setup import Setup
from vintagelab.study.own_data import OwnData


def modules_for(setup: Setup, draws: bool) -> list[str]:
    if not isinstance(setup.study.data, OwnData):
        return []  # the workers do that reading themselves
    modules = ["vintagelab.pipeline.analysis_jobs"]
    if setup.recipes:
        modules.append("vintagelab.models.fitting")
    estimators = (recipe.kind.estimator for recipe in setup.recipes.values())
    modules += [path.partition(":")[0] for path in estimators if path]
    return [*modules, "vintagelab.report.drawing"] if draws else modules
