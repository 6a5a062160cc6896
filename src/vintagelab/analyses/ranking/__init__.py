"""Which model ranks loans best, and is the difference real?"""

from collections.abc import Iterator
from dataclasses import replace

from vintagelab.analyses.analysis import Analysis, Needs
from vintagelab.analyses.ranking import periods_section, schemas
from vintagelab.analyses.ranking.section import section
from vintagelab.designs.census import Census
from vintagelab.designs.plan import MIN_FITS, Split
from vintagelab.designs.planners import leading_design
from vintagelab.designs.replicas import replicas, separate_fits
from vintagelab.metrics import METRICS
from vintagelab.study.schema import Study


def _faults(study: Study) -> Iterator[str]:
    if not any(spec.is_probability for spec in study.models.values()):
        for name in study.metrics:
            if METRICS[name].is_loss:
                yield f"metrics: {name} needs probabilities, and every model here gives only an ordering."


def _replicas(study: Study, census: Census) -> list[Split]:
    """Only where the design has too few separate fits to show how much a fit varies."""
    if len(study.models) < 2 or study.never_fitted == set(study.models):
        return []
    splits = leading_design(study, census)
    gap = min((test.gap for split in splits for test in split.tests if test.gap is not None), default=None)
    at_gap = [replace(split, tests=(test,)) for split in splits for test in split.tests if test.gap == gap]
    fittable = [split for split in at_gap if replicas(split, study, census)]
    with_events = [split for split in fittable if census.tally(split.tests[0].rows)[1]]
    fits = len(with_events) if study.holdout else separate_fits(split.training for split in with_events)
    if fits >= MIN_FITS:
        return []
    has_loss = any(METRICS[name].is_loss for name in study.metrics)  # which a year with no events has too
    return [
        replica
        for split in (fittable if has_loss else with_events)
        for replica in replicas(split, study, census)
    ]


RANKING = Analysis(
    "ranking",
    applies=lambda study: study.walk_forward or study.holdout,
    faults=_faults,
    measure=f"{__name__}.periods:measure",
    conclude=f"{__name__}.conclusion:conclude",
    builds_on=("refits",),
    tables=schemas.TABLES,
    sections=(section, periods_section.section),
)

REFITS = Analysis(
    "refits",
    applies=RANKING.applies,
    needs=lambda study: Needs(_replicas),
    measure=f"{__name__}.periods:measure_replica",
    tables={},
)
