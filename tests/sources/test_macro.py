"""Economic series and scenarios: what is known in which month, and what is refused."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from vintagelab.errors import StudyError
from vintagelab.months import from_text
from vintagelab.sources.macro.economy import Economy
from vintagelab.sources.macro.reading import read_series
from vintagelab.sources.macro.scenarios import read_scenario
from vintagelab.study.macro import Macro

MONTHLY = "date,value\n2010-01-01,5\n2010-02-01,6\n2010-03-01,8\n2010-04-01,12\n"
BY_STATE = "State,Year,Quarter,HPI\nCA,2010,1,100\nCA,2010,2,80\nTX,2010,1,50\nTX,2010,2,55\n"
PRICES = {"date": ["Year", "Quarter"], "value": "HPI", "by": "state"}


def economy(text=MONTHLY, **keys):
    Path("series.csv").write_text(text)
    return Economy((read_series("u", Macro(**keys), [Path("series.csv")]),))


def feature(series, *months, name="u", **x):
    loans = pl.DataFrame({"month": [from_text(month) for month in months]}).with_columns(
        originated=from_text("2010-04"),
        lent=100.0,
        balance=90.0,
        rate=7.0,
        x=pl.DataFrame(x or {"": [0] * len(months)}).to_struct(),
    )
    return series.features(loans, [name])[name].tolist()


def scenario(series, text, as_of="2010-03", horizon=3):
    Path("future.csv").write_text(text)
    read = read_scenario("runoff.scenarios.bad", [Path("future.csv")], series)
    return read.shortfall(from_text(as_of), horizon) or read.applied(series, from_text(as_of), horizon)


def test_a_value_is_known_a_month_after_its_own():
    assert feature(economy(), "2010-02", "2010-05") == [5, 12]
    assert feature(economy(lag_months=0), "2010-02") == [6]


def test_a_quarter_is_known_only_after_it_has_ended():
    quarterly = economy("date,value\n2010-01-01,1\n2010-04-01,2\n")
    assert feature(quarterly, "2010-04", "2010-06", "2010-07", "2010-09") == [1, 1, 2, 2]
    with pytest.raises(StudyError, match="no value for 2009Q4"):
        feature(quarterly, "2010-03")


def test_a_change_dies_away_once_the_level_is_frozen():
    change = economy(form="change", over_months=2)
    assert feature(change, "2010-04", "2010-05") == [3, 6]
    assert feature(change.frozen(from_text("2010-04")), "2010-04", "2010-05", "2010-06") == [3, 2, 0]
    assert feature(economy(form="percent_change", over_months=1), "2010-05") == [50]


def test_rows_may_come_in_any_order_and_weeks_are_averaged():
    weekly = "date,value\n2010-02-04,9\n2010-01-07,4\n2010-01-21,6\n"
    assert feature(economy(weekly), "2010-02", "2010-03") == [5, 9]


@pytest.mark.parametrize(
    "text", [MONTHLY.replace("2010-02-01,6\n", ""), MONTHLY.replace(",6", ","), MONTHLY.replace(",6", ",.")]
)
def test_a_gap_is_refused_where_a_loan_needs_it(text):
    assert feature(economy(text), "2010-04") == [8]
    with pytest.raises(StudyError, match=r"macro.u: the series has no value for 2010-02"):
        feature(economy(text), "2010-03")


def test_a_series_is_not_carried_past_its_end():
    with pytest.raises(StudyError, match=r"no value for 2010-05.*raise lag_months"):
        feature(economy(), "2010-06")
    with pytest.raises(StudyError, match="no value for"):
        feature(economy().frozen(from_text("2010-06")), "2010-07")


def test_regions_match_whatever_their_case():
    assert feature(economy(BY_STATE, **PRICES), "2010-07", "2010-04", state=["ca", "TX "]) == [80, 50]


@pytest.mark.parametrize(
    ("state", "message"), [("PR", "'state' is 'PR'"), (None, "some loans have no 'state'")]
)
def test_an_unknown_region_is_refused_unless_one_stands_in(state, message):
    states = ["CA", state]
    with pytest.raises(StudyError, match=message):
        feature(economy(BY_STATE, **PRICES), "2010-07", "2010-07", state=states)
    assert feature(economy(BY_STATE, **PRICES, otherwise="TX"), "2010-07", "2010-07", state=states) == [
        80,
        55,
    ]


def test_regions_without_by_are_refused():
    with pytest.raises(StudyError, match=r"different values for 2010-q1.*`by`"):
        economy(BY_STATE, **PRICES | {"by": None})


def test_current_ltv_follows_the_balance_and_house_prices():
    prices = economy(BY_STATE, **PRICES, role="house_prices")
    assert feature(prices, "2010-07", name="current_ltv", state=["CA"], ltv=[80.0]) == pytest.approx(
        [80 * 0.9 / 0.8]
    )


@pytest.mark.parametrize("ltv", [[60.0, 80.0, 99.0], [0.6, 0.8, 0.99]])
@pytest.mark.parametrize("bands", [("60", "75", "85"), ("0-60%", "60-75%", "75+")])
def test_the_market_rate_is_that_of_the_current_ltv_band(ltv, bands):
    text = "date,ltv,value\n" + "".join(f"2010-03,{band},{rate}\n" for rate, band in enumerate(bands, 3))
    rates = economy(text, by="ltv", role="market_rate")
    assert feature(rates, *["2010-04"] * 3, name="rate_incentive", ltv=ltv) == [4, 3, 2]


def test_a_scenario_follows_what_was_published_and_has_the_same_lag():
    dated = scenario(economy(), "date,u\n2010-01,99\n2010-04,20\n2010-05,30\n")
    assert isinstance(dated, str) and "no value for 2010-03" in dated
    dated = scenario(economy(), "date,u\n2010-04,20\n2010-05,30\n")
    assert feature(dated, "2010-03", "2010-04", "2010-05", "2010-06") == [6, 6, 20, 30]


def test_a_scenario_may_count_months_and_move_every_region_alike():
    fall = scenario(economy(BY_STATE, **PRICES), "month,u_percent\n3,-10\n6,-50\n", "2010-06", 7)
    assert feature(fall, "2010-09", "2010-10", "2011-01", state=["CA", "CA", "TX"]) == pytest.approx(
        [100, 90, 25]
    )


def test_a_scenario_that_stops_short_says_so():
    assert scenario(economy(), "month,u_change\n1,1\n2,1\n", horizon=6) == "its 'u' must run until month 5"


def test_a_misspelt_series_in_a_scenario_is_refused():
    with pytest.raises(
        StudyError, match=r"runoff.scenarios.bad: .*'u_chnage' is no series. Did you mean 'u_change'"
    ):
        scenario(economy(), "month,u_chnage\n1,1\n")


def test_a_frozen_series_holds_nothing_of_the_future():
    other = economy(MONTHLY.replace(",12", ",-3").replace(",8", ",0")).frozen(from_text("2010-03"))
    assert np.array_equal(economy().frozen(from_text("2010-03")).series[0].known, other.series[0].known)
