"""What does a longer gap, and so an older vintage, cost?"""

from dataclasses import replace

from vintagelab.analyses.ageing.section import section
from vintagelab.analyses.analysis import PERIOD, Analysis, Needs
from vintagelab.designs import walk_forward
from vintagelab.designs.census import Census
from vintagelab.designs.plan import Split
from vintagelab.study.schema import Study
from vintagelab.tables import Schema, counts, numbers, texts


def _further_years(study: Study, census: Census) -> list[Split]:
    """Each of the design's fits, on every later year that the design leaves out."""
    if walk_forward.only_backtests(study):
        return []
    gaps = walk_forward.gaps_of(study)
    years = walk_forward.within_reach(study, census).labelled
    splits = []
    for split in walk_forward.plan_walk_forward(study, census):
        tests = (
            walk_forward.forecast(split.vintage, year) for year in years if year > split.vintage + gaps[0]
        )
        splits.append(replace(split, tests=tuple(test for test in tests if test.gap not in gaps)))
    return splits


AGEING = Analysis(
    "ageing",
    applies=lambda study: study.walk_forward,
    builds_on=("ranking",),
    conclude=f"{__name__}.compute:conclude",
    tables={
        "ageing": Schema(
            "AUC at a longer gap less AUC at the shortest. An empty `model` is the mean of all.",
            counts("gap against_gap")
            | texts("model")
            | counts("periods")
            | numbers("auc_change low high p_robust"),
        )
    },
    sections=(section,),
)

DECAY = Analysis(
    "decay",
    applies=lambda study: "drift" in study.sections,
    builds_on=("ranking",),
    needs=lambda study: Needs(_further_years),
    measure=f"{__name__}.compute:measure_decay",
    conclude=f"{__name__}.compute:conclude_decay",
    tables={
        **AGEING.tables,
        "decay": Schema(
            "Every vintage's AUC in every later period.", PERIOD | texts("model") | numbers("auc")
        ),
    },
)
