"""The plans that analyses can ask to have scored."""

from collections.abc import Callable

from vintagelab.designs import walk_forward
from vintagelab.designs.census import Census
from vintagelab.designs.holdout import plan_holdout
from vintagelab.designs.learning_curve import plan_learning_curve
from vintagelab.designs.plan import MIN_FITS, Split
from vintagelab.designs.replicas import separate_fits
from vintagelab.study.schema import Study

Planner = Callable[[Study, Census], list[Split]]

_DESIGNS: dict[str, Planner] = {
    "walk_forward": walk_forward.plan_walk_forward,
    "holdout": plan_holdout,
    "learning_curve": plan_learning_curve,
}


def every_design(study: Study, census: Census) -> list[Split]:
    return [split for key, plan in _DESIGNS.items() if getattr(study, key) for split in plan(study, census)]


def leading_design(study: Study, census: Census) -> list[Split]:
    return _DESIGNS[study.design](study, census) if study.design else []


def learning_from_labels(study: Study, census: Census) -> list[Split]:
    """The leading design, but with a lawful gap even for an existing score: a threshold is learned too."""
    if study.walk_forward:
        return walk_forward.plan_forecasts(study, census, walk_forward.lawful_gaps(study))
    return leading_design(study, census)


def resting_on_few_fits(study: Study, census: Census) -> list[str]:
    """The fitted models, where the leading design has too few separate fits to average out their luck."""
    fits = separate_fits(split.training for split in leading_design(study, census))
    return [model for model in study.models if model not in study.never_fitted and fits < MIN_FITS]
