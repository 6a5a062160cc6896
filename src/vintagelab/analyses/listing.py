"""The one list of analyses, in the report's order."""

from collections.abc import Iterator, Mapping
from typing import Any

from vintagelab.analyses import (
    ageing,
    calibration,
    classification,
    competing,
    costs,
    drift,
    learned,
    learning,
    lifetime,
    migration,
    ranking,
    refitting,
    runoff,
    segments,
    vintages,
)
from vintagelab.analyses.analysis import Analysis
from vintagelab.errors import StudyError
from vintagelab.study.base import Section
from vintagelab.study.loading import parse_study
from vintagelab.study.model import ModelSpec
from vintagelab.study.schema import Study
from vintagelab.tables import Schema

ANALYSES = [
    ranking.RANKING,
    ranking.REFITS,
    calibration.CALIBRATION,
    vintages.VINTAGES,
    migration.MIGRATION,
    ageing.AGEING,
    ageing.DECAY,
    learning.LEARNING,
    learning.CURVE_REFITS,
    drift.DRIFT,
    refitting.REFITTING,
    refitting.POLICY_COSTS,
    costs.COSTS,
    classification.CLASSIFICATION,
    competing.COMPETING,
    segments.SEGMENTS,
    runoff.RUNOFF,
    lifetime.LIFETIME,
    learned.LEARNED,
]


def settings() -> dict[str, type[Section]]:
    return {analysis.name: analysis.settings for analysis in ANALYSES if analysis.settings}


def schemas() -> dict[str, Schema]:
    return {name: schema for analysis in ANALYSES for name, schema in analysis.tables.items()}


def switched_on(study: Study) -> list[Analysis]:
    return [analysis for analysis in ANALYSES if analysis.is_on(study)]


def load_study(document: Mapping[str, Any], name: str) -> Study:
    """Validate a whole study, its analyses included. `name` is what messages call it."""
    study = parse_study(document, name, settings())
    if first_fault := next(_faults(study), None):
        raise StudyError(f"{name}: {first_fault}")
    analyses = switched_on(study)
    needs = [analysis.needs(study) for analysis in analyses]
    kinds = [analysis.default_model for analysis in analyses if analysis.default_model]
    derived = {
        "columns": tuple(column for need in needs for column in need.columns),
        "loan_months": any(need.loan_months for need in needs),
        "models": study.models or {kind: ModelSpec(kind=kind) for kind in kinds},
        "has_default_model": not study.models and bool(kinds),
    }
    return study.model_copy(update=derived)


def _faults(study: Study) -> Iterator[str]:
    analyses = switched_on(study)
    if not (study.design or any(analysis.stands_alone for analysis in analyses)):
        yield "the study has no design. Add [walk_forward], [holdout] or [learning_curve]."
    for analysis in analyses:
        yield from analysis.faults(study)


def seen_by(analysis: Analysis, study: Study) -> Study:
    """The study without other analyses' settings, so that none can sway this one or its cache keys."""
    visible = (analysis.name, *analysis.builds_on)
    sections = {name: section for name, section in study.sections.items() if name in visible}
    needs = analysis.needs(study)
    own = {"title": "", "sections": sections, "columns": needs.columns, "loan_months": needs.loan_months}
    if study.has_default_model and not analysis.default_model:
        own["models"] = {}
    return study.model_copy(update=own)


def could_add(study: Study) -> list[Analysis]:
    """The analyses that an empty section would switch on in this study."""
    found = []
    for analysis in ANALYSES:
        kind = analysis.settings
        if (
            kind
            and not analysis.is_on(study)
            and not any(key.is_required() for key in kind.model_fields.values())
        ):
            with_it = study.model_copy(update={"sections": study.sections | {analysis.name: kind()}})
            found += [] if any(analysis.faults(with_it)) else [analysis]
    return found
