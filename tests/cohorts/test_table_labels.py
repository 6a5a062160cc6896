"""Cells that decide a table's labels, survivors, and holes in its dates."""

import polars as pl
import pytest
from helpers import loans
from table_helpers import read_table, said

from vintagelab import StudyError

DATA = {"id": "id", "date": "issued"}


def test_only_a_row_with_an_id_can_repeat_another():
    table = read_table("id,a,bad\n,1,0\n,1,0\nL1,1,0\nL1,1,0\n", id="id", features=["a"])
    assert table.rows["excluded"].to_list() == [None, None, None, "repeats an earlier row"]


def test_the_users_codes_for_missing_apply_to_outcomes_and_dates_but_never_erase_a_no():
    text = "id,issued,bad\nA,2011-01-15,-9\nB,9999-12-31,0\nC,2011-01-15,0\nD,2011-01-15,1\n"
    table = read_table(text, missing=[-9, 0, "9999-12-31"], **DATA)
    assert table.rows["excluded"].to_list() == ["no origination date", "no outcome", None, None]


@pytest.mark.parametrize("positive", [None, [1]])
def test_junk_in_a_flag_is_refused_by_line(positive):
    with pytest.raises(StudyError, match="line 4, column 'bad': '1x' is neither"):
        read_table("a,bad\n1,0\n2,1\n3,1x\n", {"positive": positive})


@pytest.mark.parametrize("junk", ["0.558", "Unknown", "???"])
def test_junk_among_worded_outcomes_is_never_a_good_loan(junk):
    text = f"a,bad\n1,Paid\n2,Charged Off\n3,{junk}\n"
    with pytest.raises(StudyError, match="line 4, column 'bad'"):
        read_table(text, {"positive": "Charged Off"})
    assert read_table(text, {"positive": "Charged Off"}, missing=junk).rows["outcome"].count() == 2


def test_a_misspelt_event_is_a_warning():
    table = read_table("a,bad\n1,Paid\n2,Charged Off\n3,Charge-off\n", {"positive": "Charged Off"})
    assert "'charge-off' (1 rows) counts as no event" in said(table, "labels")


def test_a_lost_exit_cell_is_no_open_loan():
    text = "id,issued,how,left\nA,2011-01-15,#REF!,\nB,2011-01-15,,\nC,2011-01-15,lost,2011-05-01\n"
    columns = {"exit": "how", "exit_date": "left"}
    table = read_table(text, {"column": None}, columns=columns, exits={"default": "lost"}, **DATA)
    assert table.rows["outcome"].to_list() == [None, 0, 1]


def test_a_repayment_with_no_date_is_not_put_in_the_first_month():
    text = "id,issued,how,left\nA,2011-01-15,paid,\nB,2011-01-15,lost,\n"
    settings = {
        "columns": {"exit": "how", "exit_date": "left"},
        "exits": {"default": "lost", "prepayment": "paid"},
    }
    table = read_table(text, {"column": None, "undated": "at_start"}, **settings, **DATA)
    assert table.rows.select("outcome", "duration").rows() == [(0, None), (1, 1)]
    assert "1 exits have no date" in said(table, "undated exits")


def test_a_loan_bought_late_has_no_label_but_keeps_its_time_on_the_book():
    text = "id,issued,bought,bad,when\nA,2011-01-15,2011-02-01,0,\nB,2011-01-15,2011-07-01,1,2012-03-01\n"
    table = read_table(text, {"date": "when"}, columns={"first_seen": "bought"}, **DATA)
    assert table.rows.select("outcome", "entry", "duration").rows() == [(0, 1, 15), (None, 6, 15)]


def test_a_book_of_survivors_is_noticed_and_observed_from_mends_it():
    whole = loans(range(2000, 2005), each=300).with_columns(when=pl.col("issued").str.head(5) + "12-20")
    survivors = whole.filter((pl.col("bad") == 0) | (pl.col("when") >= "2003"))
    assert not said(read_table(whole, {"date": "when"}, **DATA), "survivors")
    assert "observed_from" in said(read_table(survivors, {"date": "when"}, **DATA), "survivors")
    table = read_table(survivors, {"date": "when"}, observed_from="2003-02", **DATA)
    assert table.rows.drop_nulls("outcome")["month"].min() == 2003 * 12


@pytest.mark.parametrize(
    ("lost", "named"),
    [("^2001", "2001,"), ("^2002-0[456]", "2002Q2,"), ("^2001-07", "2001-07,"), ("^$", None)],
)
def test_a_period_missing_from_the_middle_is_a_warning(lost, named):
    book = loans(each=400).filter(~pl.col("issued").str.contains(lost))
    text = said(read_table(book, **DATA), "periods missing")
    assert f"no rows for {named} though" in text if named else not text


@pytest.mark.parametrize("kept", ["-12-", "-(06|12)-", "-(03|06|09|12)-"])
def test_the_months_between_snapshots_are_not_missing(kept):
    book = loans(each=400).filter(pl.col("issued").str.contains(kept))
    assert not said(read_table(book, **DATA), "periods missing")
