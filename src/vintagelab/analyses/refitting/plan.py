"""The fits that refitting policies would make, and the years that each would serve."""

from itertools import pairwise

from vintagelab.analyses.refitting.settings import Refitting
from vintagelab.designs import walk_forward
from vintagelab.designs.census import Census
from vintagelab.designs.plan import MIN_EVENTS, Selection, Split
from vintagelab.study.schema import Study

_SHARED_YEARS = 3
Schedules = dict[tuple[str, int], dict[int, int]]
"""For each window and number of years between refits (0 for never), the vintage in use in each test year."""


def _window(name: str, study: Study) -> int | str:
    return {"one_year": 1, "rolling": study.settings(Refitting).rolling_years}.get(name, name)


def vintage_in_use(vintages: list[int], newest: int, every: int) -> int:
    """The vintage last fitted by a policy that refits every so many years, when `newest` could be."""
    in_use = vintages[0]
    for vintage in vintages:
        if every and in_use + every <= vintage <= newest:
            in_use = vintage
    return in_use


def plan_schedules(study: Study, census: Census) -> Schedules:
    """A policy keeps its old model through a vintage with too few events to fit."""
    census = walk_forward.within_reach(study, census)
    gaps = walk_forward.lawful_gaps(study)
    lead = gaps[0] + 1
    vintages = walk_forward.vintages_of(study, census, gaps)
    schedules: Schedules = {}
    for window in study.settings(Refitting).windows:
        fittable = [
            vintage
            for vintage in vintages
            if census.tally(training_of(vintage, window, study, census))[1] >= MIN_EVENTS
        ]
        years = [year for year in census.labelled if fittable and fittable[0] <= year - lead <= vintages[-1]]
        for every in (0, *study.settings(Refitting).every):
            schedules[window, every] = {year: vintage_in_use(fittable, year - lead, every) for year in years}
    return schedules


def training_of(vintage: int, window: str, study: Study, census: Census) -> Selection:
    return walk_forward.training_of(vintage, _window(window, study), study, census)


def plan_refitting(study: Study, census: Census) -> list[Split]:
    """Each fit is also tested on the first years of the next, which shows how much fits differ by luck."""
    served: dict[str, dict[int, set[int]]] = {}
    for (window, _), in_use in plan_schedules(study, census).items():
        for year, vintage in in_use.items():
            served.setdefault(window, {}).setdefault(vintage, set()).add(year)
    splits = []
    for window, years_of in served.items():
        every_year = sorted(set().union(*years_of.values()))
        for earlier, later in pairwise(sorted(years_of)):
            shared = [year for year in every_year if year >= min(years_of[later])][:_SHARED_YEARS]
            years_of[earlier].update(shared)
            years_of[later].update(shared)
        for vintage, years in years_of.items():
            tests = tuple(walk_forward.forecast(vintage, year) for year in sorted(years))
            splits.append(Split("refitting", training_of(vintage, window, study, census), tests, window))
    return splits
