"""The variance that the luck of the fits gives to a policy's gain."""

import numpy as np
import polars as pl
import pytest

from vintagelab.analyses.refitting.luck import Luck

VINTAGES = range(11)
YEARLY = {("one_year", "m", vintage): 1 / 11 for vintage in VINTAGES}
NEVER = {("one_year", "m", 0): 1.0}


def estimated_variance(rng, events, decay):
    luck = rng.normal(size=11) * np.sqrt(0.01 / events)
    rows = [
        (
            "one_year",
            "m",
            vintage,
            str(year),
            0.7 + luck[vintage] - decay * (year - vintage) + 0.1 * (year % 2),
        )
        for vintage in VINTAGES
        for year in range(vintage, vintage + 4)
    ]
    aucs = pl.DataFrame(rows, ["window", "model", "train", "period", "auc"], orient="row")
    return Luck(aucs, lambda _, vintage: {vintage: events[vintage]}).spread(YEARLY, NEVER).variance


@pytest.mark.parametrize(("first_events", "decay"), [(100, 0), (100, 0.02), (25, 0)])
def test_it_is_that_of_the_planted_luck_whatever_the_decay_and_the_economy(first_events, decay):
    rng = np.random.default_rng(0)
    events = np.array([first_events, *[100] * 10])
    planted = np.array([1 / 11 - 1, *[1 / 11] * 10]) ** 2 @ (0.01 / events)
    found = np.mean([estimated_variance(rng, events, decay) for _ in range(150)])
    assert found == pytest.approx(planted, rel=0.25)
