"""Snapshots are recognised, and their labels equal those of a slow, separate labeller."""

import calendar
import random
from datetime import date

import polars as pl
import pytest
from table_helpers import read_table, said

from vintagelab import StudyError


def next_month(year, month):
    return (year + 1, 1) if month == 12 else (year, month + 1)


def slow_label(seen, default, horizon, lag, until):
    """Walks the calendar from the snapshot. Months are (year, month), and so compare in time order."""
    if default and default <= seen:
        return None
    now = seen
    label = 0
    for _ in range(horizon):
        now = next_month(*now)
        label |= now == default
    for _ in range(lag):
        now = next_month(*now)
    return label if now <= until else None


@pytest.mark.parametrize("seed", range(8))
def test_labels_equal_the_slow_labellers(seed):
    rng = random.Random(seed)
    horizon = rng.choice([1, 6, 12])
    lag = rng.choice([0, 3])
    until = (2020, rng.randint(1, 12))
    rows = []
    expected = {}
    for obligor in range(60):
        default = (rng.randint(2018, 2020), rng.randint(1, 12)) if obligor % 2 else None
        for seen in [(year, month) for year in (2018, 2019, 2020) for month in (3, 6, 9, 12)]:
            day = calendar.monthrange(*seen)[1] if seed % 2 else 15
            rows.append((str(obligor), date(*seen, day), int(bool(default)), default and date(*default, 10)))
            expected[str(obligor), seen] = slow_label(seen, default, horizon, lag, until)
    rng.shuffle(rows)
    book = pl.DataFrame(rows, ["id", "seen", "bad", "when"], orient="row")
    rule = {"date": "when", "horizon_months": horizon, "reporting_lag_months": lag}
    table = read_table(book, rule, id="id", date="seen", observed_until=date(*until, 1))
    found = table.rows.select("loan_id", "month", "outcome").rows()
    assert {(loan, (month // 12, month % 12 + 1)): label for loan, month, label in found} == expected
    assert table.is_snapshots


YEAR_END = "id,seen,bad,when\nA,2019-12-31,1,2020-12-15\nB,2019-12-31,1,2019-12-15\nC,2019-12-31,0,\n"


def test_month_ends_are_snapshots_unless_the_study_says_otherwise():
    table = read_table(YEAR_END, {"date": "when"}, id="id", date="seen")
    assert table.rows["outcome"].to_list() == [1, None, 0]
    assert "data.rows" in said(table, "snapshots")
    table = read_table(YEAR_END, {"date": "when"}, id="id", date="seen", rows="loans")
    assert table.rows["outcome"].to_list() == [0, 1, 0]
    assert not table.is_snapshots


def test_a_snapshot_dated_to_the_quarter_is_taken_at_its_end():
    text = YEAR_END.replace("2019-12-31", "2019Q4")
    table = read_table(text, {"date": "when"}, id="id", date="seen", rows="snapshots")
    assert table.rows["outcome"].to_list() == [1, None, 0]


def test_a_few_borrowers_who_come_back_do_not_make_snapshots():
    rows = "".join(f"{number % 49},{2010 + number // 25}-03-15,0\n" for number in range(50))
    assert not read_table("id,seen,bad\n" + rows, id="id", date="seen").is_snapshots


def test_a_flag_for_one_year_says_nothing_of_the_years_after():
    table = read_table(YEAR_END, {"date": "when"}, id="id", date="seen", observed_until="2024-12")
    assert table.rows.select("duration", "cause").rows() == [(12, "default"), (None, None), (12, None)]


def test_a_young_snapshot_with_no_outcome_yet_is_immature():
    text = YEAR_END + "C,2020-12-31,,\n"
    table = read_table(text, {"date": "when"}, id="id", date="seen", observed_until="2021-03")
    assert table.rows.select("excluded", "duration").row(-1) == ("window runs past the end of the data", None)


def test_two_outcomes_for_one_obligor_and_month_are_refused():
    with pytest.raises(StudyError, match=r"line 5: 'C' has another outcome .* line 4"):
        read_table(YEAR_END + "C,2019-12-31,1,2020-03-01\n", {"date": "when"}, id="id", date="seen")
