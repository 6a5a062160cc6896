"""Is the predicted level right, by period and by grade?"""

from collections.abc import Iterator

from vintagelab.analyses.analysis import PERIOD, Analysis, Needs, needs_test_periods
from vintagelab.analyses.calibration.section import section
from vintagelab.analyses.calibration.settings import Calibration
from vintagelab.study.schema import Column, Study
from vintagelab.tables import Schema, counts, numbers, texts


def _faults(study: Study) -> Iterator[str]:
    yield from needs_test_periods(study, "calibration")
    limits = study.settings(Calibration)
    if limits.red > limits.amber:
        yield "calibration.red must be at or below calibration.amber: both are p-values."


def _needs(study: Study) -> Needs:
    grades = study.settings(Calibration).grades
    columns = (Column(grades, "calibration.grades"),) if isinstance(grades, str) else ()
    return Needs(out_of_fold=True, columns=columns)


CALIBRATION = Analysis(
    "calibration",
    settings=Calibration,
    faults=_faults,
    needs=_needs,
    measure=f"{__name__}.compute:measure",
    conclude=f"{__name__}.compute:conclude",
    tables={
        "calibration": Schema(
            "Each model's level and ordering in one period, with their tests.",
            PERIOD
            | texts("model")
            | counts("loans events")
            | numbers("predicted observed ratio p_jeffreys brier log_loss gini ks")
            | numbers("hosmer_lemeshow p_hosmer_lemeshow auc_initial p_auc")
            | texts("light light_hosmer_lemeshow light_auc"),
        ),
        "calibration_grades": Schema(
            "Each grade's level in one period.",
            PERIOD
            | texts("model grade")
            | counts("loans events")
            | numbers("predicted observed p_jeffreys")
            | texts("light"),
        ),
        "calibration_pooled": Schema(
            "Each grade over all the periods of a gap.",
            counts("gap")
            | texts("model grade")
            | counts("loans events")
            | numbers("predicted")
            | counts("periods red_periods")
            | numbers("observed"),
        ),
        "calibration_alerts": Schema(
            "Runs of periods in which the level was far off.",
            counts("gap")
            | texts("model direction first last")
            | counts("periods events")
            | numbers("expected ratio_low ratio_high"),
        ),
    },
    sections=(section,),
    suits_existing_scores=True,
)
