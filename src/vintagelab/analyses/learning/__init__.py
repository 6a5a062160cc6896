"""How much data does each model need?"""

from dataclasses import replace

from vintagelab.analyses.analysis import Analysis, Needs
from vintagelab.analyses.learning.section import section
from vintagelab.analyses.ranking import REFITS
from vintagelab.analyses.ranking.schemas import AUC
from vintagelab.designs.census import Census
from vintagelab.designs.learning_curve import plan_learning_curve
from vintagelab.designs.plan import Split
from vintagelab.designs.replicas import replicas
from vintagelab.study.schema import Study
from vintagelab.tables import Schema, counts, numbers, texts


def _replicas(study: Study, census: Census) -> list[Split]:
    """Of the first sample of the largest size, where the verdicts are reached."""
    largest = max(plan_learning_curve(study, census), key=lambda split: split.size or 0)
    return replicas(largest, study, census) if len(study.models) > 1 else []


LEARNING = Analysis(
    "learning",
    applies=lambda study: study.learning_curve,
    needs=lambda study: Needs(plan_learning_curve),
    measure=f"{__name__}.compute:measure",
    conclude=f"{__name__}.conclusion:conclude",
    builds_on=("curve_refits",),
    tables={
        "learning_curve": Schema(
            "Each model's mean AUC at each training size. `events` are those in training.",
            counts("size") | texts("model") | numbers("events auc auc_low auc_high") | counts("repeats"),
        ),
        "overtaking": Schema(
            "Each model's curve against the benchmark's.",
            texts("model benchmark")
            | counts("flat_from largest")
            | numbers("auc_difference low high")
            | texts("verdict")
            | counts("size size_low size_high"),
        ),
        "matching": Schema(
            "The training rows that each rival needs to match each model at each size, by the mean curves.",
            texts("model") | counts("size") | numbers("auc") | texts("rival bound") | counts("rival_size"),
        ),
        "learning_curve_fits": Schema(
            "Each fit behind the curves.",
            counts("size train") | texts("period") | counts("training_events") | AUC,
        ),
    },
    sections=(section,),
)


CURVE_REFITS = replace(
    REFITS, name="curve_refits", applies=LEARNING.applies, needs=lambda study: Needs(_replicas)
)
