"""A table's weights, contracts, durations and causes."""

import polars as pl
import pytest
from helpers import labelled

from vintagelab import StudyError

BOOK = pl.DataFrame(
    [
        ("a defaults in month 3", "2010-01", "Charged Off", "2010-03"),
        ("b defaults past the horizon", "2010-01", "Charged Off", "2011-06"),
        ("c never paid", "2010-01", "Charged Off", None),
        ("d prepays", "2010-01", "Fully Paid", "2011-12"),
        ("e matures", "2010-01", "Fully Paid", "2012-01"),
        ("f is open", "2010-01", "Current", "2012-06"),
        ("g is young, and defaults", "2011-10", "Charged Off", "2012-01"),
        ("h is not yet known to have defaulted", "2011-10", "Charged Off", "2012-02"),
        ("i is brand new", "2012-05", "Current", None),
    ],
    ["id", "issued", "status", "last_paid"],
    orient="row",
).with_columns(a=1, amount=pl.lit("$1,000"), rate=pl.lit("10.65%"), term=pl.lit(" 24 months"), share=2.5)
DATA = {"format": "table", "id": "id", "date": "issued", "features": ["a"], "observed_until": "2012-06"}
RULE = {"horizon_months": 12, "reporting_lag_months": 5, "undated": "at_start"}
WITH_EXITS = DATA | {
    "columns": {
        "balance": "amount",
        "rate": "rate",
        "term": "term",
        "exit": "status",
        "exit_date": "last_paid",
    },
    "exits": {"default": ["Charged Off"], "prepayment": ["Fully Paid"], "open": ["Current"]},
}


def test_an_event_date_gives_the_duration_and_other_loans_are_censored_a_lag_before_the_end():
    rows = labelled(DATA, RULE | {"column": "status", "positive": "Charged Off", "date": "last_paid"}, BOOK)
    assert rows["duration"].to_list() == [3, 18, 1, 25, 25, 25, 4, 4, 0]
    assert rows["cause"].to_list() == ["default"] * 3 + [None] * 3 + ["default", None, None]
    assert rows["contract"].null_count() == len(rows)


def test_exits_give_the_label_the_cause_and_the_duration():
    assert labelled(WITH_EXITS, RULE, BOOK).select("outcome", "duration", "cause").rows() == [
        (1, 3, "default"),
        (0, 18, "default"),
        (1, 1, "default"),
        (0, 24, "prepayment"),
        (0, 25, "maturity"),
        (0, 25, None),
        (None, 4, "default"),
        (None, 4, None),
        (None, 0, None),
    ]


def test_maturity_is_no_prepayment():
    rows = labelled(WITH_EXITS, RULE | {"event": "prepayment", "horizon_months": 25}, BOOK)
    assert rows["outcome"].to_list()[:6] == [0, 0, 0, 1, 0, 0]


@pytest.mark.parametrize(("rate", "term"), [("10.65%", "24 months"), (10.65, 24), (0.1065, "2 years")])
def test_the_contract_reads_however_it_is_written(rate, term):
    rows = labelled(WITH_EXITS, RULE, BOOK.with_columns(rate=pl.lit(rate), term=pl.lit(term)))
    assert rows["contract"][0] == {"balance": 1000, "rate": 10.65, "term": 24}


def test_an_exit_that_is_not_listed_is_refused():
    with pytest.raises(StudyError, match="what does 'current' mean"):
        labelled(WITH_EXITS | {"exits": {"default": "Charged Off", "other": "Fully Paid"}}, RULE, BOOK)


@pytest.mark.parametrize("weight", ["0", "-1", "inf", "heavy", None])
def test_a_weight_is_a_positive_number_or_refused_by_its_place(weight):
    data = WITH_EXITS | {"weight": "share"}
    assert set(labelled(data, RULE, BOOK)["weight"]) == {2.5}
    with pytest.raises(StudyError, match=r"data\.weight.*row 2"):
        labelled(data, RULE, BOOK.with_columns(share=pl.Series(["1", weight, *"1111111"])))
