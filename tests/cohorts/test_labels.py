"""Labels from monthly histories, against boundary cases and a slow loan-by-loan twin."""

import polars as pl
import pytest
from helpers import labelled, month, monthly_row, origination_row, write_freddie
from monthly_books import (
    Row,
    default_shown,
    months_in_default,
    one_loan,
    random_book,
    slow_label,
    until_exit,
    write_book,
)

from vintagelab.cohorts.monthly import LATE_ENTRY, UNKNOWN_ARREARS
from vintagelab.sources.agency import blocks

LOAN = "F00Q10000001"
FIRST = month(2000, 3)


def label(history, cutoff=40, term=360, **outcome):
    """`history` maps a loan's age (1 at first payment) to its status, or its status, exit
    code and exit age.
    """
    rows = []
    for age, entry in history.items():
        status, code, effective = (*entry, None)[:3] if isinstance(entry, tuple) else (entry, "", None)
        rows.append(monthly_row(LOAN, FIRST + age - 1, status, code, effective and FIRST + effective - 1))
    other = "F00Q19999999"
    rows += [monthly_row(other, FIRST + age) for age in range(-2, cutoff)]
    data = write_freddie(
        "raw", [origination_row(LOAN, FIRST, term=term), origination_row(other, FIRST - 2)], rows
    )
    row = labelled(data, outcome).row(0, named=True)
    return row["outcome"] if row["excluded"] is None else row["excluded"]


def current(last):
    return dict.fromkeys(range(1, last + 1), "0")


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        pytest.param(current(30) | {24: "6"}, 1, id="status 6 in month 24 is a default"),
        pytest.param(current(30) | {25: "6"}, 0, id="status 6 in month 25 is not"),
        pytest.param(current(30) | {24: "5"}, 0, id="status 5 is not"),
        pytest.param(current(30) | {9: "12"}, 1, id="statuses are numbers, not text"),
        pytest.param(current(30) | {9: "06"}, 1, id="a padded status"),
        pytest.param(current(30) | {9: "XX"}, 0, id="an unknown status"),
        pytest.param(current(30) | {9: "RA"}, 1, id="repossession"),
        pytest.param(current(9) | {10: ("3", "03")}, 1, id="a short sale"),
        pytest.param(current(9) | {10: ("0", "01")}, 0, id="a prepayment"),
        pytest.param(current(9) | {10: ("0", "77")}, 0, id="a new zero-balance code is another exit"),
        pytest.param(current(24) | {25: ("0", "09")}, 0, id="an exit after the window keeps the label"),
        pytest.param(current(24) | {25: ("0", "09", 24)}, 1, id="the zero-balance date dates the exit"),
        pytest.param(current(9) | {10: ("0", "01"), 11: "8"}, 0, id="rows after termination are ignored"),
        pytest.param({1: "0", 2: "0", 26: "6"}, 0, id="the window is in calendar months, not rows"),
        pytest.param(current(23) | {24: "XX", 25: "7"}, 1, id="later arrears show what an unknown month was"),
        pytest.param(current(24) | {25: "7"}, 0, id="but never overrule a known one"),
        pytest.param(current(23), "history stops inside the window", id="a history that stops"),
        pytest.param(current(9) | {10: "6"}, 1, id="a history that stops after its event"),
        pytest.param({30: "0"}, "history starts after the window", id="a history that starts too late"),
        pytest.param(
            current(9) | dict.fromkeys(range(10, 31), "XX"), UNKNOWN_ARREARS, id="one that goes dark"
        ),
        pytest.param({}, "no monthly history", id="no history"),
    ],
)
def test_boundaries(history, expected):
    assert label(history) == expected


def test_a_window_past_the_end_of_the_data_has_no_label_even_after_a_default():
    assert label(current(9) | {10: "6"}, cutoff=23) == "window runs past the end of the data"
    assert label(current(9) | {10: "6"}, cutoff=24) == 1


def test_reaching_maturity_is_not_a_prepayment():
    assert label(current(11) | {12: ("0", "01")}, event="prepayment") == 1
    assert label(current(11) | {12: ("0", "01")}, term=12, event="prepayment") == 0


@pytest.mark.parametrize("code", ["02", "03", "04", "08", "09", "15", "97", "98"])
def test_every_credit_exit_is_a_default(code):
    assert label(current(9) | {10: ("3", code)}) == 1


def test_an_agency_study_can_say_what_the_codes_mean():
    data = one_loan([Row(FIRST), Row(FIRST + 1, "0", "15")])
    assert labelled(data | {"exits": {"other": [15]}})["outcome"][0] == 0
    assert labelled(data | {"exits": {"prepayment": [1, 15]}}, {"event": "prepayment"})["outcome"][0] == 1


