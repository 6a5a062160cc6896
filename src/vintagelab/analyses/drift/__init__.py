"""What moved, and why did AUC change?"""

from functools import partial

from vintagelab.analyses.analysis import Analysis, Needs, needs_walk_forward
from vintagelab.analyses.drift import attribution_section, stability_section
from vintagelab.analyses.drift.schemas import TABLES
from vintagelab.analyses.drift.settings import Drift
from vintagelab.designs.walk_forward import plan_walk_forward

DRIFT = Analysis(
    "drift",
    settings=Drift,
    faults=lambda study: needs_walk_forward(study, "drift"),
    needs=lambda study: Needs(
        partial(plan_walk_forward, with_immature=True), out_of_fold=True, fold_scores=True, descriptions=True
    ),
    measure=f"{__name__}.measurement:measure",
    conclude=f"{__name__}.conclusion:conclude",
    tables=TABLES,
    sections=(stability_section.section, attribution_section.section),
    suits_existing_scores=True,
)
