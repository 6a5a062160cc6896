"""How much data does each model need?"""

from vintagelab.analyses.analysis import Analysis, Needs
from vintagelab.analyses.learning.section import section
from vintagelab.analyses.ranking import AUC
from vintagelab.designs.learning_curve import plan_learning_curve
from vintagelab.tables import Schema, counts, numbers, texts

LEARNING = Analysis(
    "learning",
    applies=lambda study: study.learning_curve,
    needs=lambda study: Needs(plan_learning_curve),
    measure=f"{__name__}.compute:measure",
    conclude=f"{__name__}.compute:conclude",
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
        "learning_curve_fits": Schema(
            "Each fit behind the curves.",
            counts("size train") | texts("period") | counts("training_events") | AUC,
        ),
    },
    sections=(section,),
)
