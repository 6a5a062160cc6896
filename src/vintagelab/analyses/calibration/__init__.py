"""Is the predicted level right, by period and by grade, and has AUC fallen?"""

from collections.abc import Iterator

from vintagelab.analyses.analysis import Analysis, Needs, needs_test_periods
from vintagelab.analyses.calibration import auc_section, grade_section, level_section
from vintagelab.analyses.calibration.schemas import TABLES
from vintagelab.analyses.calibration.settings import Calibration, existing_scores
from vintagelab.errors import suggest
from vintagelab.study.schema import Column, Study


def _faults(study: Study) -> Iterator[str]:
    yield from needs_test_periods(study, "calibration")
    limits = study.settings(Calibration)
    if limits.red > limits.amber:
        yield "calibration.red must be at or below calibration.amber: both are p-values."
    yield from _initial_auc_faults(study, limits)


def _initial_auc_faults(study: Study, limits: Calibration) -> Iterator[str]:
    existing = existing_scores(study)
    if limits.initial_auc and not existing:
        yield "calibration.initial_auc is for an existing score, and the study has none. Remove it."
    if isinstance(limits.initial_auc, float) and len(existing) > 1:
        example = f"{{ {existing[0]} = {limits.initial_auc:g} }}"
        yield f"calibration.initial_auc: there are several existing scores. Name one, as in {example}."
    for name, stated in limits.initial_aucs(study).items():
        if name not in existing:
            yield f"calibration.initial_auc: '{name}' is no existing score. {suggest(name, existing)}"
        if stated <= 0.5:
            yield (
                f"calibration.initial_auc: {stated:g} is no better than chance. If it is a Gini, "
                f"the AUC is {(1 + stated) / 2:g}."
            )


def _needs(study: Study) -> Needs:
    limits = study.settings(Calibration)
    columns = []
    if isinstance(limits.grades, str):
        columns.append(Column(limits.grades, "calibration.grades"))
    if limits.exposure:
        columns.append(Column(limits.exposure, "calibration.exposure", is_number=True))
    return Needs(out_of_fold=True, columns=tuple(columns))


CALIBRATION = Analysis(
    "calibration",
    settings=Calibration,
    faults=_faults,
    needs=_needs,
    measure=f"{__name__}.measurement:measure",
    conclude=f"{__name__}.conclusion:conclude",
    tables=TABLES,
    sections=(level_section.section, grade_section.section, auc_section.section),
    suits_existing_scores=True,
)
