"""Refits on parts of a training set, which show how much of a result is the luck of one fit."""

from collections.abc import Iterable
from dataclasses import replace

from vintagelab.designs.census import Census
from vintagelab.designs.plan import MIN_EVENTS, Fifth, Selection, Split
from vintagelab.study.schema import Study

_EVENTS_FOR_DISJOINT_FIFTHS = 1_000
_MOST_TEST_NON_EVENTS = 10_000
_NON_EVENTS_FOR_AN_EVENT = 50
"""A fit's luck is nearly all in its events: leaving out the other non-events adds a fiftieth to it."""


def replicas(split: Split, study: Study, census: Census) -> list[Split]:
    """Five fits that each leave out a fifth. With many events, each takes a fifth, and all five cost one."""
    loans, events, _ = census.tally(split.training)
    if (fewer := min(events, loans - events)) <= MIN_EVENTS:
        return []
    tests = tuple(
        replace(test, rows=replace(test.rows, with_immature=False, most_non_events=_MOST_TEST_NON_EVENTS))
        for test in split.tests
    )
    is_alone = fewer >= _EVENTS_FOR_DISJOINT_FIFTHS
    training = split.training
    # Thinning needs weights, which an estimator of the user's own may not take.
    if is_alone and not any(spec.is_imported for spec in study.models.values()):
        training = replace(training, most_non_events=_NON_EVENTS_FOR_AN_EVENT * events // 5)
    fifths = (replace(training, fifth=Fifth(repeat, is_alone)) for repeat in range(1, 6))
    return [replace(split, training=fifth, tests=tests) for fifth in fifths]


def separate_fits(trainings: Iterable[Selection]) -> int:
    """How many of these training sets can be picked with no year in common."""
    count = 0
    last_used = -1
    for years in sorted((training.years for training in trainings), key=max):
        if years[0] > last_used:
            count += 1
            last_used = years[-1]
    return count


def shared_part(first: Selection, second: Selection) -> float:
    """The correlation to expect between the errors of two fits: about the share of their rows in common."""
    return len(set(first.years) & set(second.years)) / (len(first.years) * len(second.years)) ** 0.5
