"""What moved, and why did AUC change?"""

from functools import partial

from vintagelab.analyses.analysis import PERIOD, Analysis, Needs, needs_walk_forward
from vintagelab.analyses.drift import attribution_section, stability_section
from vintagelab.analyses.drift.settings import Drift
from vintagelab.designs.walk_forward import plan_walk_forward
from vintagelab.tables import Schema, counts, flags, numbers, texts

DRIFT = Analysis(
    "drift",
    settings=Drift,
    faults=lambda study: needs_walk_forward(study, "drift"),
    needs=lambda study: Needs(
        partial(plan_walk_forward, with_immature=True), out_of_fold=True, fold_scores=True, descriptions=True
    ),
    measure=f"{__name__}.compute:measure",
    conclude=f"{__name__}.compute:conclude",
    tables={
        "drift": Schema(
            "The PSI of each feature and score in one period.",
            PERIOD
            | texts("feature")
            | numbers("psi unseen_share")
            | flags("moved")
            | texts("model")
            | counts("loans labelled"),
        ),
        "drift_summary": Schema(
            "The same over the periods of a gap.",
            counts("gap")
            | texts("feature model")
            | numbers("median_psi max_psi")
            | counts("periods_moved periods")
            | numbers("max_unseen_share"),
        ),
        "attribution": Schema(
            "Each model's change in AUC in one period, and its two parts.",
            PERIOD
            | texts("model")
            | numbers("auc_cv auc_expected auc auc_change auc_change_low auc_change_high")
            | numbers("population population_low population_high")
            | numbers("relationship relationship_low relationship_high overlap")
            | flags("can_tell is_estimate"),
        ),
        "attribution_summary": Schema(
            "Each part's mean over the periods of a gap.",
            counts("gap") | texts("model part") | counts("periods") | numbers("mean low high p"),
        ),
        "turnover": Schema(
            "How like the previous vintage's each fit is.",
            texts("model") | counts("train") | numbers("similarity"),
        ),
    },
    sections=(stability_section.section, attribution_section.section),
    suits_existing_scores=True,
)
