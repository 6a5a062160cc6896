"""When and how a monthly source's loans end, and the histories that analyses can open."""

from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from helpers import labelled, month, monthly_row, origination_row, write_freddie

from vintagelab.engine.runner import Runner
from vintagelab.pipeline.reading import cohort
from vintagelab.pipeline.setup import set_up

FIRST = month(2000, 3)
LOAN, OTHER = "F00Q10000001", "F00Q10000002"


def book(ages, last=None, term=360):
    """A loan that is current at these ages, but for a `last` row of status and exit code."""
    rows = [monthly_row(LOAN, FIRST + age - 1) for age in ages]
    if last:
        rows[-1] = monthly_row(LOAN, FIRST + ages[-1] - 1, *last)
    rows += [monthly_row(OTHER, FIRST - 30 + age) for age in range(70)]
    return write_freddie(
        "raw", [origination_row(LOAN, FIRST, term=term), origination_row(OTHER, FIRST - 30)], rows
    )


@pytest.mark.parametrize(
    ("ages", "last", "expected"),
    [
        pytest.param(range(1, 41), None, (0, 40, None), id="an open loan is censored when last seen"),
        pytest.param(range(1, 31), ("6",), (0, 30, "default"), id="a default past the horizon"),
        pytest.param(range(1, 6), ("0", "01"), (0, 5, "prepayment"), id="a prepayment"),
        pytest.param(range(1, 37), ("0", "01"), (0, 36, "maturity"), id="repayment at the term's end"),
        pytest.param(range(1, 6), ("0", "96"), (0, 5, "other"), id="a repurchase"),
        pytest.param(range(19, 31), ("3", "03"), (18, 30, "default"), id="a late entrant"),
        pytest.param([19], ("9",), (18, None, None), id="one that arrives in default was never at risk"),
        pytest.param([0], ("0", "01"), (0, 1, "prepayment"), id="an exit before the first payment"),
    ],
)
def test_entry_duration_and_cause(ages, last, expected):
    row = labelled(book(ages, last, term=36)).row(0, named=True)
    assert (row["entry"], row["duration"], row["cause"]) == expected
    assert row["opens"] == FIRST
    assert row["contract"] == {"balance": 150_000, "rate": 6.5, "term": 36}


def test_an_observed_loan_counts_its_months_from_the_one_after():
    rows = labelled(book(range(1, 13), ("6",)), {"observe_every_months": 6, "horizon_months": 3})
    assert rows.filter(loan_id=LOAN).select("duration", "outcome").rows() == [(8, 0), (2, 1)]


def test_a_panel_gives_weights_and_works_back_to_the_amount_lent():
    owed = 1000 * (1 - (1.01**2 - 1) / (1.01**12 - 1))
    panel = pl.DataFrame(
        {
            "loan_id": ["new", "bought"],
            "month": ["2020-01", "2020-03"],
            "first": ["2020-01", "2020-01"],
            "owed": [1000.0, owed],
            "stands_for": [1, 10],
        }
    ).with_columns(status=0, interest=0.12, months=12)
    columns = {
        "status": "status",
        "first_payment": "first",
        "balance": "owed",
        "rate": "interest",
        "term": "months",
    }
    data = {"format": "panel", "features": ["owed"], "weight": "stands_for", "columns": columns}
    rows = labelled(data, {"horizon_months": 1}, panel)
    assert rows["weight"].to_list() == [10, 1]
    assert rows["contract"].to_list() == [pytest.approx({"balance": 1000, "rate": 12, "term": 12})] * 2


def test_an_analysis_can_open_the_spells_and_ask_for_every_month(monkeypatch):
    request_of = cohort.request_of
    monkeypatch.setattr(cohort, "request_of", lambda *args: replace(request_of(*args), monthly=True))
    study = {"data": book(range(1, 6), ("2", "03")), "models": {"logistic": {}}, "holdout": {}}
    with Runner(Path("cache"), jobs=1) as runner:
        store = cohort.read_cohort(set_up(study, None, None, runner.cache).study, Path.cwd(), runner).store
    histories = store.histories([2000])
    spells = histories.spells().filter(loan_id=LOAN).collect()
    assert spells.select("start", "end", "in_default").rows() == [
        (FIRST, FIRST + 3, False),
        (FIRST + 4, FIRST + 4, True),
    ]
    live = histories.months().filter(loan_id=LOAN).collect()
    assert live["x"].struct["age"].to_list() == [1, 2, 3, 4]
    assert histories.loans().collect()["x"].struct["credit_score"].to_list() == [700, 700]
    assert histories.identity != store.histories([1999]).identity
