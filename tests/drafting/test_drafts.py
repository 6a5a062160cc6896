"""What `init` makes of a lender's table."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import loans

import vintagelab
from vintagelab import StudyError
from vintagelab.study.loading import parse_study, read_document

BOOK = loans(range(2000, 2005), each=200).drop("risk")
ROW = pl.int_range(pl.len())


def draft(book, **reading):
    book.write_csv("loans.csv")
    document = read_document(vintagelab.init("loans.csv", quiet=True, **reading))
    parse_study(document, "draft")
    return document


def test_ids_and_keys_are_left_out_and_amounts_and_counts_are_kept():
    rng = np.random.default_rng(0)
    book = BOOK.with_columns(
        member_id=pl.Series(rng.integers(1, 300, len(BOOK))),
        AppNr=(ROW * 37).shuffle(1),
        serial=(7_000_000 + ROW * 3).shuffle(2),
        income=(20_000 + ROW * 91).shuffle(3),
        number_of_accounts=pl.Series(rng.integers(0, 40, len(BOOK))),
    )
    assert draft(book)["data"]["features"] == ["a", "b", "grade", "income", "number_of_accounts"]
    assert '# "serial",  # an id' in Path("study.toml").read_text()


def test_a_draft_tries_the_blend_and_keeps_logistic_regression_as_its_benchmark():
    models = list(draft(BOOK)["models"])
    assert models[0] == "logistic"
    assert "blend" in models


def test_an_empty_id_column_is_not_the_id():
    assert "id" not in draft(BOOK.with_columns(id=None))["data"]


def test_amounts_that_build_up_after_origination_are_left_out():
    amount = (1_000 + ROW % 30 * 500).shuffle(1)
    is_repaid = (pl.col("bad") == 0) & (ROW % 3 == 0)
    book = BOOK.with_columns(
        loan_amount=amount,
        InterestPaid=ROW % 50 * 1.5,
        prior_principal_paid=ROW % 40 * 1.5,
        field_7=pl.when(is_repaid).then(amount).otherwise(amount * 0.77),
    )
    assert draft(book)["data"]["features"] == ["a", "b", "grade", "loan_amount", "prior_principal_paid"]


@pytest.mark.parametrize("name", ["pd", "accounts_ever_90_pd"])
def test_a_count_is_never_taken_for_a_pd(name):
    document = draft(BOOK.with_columns((ROW % 4).alias(name)))
    assert name in document["data"]["features"]
    assert "existing" not in document["models"]


def test_an_earlier_default_is_not_the_outcome():
    book = BOOK.rename({"bad": "target"}).with_columns(previous_default=ROW % 2)
    assert draft(book)["outcome"]["column"] == "target"


@pytest.mark.parametrize("date_format", ["%y%m%d", "%y-%b"])
def test_the_date_format_finds_the_date(date_format):
    book = BOOK.with_columns(pl.col("issued").str.to_date().dt.strftime(date_format))
    document = draft(book, date_format=date_format)
    assert document["data"]["date"] == "issued"
    assert document["walk_forward"]["train"][0] == 2000


def test_a_missing_header_is_noticed():
    BOOK.write_csv("loans.csv", include_header=False)
    with pytest.raises(StudyError, match="no header"):
        vintagelab.init("loans.csv")


def test_snapshots_are_recognised_though_they_have_arrears():
    book = BOOK.with_columns(
        obligor_id=ROW % 200,
        as_of=pl.col("issued").str.head(5) + "12-31",
        issued=pl.lit("1999-05-15"),
        dpd=ROW % 3 * 10,
        paid_to_date=ROW % 70 * 1.5,
    ).drop("id")
    data = draft(book)["data"]
    assert [data[key] for key in ("format", "id", "date", "rows")] == [
        "table",
        "obligor_id",
        "as_of",
        "snapshots",
    ]
    assert {"dpd", "paid_to_date"} <= set(data["features"])


def monthly(flag_months):
    """Each loan's first twelve months. One in three defaults, and is flagged in its last `flag_months`."""
    loan = ROW // 12
    age = ROW % 12
    return pl.DataFrame({"x": np.random.default_rng(0).normal(size=1200)}).with_columns(
        id=loan,
        month=pl.date(2010, age + 1, 1),
        time=age + 1,
        default=((loan % 3 == 0) & (age >= 12 - flag_months)).cast(int),
        payoff=((loan % 3 == 1) & (age == 11)).cast(int),
    )


@pytest.mark.parametrize(("dropped", "month"), [("time", "month"), ("month", "time")])
def test_flags_on_each_loans_last_row_are_a_panels_exits(dropped, month):
    data = draft(monthly(flag_months=1).drop(dropped))["data"]
    assert data["columns"] == {"id": "id", "month": month, "default": "default", "prepayment": "payoff"}
    assert data["features"] == ["x"]
    assert ("origin" in data) == (month == "time")


def test_a_flag_that_looks_ahead_makes_monthly_rows_snapshots():
    assert draft(monthly(flag_months=6).drop("time", "payoff"))["data"]["rows"] == "snapshots"


def test_loans_made_at_month_ends_are_not_snapshots():
    assert draft(BOOK.with_columns(pl.col("issued").str.to_date().dt.month_end()))["data"]["rows"] == "loans"


def test_any_name_survives_the_trip_through_toml():
    kept = 'a "b" \\ \N{EURO SIGN}\n#'
    book = BOOK.rename({"a": kept}).with_columns(pl.lit(1).alias("c\n]"))
    assert draft(book)["data"]["features"] == [kept, "b", "grade"]
