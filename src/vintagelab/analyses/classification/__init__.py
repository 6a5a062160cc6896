"""How often is a yes or no right?"""

from vintagelab.analyses.analysis import PERIOD, Analysis, Needs, needs_test_periods
from vintagelab.analyses.classification.section import section
from vintagelab.analyses.classification.settings import Classification
from vintagelab.designs.planners import learning_from_labels
from vintagelab.tables import Schema, counts, numbers, texts

CONFUSION = counts("true_negatives false_positives false_negatives true_positives")
RATES = numbers("accuracy precision recall f1")

CLASSIFICATION = Analysis(
    "classification",
    settings=Classification,
    faults=lambda study: needs_test_periods(study, "classification"),
    needs=lambda study: Needs(learning_from_labels, out_of_fold=True),
    measure=f"{__name__}.compute:measure",
    conclude=f"{__name__}.compute:conclude",
    tables={
        "classification": Schema(
            "Each model's decisions in one period, at its training threshold.",
            PERIOD | texts("model") | numbers("threshold") | CONFUSION | RATES,
        ),
        "classification_totals": Schema(
            "The same over the periods that every model has.",
            counts("gap") | texts("model") | CONFUSION | RATES,
        ),
    },
    sections=(section,),
)
