"""Does it hold in every part of the book?"""

from vintagelab.analyses.analysis import Analysis, Needs, needs_test_periods
from vintagelab.analyses.segments.schemas import SEGMENTS_TABLE
from vintagelab.analyses.segments.section import section
from vintagelab.analyses.segments.settings import Segments
from vintagelab.study.schema import Column, Study


def _needs(study: Study) -> Needs:
    return Needs(columns=tuple(Column(name, "segments.by") for name in study.settings(Segments).by))


SEGMENTS = Analysis(
    "segments",
    settings=Segments,
    faults=lambda study: needs_test_periods(study, "segments"),
    needs=_needs,
    measure=f"{__name__}.measurement:measure",
    conclude=f"{__name__}.conclusion:conclude",
    tables={"segments": SEGMENTS_TABLE},
    sections=(section,),
)
