"""A lender's table, saved in the ordinary ways, gives the same rows or a message that names the cause."""

import gzip
from datetime import date
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from helpers import labelled, loans, month, run, table_study
from polars.testing import assert_frame_equal

from vintagelab import StudyError
from vintagelab.sources.tabular.dates import parse_months
from vintagelab.sources.tabular.numbers import parse_numbers

CLEAN = """id,issued,amount,rate,grade,status
1,2011-12-01,60000.5,0.135,A,Charged Off
2,2012-01-20,1200,0.07,B,Fully Paid
3,2012-02-03,950.25,,A,Fully Paid
"""
DATA = {"format": "table", "id": "id", "date": "issued", "features": ["amount", "rate", "grade"]}
OUTCOME = {"column": "status", "positive": ["Charged Off"], "horizon_months": 12}


def read(content, name="loans.csv", outcome=None, **data):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return labelled(DATA | {"path": name} | data, OUTCOME | (outcome or {}))


def test_the_clean_table():
    assert read(CLEAN).select("loan_id", "month", "outcome", "amount", "rate", "grade").rows() == [
        ("1", month(2011, 12), 1, 60000.5, 0.135, "A"),
        ("2", month(2012, 1), 0, 1200, 0.07, "B"),
        ("3", month(2012, 2), 0, 950.25, None, "A"),
    ]


RESAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "a BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title rows": "Loan book, Q1\nExported today,,,,,\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n2,", "\n\n,,,,,\n2,") + "\n\n",
    "a row of totals": CLEAN + "Total,,62150.75,,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "case and spaces": CLEAN.replace("id,issued,amount", " ID , Issued,AMOUNT").replace(
        "Charged Off", " charged  OFF"
    ),
    "money and percentages": CLEAN.replace("60000.5", '"$60,000.50"')
    .replace("0.135", "13.5%")
    .replace("0.07", "7 %"),
    "other dates": CLEAN.replace("2011-12-01", "Dec-2011")
    .replace("2012-01-20", "201201")
    .replace("2012-02-03", "3 February 2012"),
    "a spreadsheet error": CLEAN.replace(",,A", ",#VALUE!,A"),
}


@pytest.mark.parametrize("how", RESAVED)
def test_a_resaved_table_reads_the_same(how):
    assert_frame_equal(read(RESAVED[how], "other.csv"), read(CLEAN))


def test_other_containers_read_the_same():
    clean, frame = read(CLEAN), pl.read_csv(CLEAN.encode(), try_parse_dates=True)
    frame.write_parquet("loans.parquet")
    frame.write_excel("loans.xlsx", position="B3")
    assert_frame_equal(read(gzip.compress(CLEAN.encode()), "loans.csv.gz"), clean)
    assert_frame_equal(read(CLEAN.encode("utf-16"), "wide.csv", encoding="utf-16"), clean)
    for source in ("loans.parquet", "loans.xlsx", frame, frame.lazy(), frame.to_pandas()):
        assert_frame_equal(labelled(DATA, OUTCOME, source), clean)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN[:-20], r"loans.csv, line 4: 3 fields where the header has 6"),
        (CLEAN.replace("amount", "amuont"), "no column 'amount'. Did you mean 'amuont'"),
        (
            CLEAN.replace("Charged Off", "Charged-off"),
            "never holds 'charged off'. Did you mean 'charged-off'",
        ),
        (CLEAN.replace("2012-01-20", "soon"), "'soon' is not a date"),
        (
            CLEAN.replace("2012-01-20", "03/04/05"),
            "'03/04/05' can be read in more than one way. Set data.date_format",
        ),
        (CLEAN.replace("1200", '"1200,5"'), "different decimal marks"),
        (CLEAN.replace("0.135", "13.5%"), "some cells have a % sign"),
        (CLEAN.replace("B", "\xe9").encode("cp1252"), "data.encoding"),
        (
            CLEAN.replace("grade,status", "grade,status,grade")
            .replace("Off\n", "Off,x\n")
            .replace("Paid\n", "Paid,y\n"),
            "2 columns called",
        ),
        (CLEAN.replace("Fully Paid", ""), "every filled cell is an event"),
        ("", "no table found"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(content, message):
    with pytest.raises(StudyError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("cells", "date_format", "expected"),
    [
        (["2003Q2", "Q3 2003"], None, [(2003, 4), (2003, 7)]),
        (["03/04/2005", "25/04/2005"], None, [(2005, 4), (2005, 4)]),
        (["03/04/2005", "03/25/2005"], None, [(2005, 3), (2005, 3)]),
        (["03/04/05"], "%d/%m/%y", [(2005, 4)]),
        (
            ["20031231", "2003-12-31T10:00:00", "31-Dec-03", "December 31, 2003", "37986", "12/2003"],
            None,
            [(2003, 12)] * 6,
        ),
        (["Jan-66"], None, [(1966, 1)]),
    ],
)
def test_dates(cells, date_format, expected):
    assert parse_months(pl.Series(cells), "", date_format).to_list() == [month(*each) for each in expected]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1,234.5", "1,000"], [1234.5, 1000]),
        (["(200)", "\N{MINUS SIGN}3", "4-", "€ 1 000", "1e3"], [-200, -3, -4, 1000, 1000]),
        (["0,125"], [0.125]),
        (["$ -", "$1.50"], [0, 1.5]),
    ],
)
def test_numbers(cells, expected):
    assert parse_numbers(pl.Series(cells), "", None, None).to_list() == expected


