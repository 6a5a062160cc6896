"""A series is a feature in any study."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import loans, run, table_study

import vintagelab
from vintagelab.engine.runner import Runner
from vintagelab.errors import StudyError
from vintagelab.pipeline.planning import make_plan
from vintagelab.pipeline.setup import set_up
from vintagelab.sources.simulator import economy


def write_series(years):
    dates = [f"{year}-{month:02}" for year in years for month in range(1, 13)]
    pl.DataFrame({"date": dates, "jobless": np.arange(len(dates))}).write_csv("jobless.csv")
    return {"jobless": {"path": "jobless.csv"}}


def planned_rows(study, data=None):
    with Runner(Path("cache"), jobs=1) as runner:
        plan = make_plan(set_up(study, data, None, runner.cache), runner)
    rows = plan.cohort.store.scan().collect()
    return rows.select("month", pl.col("x").struct.unnest())


def test_a_walk_forward_model_learns_from_it_and_is_warned_of_one_years_range():
    results = run(table_study(macro=write_series(range(1999, 2004))), loans(each=300))
    assert "jobless" in results.tables["coefficients"]["feature"]
    warnings = " ".join(results.notes.filter(topic="series", level="warning")["text"])
    assert "Too little of 'jobless'" in warnings and "leaves the range" in warnings


def test_each_row_gets_the_value_known_in_its_month():
    rows = planned_rows(table_study(macro=write_series(range(1999, 2004))), loans(each=50))
    assert (rows["jobless"] == rows["month"] - 1999 * 12 - 1).all()


def test_a_series_that_starts_late_is_refused():
    with pytest.raises(StudyError, match=r"macro.jobless: the series has no value for 1999-12"):
        planned_rows(table_study(macro=write_series(range(2000, 2004))), loans(each=50))


def test_observed_loans_get_their_current_ltv_and_incentive_from_the_simulators_files():
    vintagelab.simulate("book", loans_per_year=100, years=(2006, 2007), until=2010, jobs=1)
    study = {
        "data": {"format": "freddie", "path": "book", "features": ["ltv", "rate"]},
        "outcome": {"observe_every_months": 12, "horizon_months": 12},
        "macro": {
            "prices": {"path": "book/series/house_prices.csv", "by": "state", "role": "house_prices"},
            "market": {"path": "book/series/market_rate.csv", "role": "market_rate"},
        },
        "models": {"logistic": {}},
        "holdout": {},
    }
    rows = planned_rows(study).filter(month=2009 * 12 + 11)
    assert rows["rate_incentive"].to_numpy() == pytest.approx(
        rows["rate"].to_numpy() - economy.market_rate(2009 * 12 + 10), abs=1e-4
    )
    risen = rows.group_by(is_bubble=pl.col("state").is_in(["CA", "FL"])).agg(
        (pl.col("current_ltv") / pl.col("ltv")).mean()
    )
    calm, bubble = risen.sort("is_bubble")["current_ltv"]
    assert 1 < calm < 1.25 < bubble
