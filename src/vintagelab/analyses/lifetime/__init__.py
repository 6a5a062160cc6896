"""Does a model foresee how each vintage's loans will end?"""

from collections.abc import Iterator

from vintagelab.analyses.analysis import Analysis
from vintagelab.analyses.hazards import settings as hazards
from vintagelab.analyses.lifetime.section import section
from vintagelab.analyses.lifetime.settings import Lifetime
from vintagelab.study.schema import Study
from vintagelab.tables import Schema, counts, flags, numbers, texts

_LONGEST = 600


def _faults(study: Study) -> Iterator[str]:
    yield from hazards.faults(study, "lifetime")
    if not all(1 <= months <= _LONGEST for months in study.settings(Lifetime).horizons):
        yield f"lifetime.horizons: each must be from 1 to {_LONGEST} months."


LIFETIME = Analysis(
    "lifetime",
    settings=Lifetime,
    faults=_faults,
    needs=hazards.needs,
    work=f"{__name__}.work:work",
    stands_alone=True,
    default_model=hazards.DEFAULT_MODEL,
    tables={
        "lifetime": Schema(
            "The share of each vintage that left by each cause within each horizon. `low` and `high` hold "
            "the observed share's 95% interval. `is_extrapolated` marks a horizon beyond any age that the "
            "fit saw.",
            counts("train vintage")
            | texts("model cause")
            | counts("months")
            | numbers("predicted observed low high auc brier")
            | counts("loans events")
            | flags("is_extrapolated"),
        )
    },
    sections=(section,),
)
