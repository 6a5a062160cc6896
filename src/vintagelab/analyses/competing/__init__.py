"""How well is the competing exit predicted?"""

from vintagelab.analyses.analysis import CELL, Analysis, Needs
from vintagelab.analyses.competing.section import section
from vintagelab.tables import Schema, counts, numbers, texts

COMPETING = Analysis(
    "competing",
    applies=lambda study: study.outcome.competing and (study.walk_forward or study.holdout),
    needs=lambda study: Needs(competing=True),
    measure=f"{__name__}.compute:measure",
    tables={
        "competing": Schema(
            "Each model's chance of the competing exit, on one test set.",
            CELL | texts("model") | counts("loans events") | numbers("predicted observed auc largest_sum"),
        )
    },
    sections=(section,),
)
