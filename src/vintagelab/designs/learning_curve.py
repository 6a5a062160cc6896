"""Nested samples of rising size, against one fixed test set."""

from dataclasses import replace

from vintagelab.designs.census import Census
from vintagelab.designs.holdout import hold_out
from vintagelab.designs.plan import Sample, Selection, Split, Test
from vintagelab.designs.walk_forward import as_of, shortest_gap
from vintagelab.errors import StudyError
from vintagelab.study.schema import Study

_DEFAULT_SIZES = 7
_SMALLEST_DEFAULT_SIZE = 100


def plan_learning_curve(study: Study, census: Census) -> list[Split]:
    curve = study.learning_curve
    assert curve
    pool, test = (
        _out_of_time(study, census) if study.is_dated else hold_out(census, curve.test_share, repeat=1)
    )
    available = census.tally(pool)[0]
    halvings = [available >> step for step in range(_DEFAULT_SIZES)]
    asked = curve.sizes or [size for size in halvings if size >= min(_SMALLEST_DEFAULT_SIZE, available // 2)]
    sizes = sorted({min(size, available) for size in asked if size})
    if len(sizes) < 2:
        raise StudyError(
            f"learning_curve.sizes: give two sizes or more, up to the {available:,} training rows."
        )
    return [
        Split("learning_curve", replace(pool, sample=Sample(size, repeat)), (test,))
        for size in sizes
        for repeat in range(1, curve.repeats + 1)
    ]


def _out_of_time(study: Study, census: Census) -> tuple[Selection, Test]:
    curve = study.learning_curve
    assert curve
    labelled = census.labelled
    lead = shortest_gap(study) + 1
    ripe = [year for year, rows in labelled.items() if rows > census.immature.get(year, 0)] or list(labelled)
    test = curve.test or (max(ripe), max(ripe))
    train = curve.train or (min(labelled), test[0] - lead)
    if train[1] + lead > test[0]:
        raise StudyError(
            f"learning_curve.test: labels of {train[1]} are not known until the end of "
            f"{train[1] + lead - 1}. "
            f"Test on {train[1] + lead} or later, or train earlier."
        )
    years = {}
    for key, (first, last) in {"train": train, "test": test}.items():
        years[key] = tuple(year for year in labelled if first <= year <= last)
        if not years[key]:
            raise StudyError(
                f"learning_curve.{key}: no labelled loan is in these years. The labelled loans run from "
                f"{min(labelled)} to {max(labelled)}, and the test must start {lead} years after training "
                "ends."
            )
    name = str(test[0]) if test[0] == test[1] else f"{test[0]}-{test[1]}"
    return Selection(years["train"], as_of(train[1], study)), Test(Selection(years["test"]), period=name)
