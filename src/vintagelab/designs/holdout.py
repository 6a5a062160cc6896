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
    sides = [hold_out(census, study.holdout.test_share, at + 1) for at in range(study.holdout.repeats)]
    return [Split("holdout", training, (test,)) for training, test in sides]
