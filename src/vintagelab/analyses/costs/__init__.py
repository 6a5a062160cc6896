"""What would refusing loans by each model save?"""

from collections.abc import Iterator

from vintagelab.analyses.analysis import PERIOD, Analysis, Needs, needs_test_periods
from vintagelab.analyses.classification import CONFUSION, RATES
from vintagelab.analyses.costs.section import section
from vintagelab.analyses.costs.settings import Costs
from vintagelab.designs.planners import learning_from_labels
from vintagelab.study.schema import Study
from vintagelab.tables import Schema, counts, numbers, texts

_COSTS = numbers("cost cost_approve_all cost_refuse_all")
_SAVING = numbers("saving saving_share")
_MODEL = counts("gap") | texts("model")


def _faults(study: Study) -> Iterator[str]:
    yield from needs_test_periods(study, "costs")
    if study.outcome.event != "default":
        yield (
            f"[costs] prices each event as a credit loss, which a {study.outcome.event} is not. Use "
            "[classification]."
        )


def _needs(study: Study) -> Needs:
    return Needs(learning_from_labels, out_of_fold=True, columns=study.settings(Costs).columns)


COSTS = Analysis(
    "costs",
    settings=Costs,
    faults=_faults,
    needs=_needs,
    measure=f"{__name__}.compute:measure",
    conclude=f"{__name__}.compute:conclude",
    tables={
        "costs": Schema(
            "What each model's refusals cost in one period, in the exposure's units.",
            PERIOD | texts("model") | numbers("threshold") | _COSTS | CONFUSION | _SAVING,
        ),
        "cost_totals": Schema(
            "The same over the periods that every model has.", _MODEL | _COSTS | CONFUSION | RATES | _SAVING
        ),
        "cost_curve": Schema(
            "Total cost as the threshold tightens.",
            _MODEL | numbers("refused_in_training") | _COSTS | _SAVING,
        ),
        "cost_sensitivity": Schema(
            "Total cost under other rates.", _MODEL | numbers("margin loss_given_default") | _COSTS | _SAVING
        ),
    },
    sections=(section,),
)
