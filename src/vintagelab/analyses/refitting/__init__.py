"""How often should a model be refitted, on what window, and should it be switched?"""

from collections.abc import Iterator

from vintagelab.analyses.analysis import Analysis, Needs, needs_walk_forward
from vintagelab.analyses.costs.settings import Costs
from vintagelab.analyses.refitting.plan import plan_refitting
from vintagelab.analyses.refitting.section import section
from vintagelab.analyses.refitting.settings import Refitting
from vintagelab.study.schema import Study
from vintagelab.tables import Schema, counts, numbers, texts

_POLICY = counts("every") | texts("window model")


def _faults(study: Study) -> Iterator[str]:
    yield from needs_walk_forward(study, "refitting")
    if 0 in study.settings(Refitting).every:
        yield "refitting.every: remove 0. Never refitting is always tested."


REFITTING = Analysis(
    "refitting",
    settings=Refitting,
    faults=_faults,
    needs=lambda study: Needs(plan_refitting),
    measure=f"{__name__}.compute:measure",
    conclude=f"{__name__}.conclusion:conclude",
    tables={
        "policies": Schema(
            "Each policy over the periods that all share. `every` is 0 for never.",
            _POLICY
            | counts("periods fits first_vintage")
            | numbers("auc regret regret_low regret_high p_robust regret_each_period")
            | numbers("gain_over_never gain_low gain_high p_gain p_robust_holm p_gain_holm")
            | texts("answer"),
        ),
        "policy_periods": Schema(
            "The fit and model that each policy used in one period.",
            counts("every")
            | texts("window")
            | counts("year train")
            | texts("model used period")
            | numbers("auc"),
        ),
    },
    sections=(section,),
)

POLICY_COSTS = Analysis(
    "policy_costs",
    applies=lambda study: {"refitting", "costs"} <= set(study.sections),
    builds_on=("refitting", "costs"),
    needs=lambda study: Needs(plan_refitting, out_of_fold=True, columns=study.settings(Costs).columns),
    measure=f"{__name__}.compute:measure_costs",
    conclude=f"{__name__}.compute:conclude_costs",
    tables={
        "policy_costs": Schema("What each policy's refusals cost.", _POLICY | numbers("cost cost_regret"))
    },
)