def test_a_loan_first_seen_after_the_event_could_have_happened_has_no_label():
    def from_age(first, **outcome):
        return label(dict.fromkeys(range(first, 31), "0"), **outcome)

    assert (from_age(6), from_age(7), from_age(24)) == (0, LATE_ENTRY, LATE_ENTRY)
    assert (from_age(3, days_past_due=90), from_age(4, days_past_due=90)) == (0, LATE_ENTRY)
    assert (from_age(1, event="prepayment"), from_age(2, event="prepayment")) == (0, LATE_ENTRY)


def test_of_default_and_prepayment_only_the_first_counts():
    data = one_loan([Row(FIRST), Row(FIRST + 1, "6"), Row(FIRST + 2, "0", "01")])

    def labels(event, competing=None):
        return labelled(data, {"event": event, "competing": competing}).select("outcome", "competing").row(0)

    assert labels("default", "prepayment") == (1, 0)
    assert labels("prepayment", "default") == (0, 1)
    assert labels("prepayment") == (1, None)


@pytest.mark.parametrize("event", ["default", "prepayment"])
@pytest.mark.parametrize("reading", ["plain", "shuffled", "skimmed in small blocks"])
@pytest.mark.parametrize("seed", [1, 2])
def test_labels_equal_the_slow_twin(event, reading, seed, monkeypatch):
    if reading.startswith("skimmed"):
        for name, value in {"SKIM_AFTER_LINES": 0, "BLOCK_BYTES": 3001, "BATCH_BYTES": 50_000}.items():
            monkeypatch.setattr(blocks, name, value)
    book = random_book(seed)
    data, cutoff = write_book(book, reading == "shuffled")
    expected = [slow_label(until_exit(rows), first, 24, cutoff, event) for first, rows in book.values()]
    assert set(expected) == {0, 1, None}
    assert labelled(data, {"event": event})["outcome"].to_list() == expected


@pytest.mark.parametrize("forbearance", ["suspend", "count"])
def test_the_dating_of_defaults_equals_the_slow_twin(forbearance):
    book = random_book(5, loans=1500)
    found = labelled(write_book(book)[0], {"forbearance": forbearance, "horizon_months": 12})
    waited = 0
    for row in found.filter(pl.col("excluded").is_null()).iter_rows(named=True):
        first, rows = book[row["loan_id"]]
        rows = until_exit(rows)
        suspend = forbearance == "suspend"
        assert row["event_known"] == default_shown(rows, range(first, first + 12), suspend)
        fell = [period for period in months_in_default(rows, suspend) if period >= first]
        assert row["duration"] == max(1, (fell[0] if fell else rows[-1].period) - first + 1)
        waited += (row["event_known"] or 0) > first + 12
    assert (waited > 3) == (forbearance == "suspend")


def test_cure_equals_the_slow_twin():
    book = random_book(3)
    data, cutoff = write_book(book)
    expected = []
    for first, rows in book.values():
        rows = until_exit(rows)
        fell = min(months_in_default(rows), default=None)
        is_dated = fell and (fell > rows[0].period or fell < first + 6)
        expected.append((fell, slow_label(rows, fell + 1, 12, cutoff, "cure") if is_dated else None))
    assert {outcome for _, outcome in expected} == {0, 1, None}
    found = labelled(data, {"event": "cure", "horizon_months": 12})
    assert found.select("month", "outcome").rows() == expected


@pytest.mark.parametrize("skim_after", [0, 10**6])
def test_behavioural_rows_equal_the_slow_twin(skim_after, monkeypatch):
    monkeypatch.setattr(blocks, "SKIM_AFTER_LINES", skim_after)
    book = random_book(4)
    data, cutoff = write_book(book)
    expected = []
    for loan, (first, rows) in book.items():
        rows = until_exit(rows)
        defaults = months_in_default(rows)
        for period, status, code, *_ in rows:
            if period % 3 == 2 and not code and period not in defaults:
                late = sum(period - 12 < then <= period and was not in ("0", "XX") for then, was, *_ in rows)
                outcome = slow_label(rows, period + 1, 6, cutoff, "default")
                arrears = None if status == "XX" else int(status)
                expected.append((loan, period, outcome, period - first + 1, arrears, late))
    found = labelled(data, {"observe_every_months": 3, "horizon_months": 6}).drop_nulls("month")
    assert (
        found.select("loan_id", "month", "outcome", "age", "arrears", "months_in_arrears").rows() == expected
    )


def test_the_rate_gap_is_against_that_months_new_loans():
    new = [
        origination_row(f"F00Q2000000{n}", FIRST + 3, rate=rate) for n, rate in enumerate(["5", "5.5", "9"])
    ]
    data = write_freddie(
        "raw", [origination_row(LOAN, FIRST), *new], [monthly_row(LOAN, FIRST + age) for age in range(9)]
    )
    gaps = labelled(data, {"observe_every_months": 1, "horizon_months": 1}).filter(pl.col("loan_id") == LOAN)[
        "rate_gap"
    ]
    assert gaps.to_list() == [0, 0, 0, 1, 1, 1, 1, None, None]
