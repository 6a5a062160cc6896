"""Typed files keep their types, and cells that are odd but clear are read."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import loans, month
from polars.testing import assert_frame_equal
from table_helpers import read_table, said

from vintagelab import StudyError

DATA = {"id": "id", "date": "issued", "features": ["a", "grade"]}


def feature(cells, dated="2015-06-15", **data):
    frame = pl.DataFrame({"a": cells}).with_columns(issued=pl.lit(dated), bad=0)
    frame = frame.with_row_index("id")
    return read_table(frame, id="id", date="issued", features=["a"], **data).rows["x"].struct["a"].to_list()


def test_stata_reads_as_parquet_does():
    book = loans(each=20).with_columns(pl.col("issued").str.to_datetime())
    book.to_pandas().to_stata("loans.dta", convert_dates={"issued": "td"}, write_index=False)
    assert_frame_equal(read_table("loans.dta", **DATA).rows, read_table(book, **DATA).rows)


@pytest.mark.parametrize("name", ["loans.parquet", "loans.dta", "loans.sas7bdat"])
def test_a_damaged_typed_file_is_named(name):
    loans(each=200).write_parquet(name)
    content = Path(name).read_bytes()
    Path(name).write_bytes(content[:100] + bytes(3_000) + content[3_100:])
    with pytest.raises(StudyError, match=f"{name}: not a whole"):
        read_table(name, **DATA)


def test_stored_numbers_are_not_read_again_as_text():
    assert feature([1.234, 5.678], decimal=",") == [1.234, 5.678]
    assert feature(pl.Series([0.1, None], dtype=pl.Float32)) == [float(np.float32(0.1)), None]
    assert feature([1, -999], missing=[-999]) == [1, None]
    assert feature([date(2015, 5, 1), date(9999, 12, 31)], missing=["9999-12-31"]) == [1, None]


def test_files_may_store_one_column_in_different_types():
    book = loans(each=20)
    Path("data").mkdir()
    book[:30].with_columns(pl.col("issued").str.to_date()).write_parquet("data/a.parquet")
    book[30:].write_csv("data/b.csv")
    assert_frame_equal(read_table("data", **DATA).rows, read_table(book, **DATA).rows)


def test_full_width_digits_are_digits():
    def wide(text):
        return "".join(chr(ord(character) + 0xFEE0) for character in text)

    assert feature([wide("1,200.5"), "3"], dated=wide("2015/06/15")) == [1200.5, 3]


def test_a_bound_is_read_as_its_number_and_the_report_says_so():
    table = read_table("pd,bad\n<0.03%,0\n< 0.03%,0\n2.5%,1\n", scores=["pd"])
    assert table.rows["x"].struct["pd"].to_list() == [0.0003, 0.0003, 0.025]
    assert "2 of the cells in 'pd' give a bound" in said(table, "bounds")


def test_bands_stay_categories():
    assert feature(["<1", "2", "10+"]) == ["<1", "2", "10+"]


def test_a_two_digit_year_in_a_feature_is_never_after_its_loan():
    assert feature(["15-Jun-55", "15-Jun-70", "15-Jun-14"]) == [60 * 12, 45 * 12, 12]
    assert feature(["15-Jun-45", "15-Jun-55"]) == [70 * 12, 60 * 12]


def test_a_first_payment_date_is_not_moved_back_a_century():
    assert feature(["15-Jul-15", "15-Aug-15"]) == [-1, -2]


def test_a_format_holds_where_a_spreadsheet_dropped_the_leading_zero():
    table = read_table("issued,bad\n50131,0\n991215,1\n", date="issued", date_format="%y%m%d")
    assert table.rows["month"].to_list() == [month(1999, 12), month(2005, 1)]


def counted(day_zero):
    days = [date(2014, 1, 6), date(2019, 11, 20)]
    issued = [(day - day_zero).days for day in days]
    event = (days[0] + timedelta(40) - day_zero).days
    return pl.DataFrame({"issued": issued, "bad": [1, 0], "when": [event, None]})


@pytest.mark.parametrize(
    ("day_zero", "settled_by"),
    [
        (date(1899, 12, 30), {}),
        (date(1960, 1, 1), {"observed_until": "2019-12"}),
        (date(1970, 1, 1), {"observed_until": "2019-12"}),
        (date(1960, 1, 1), {"date_format": "SAS"}),
        (date(1970, 1, 1), {"date_format": "r"}),
    ],
)
def test_a_count_of_days_is_read_where_something_settles_its_start(day_zero, settled_by):
    rows = read_table(counted(day_zero), {"date": "when"}, date="issued", **settled_by).rows
    assert rows["month"].to_list() == [month(2014, 1), month(2019, 11)]
    assert rows["duration"][0] == 2


@pytest.mark.parametrize("until", [None, "2025-06"])
def test_a_count_of_days_that_nothing_settles_names_the_key(until):
    with pytest.raises(StudyError, match=r'data\.date_format to one of .*"sas" \(2014-01-06\)'):
        read_table(counted(date(1960, 1, 1)), date="issued", observed_until=until)