def test_a_number_that_nothing_settles_is_refused():
    with pytest.raises(StudyError, match=r"data\.decimal"):
        parse_numbers(pl.Series(["1.234", "12"]), "", None, None)


def test_a_few_bad_cells_are_counted_and_leave_a_number_column_numeric():
    cells = (
        pl.when(pl.int_range(pl.len()) < 3)
        .then(pl.lit("#VALUE!"))
        .when(pl.int_range(pl.len()) == 3)
        .then(pl.lit("x"))
    )
    results = run(table_study(), loans().with_columns(a=cells.otherwise(pl.col("a").cast(pl.String))))
    assert results.features.filter(feature="a")["kind"].item() == "number"
    assert "4 of the cells in 'a'" in " ".join(results.notes["text"])


def test_the_window_and_the_reporting_lag():
    table = pl.DataFrame(
        [
            ("month 12", "2010-01-31", 1, "2010-12-01"),
            ("month 13", "2010-01-01", 1, "2011-01-01"),
            ("no date", "2010-01-01", 1, None),
            ("too young", "2010-03-01", 1, "2010-04-01"),
        ],
        ["id", "issued", "bad", "when"],
        orient="row",
    ).with_columns(a=1)
    data = {
        "format": "table",
        "id": "id",
        "date": "issued",
        "features": ["a"],
        "observed_until": date(2011, 6, 30),
    }
    rule = {"column": "bad", "date": "when", "horizon_months": 12, "reporting_lag_months": 5}
    assert labelled(data, rule | {"undated": "at_start"}, table)["outcome"].to_list() == [1, 0, 1, None]
    assert labelled(data, rule | {"undated": "exclude"}, table)["outcome"].to_list() == [1, 0, None, None]
    with pytest.raises(StudyError, match=r"outcome\.undated"):
        labelled(data, rule, table)


def test_columns_may_share_names_with_ours():
    names = {"a": "outcome", "b": "period", "grade": "x"}
    renamed = run(table_study(data={"features": list(names.values())}, drift={}), loans().rename(names))
    assert_frame_equal(renamed.auc, run(table_study(), loans()).auc)


def test_an_id_listed_as_a_feature_is_harmless_or_refused():
    assert run(table_study(data={"features": ["a", "id"]}), loans()).coefficients[
        "term"
    ].unique().to_list() == ["a"]
    with pytest.raises(StudyError, match="id or free text"):
        run(table_study(data={"features": ["a", "id"]}), loans(each=3000))


def test_event_dates_need_loans_dated_more_finely_than_the_year():
    table = loans().with_columns(when="issued", issued=pl.col("issued").str.head(4))
    with pytest.raises(StudyError, match="gives only the year"):
        run(table_study(outcome={"date": "when"}), table)


def test_text_numbers_in_a_workbook_with_decimal_commas_are_not_guessed():
    pl.read_csv(CLEAN.encode()).with_columns(
        amount=pl.Series(["33.200", "1.200", "950"]), grade=pl.Series(["1,5", "2,25", "3"])
    ).write_excel("loans.xlsx")
    with pytest.raises(StudyError, match=r"data\.decimal"):
        labelled(DATA, OUTCOME, "loans.xlsx")
    assert labelled(DATA | {"decimal": ","}, OUTCOME, "loans.xlsx").select("amount", "rate", "grade").row(
        0
    ) == (33200, 0.135, 1.5)


def test_pandas_types_keep_their_meaning():
    frame = pl.read_csv(CLEAN.encode(), try_parse_dates=True).to_pandas()
    frame = frame.assign(
        issued=frame["issued"].dt.to_period("M"),
        grade=pd.Categorical([10, 20, 10]),
        rate=pd.to_timedelta([1, 2, 3], "D"),
    )
    assert labelled(DATA, OUTCOME, frame).select("month", "grade", "rate").row(0) == (
        month(2011, 12),
        "10",
        1,
    )


def test_the_users_own_codes_for_missing():
    assert read(CLEAN.replace("1200", "No hit").replace("950.25", "9999"), missing=["no hit", 9999])[
        "amount"
    ].to_list() == [60000.5, None, None]
