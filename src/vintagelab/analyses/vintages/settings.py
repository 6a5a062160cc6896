"""The `[vintages]` section."""

from typing import Annotated

from pydantic import Field

from vintagelab.analyses.following import Period
from vintagelab.study.base import Section, Years
from vintagelab.study.schema import Study


class Vintages(Section):
    """Cumulative events by months on book for every cohort, and a warning of young ones that run badly."""

    period: Period | None = None
    """The span of one cohort. By default the walk-forward's period, or else a quarter. Several snapshots a
    year make it a quarter at most."""
    model: str | None = None
    """The model whose scores say what to expect of a loan. By default an existing probability if there is
    one, or else the benchmark."""
    reference: Years | None = None
    """First and last year of the mature cohorts that show what is usual. By default, all of them."""
    ratio_matters: Annotated[float, Field(gt=1)] = 1.5
    """A cohort is cleared only if this many times the expected events is ruled out."""


def scoring_model(study: Study) -> str | None:
    """None where the study has no model, or only ensembles."""
    if named := study.settings(Vintages).model:
        return named
    usable = [name for name, spec in study.models.items() if spec.kind != "ensemble"]
    usable.sort(key=lambda name: name != study.benchmark)
    existing = [name for name in usable if is_existing_probability(study, name)]
    return next(iter(existing or usable), None)


def is_existing_probability(study: Study, model: str | None) -> bool:
    return bool(model and study.models[model].column and study.models[model].is_probability)
