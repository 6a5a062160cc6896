"""Repeated stratified splits."""

from vintagelab.designs.census import Census
from vintagelab.designs.plan import HeldOut, Selection, Split, Test
from vintagelab.study.schema import Study


def hold_out(census: Census, share: float, repeat: int) -> tuple[Selection, Test]:
    training, test = (
        Selection(tuple(census.labelled), held_out=HeldOut(share, repeat, side)) for side in (False, True)
    )
    return training, Test(test, period="holdout")


def plan_holdout(study: Study, census: Census) -> list[Split]:
    assert study.holdout
    sides = {
        repeat: hold_out(census, study.holdout.test_share, repeat)
        for repeat in range(1, study.holdout.repeats + 1)
    }
    return [Split("holdout", repeat, training, (test,)) for repeat, (training, test) in sides.items()]
