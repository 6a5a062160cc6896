"""Does it hold in every part of the book?"""

from vintagelab.analyses.analysis import Analysis, Needs, needs_test_periods
from vintagelab.analyses.segments.section import section
from vintagelab.analyses.segments.settings import Segments
from vintagelab.study.schema import Column, Study
from vintagelab.tables import Schema, counts, flags, numbers, texts


def _needs(study: Study) -> Needs:
    return Needs(columns=tuple(Column(name, "segments.by") for name in study.settings(Segments).by))


SEGMENTS = Analysis(
    "segments",
    settings=Segments,
    faults=lambda study: needs_test_periods(study, "segments"),
    needs=_needs,
    measure=f"{__name__}.compute:measure",
    conclude=f"{__name__}.compute:conclude",
    tables={
        "segments": Schema(
            "Each model in each segment, over all the periods of a gap.",
            counts("gap")
            | texts("column level model")
            | counts("loans events")
            | numbers("auc auc_low auc_high predicted observed")
            | flags("is_weak"),
        )
    },
    sections=(section,),
)
