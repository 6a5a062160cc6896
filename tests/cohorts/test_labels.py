"""Labels from monthly histories, against boundary cases and a slow loan-by-loan twin."""

import random

import polars as pl
import pytest
from helpers import labelled, month, monthly_row, origination_row, write_freddie

from vintagelab.sources.agency import blocks

LOAN, FIRST = "F00Q10000001", month(2000, 3)


def label(history, cutoff=40, term=360, **outcome):
    """`history` maps a loan's age (1 at first payment) to its status, or its status, exit
    code and exit age.
    """
    rows = []
    for age, entry in history.items():
        status, code, effective = (*entry, None)[:3] if isinstance(entry, tuple) else (entry, "", None)
        rows.append(monthly_row(LOAN, FIRST + age - 1, status, code, effective and FIRST + effective - 1))
    other = "F00Q19999999"
    rows += [monthly_row(other, FIRST + age) for age in range(cutoff)]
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
        pytest.param(current(23), "history stops inside the window", id="a history that stops"),
        pytest.param(current(9) | {10: "6"}, 1, id="a history that stops after its event"),
        pytest.param({30: "0"}, "history starts after the window", id="a history that starts too late"),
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


def random_book(seed):
    rng, book = random.Random(seed), {}
    for number in range(400):
        first, status, rows = month(2000, 1) + rng.randrange(30), 0, []
        for period in range(first + rng.randrange(-1, 3), min(first + rng.randrange(70), month(2004, 1))):
            status = (
                rng.choice([0, status + 1, status + 1, status + 1, status + 3])
                if status or rng.random() < 0.04
                else 0
            )
            text = rng.choice(["XX", "RA"]) if rng.random() < 0.01 else str(status)
            code = rng.choice(["01", "01", "02", "03", "09", "15", "96"]) if rng.random() < 0.02 else ""
            if rng.random() > 0.05:
                rows.append((period, text, code, period - rng.choice([0, 0, 0, 1])))
        book[f"F00Q1{number:07}"] = (first, rows)
    return book


def until_exit(rows):
    ends = [at for at, row in enumerate(rows) if row[2]]
    return rows[: ends[0] + 1] if ends else rows


def is_late(status):
    return status == "RA" or (status.isdigit() and int(status) >= 6)


def slow_label(rows, opens, horizon, cutoff, event):
    window = range(opens, opens + horizon)
    if not rows or window[-1] > cutoff or rows[0][0] - opens >= (6 if event == "default" else 1):
        return None
    for period, status, code, effective in rows:
        by_status = {
            "default": is_late(status),
            "prepayment": False,
            "cure": status == "0" and code not in ("02", "03", "09"),
        }
        codes = ("02", "03", "09") if event == "default" else ("01",)
        if (by_status[event] and period in window) or (code in codes and effective in window):
            return 1
    telling = [period for period, status, *_ in rows if status != "XX" or event == "prepayment"]
    return 0 if rows[-1][2] or max(telling, default=0) >= window[-1] else None


def write_book(book, shuffle=False):
    months = [monthly_row(loan, *row) for loan, (_, rows) in book.items() for row in rows]
    if shuffle:
        random.Random(0).shuffle(months)
    data = write_freddie("raw", [origination_row(loan, first) for loan, (first, _) in book.items()], months)
    return data, max(row[0] for _, rows in book.values() for row in rows)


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


def test_cure_equals_the_slow_twin():
    book = random_book(3)
    data, cutoff = write_book(book)
    expected = []
    for _, rows in book.values():
        rows = until_exit(rows)
        fell = next(
            (period for period, status, code, _ in rows if is_late(status) or code in ("02", "03", "09")),
            None,
        )
        expected.append((fell, fell and slow_label(rows, fell + 1, 12, cutoff, "cure")))
    assert {outcome for _, outcome in expected} == {0, 1, None}
    assert (
        labelled(data, {"event": "cure", "horizon_months": 12}).select("month", "outcome").rows() == expected
    )


def test_behavioural_rows_equal_the_slow_twin():
    book = random_book(4)
    data, cutoff = write_book(book)
    expected = []
    for loan, (first, rows) in book.items():
        rows = until_exit(rows)
        for period, status, code, _ in rows:
            if period % 3 == 2 and not code and not is_late(status):
                late = sum(period - 12 < then <= period and was not in ("0", "XX") for then, was, *_ in rows)
                outcome = slow_label(rows, period + 1, 6, cutoff, "default")
                expected.append(
                    (loan, period, outcome, period - first + 1, None if status == "XX" else int(status), late)
                )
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
