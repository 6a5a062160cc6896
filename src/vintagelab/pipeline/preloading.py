"""What workers import as they start, while this process reads the data."""

from vintagelab.pipeline.setup import Setup
from vintagelab.study.monthly_data import PanelData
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


def modules_for_labels(setup: Setup) -> list[str]:
    """For a run that fits nothing. A panel is read here, and then labelled by the workers."""
    return ["vintagelab.pipeline.reading.labelling"] if isinstance(setup.study.data, PanelData) else []
