"""Nothing after the as-of month reaches a frozen forecast."""

import polars as pl
import pytest
from helpers import run
from known_books import AS_OF, Book, dates, runoff
from polars.testing import assert_frame_equal

BOOK = Book(700, transfers=True, economy=0.2, until=AS_OF + 8)
AFTER = dates([AS_OF])[0]
LAG = 2


def frozen(form, loans, series):
    series.write_csv("series.csv")
    as_of = dates([AS_OF - 6])[0]
    macro = {"jobless": {"path": "series.csv"}}
    features = ["kind", *["rate_gap", "current_balance", "mood"] * (form == "panel")]
    study = BOOK.study(
        form, features, macro=macro, outcome={"reporting_lag_months": LAG}, **runoff(as_of=as_of, months=4)
    )
    study["data"].pop("id", None)
    return run(study, loans).tables["runoff"].filter(scenario="frozen")


def is_later(column, lag=0):
    return pl.col(column) > dates([AS_OF - 6 - lag])[0]


def rewritten_series():
    return BOOK.series().with_columns(
        value=pl.when(is_later("date", 1)).then(20 - pl.col("value")).otherwise("value")
    )


def with_kinds(loans):
    return loans.with_columns(
        kind=pl.when(pl.col("risk") > 0).then(pl.lit("a")).otherwise(pl.lit("b")), mood=1.0
    )


def where(condition, **values):
    return [pl.when(condition).then(value).otherwise(name).alias(name) for name, value in values.items()]


def assert_same_forecast(first, second):
    assert_frame_equal(first.drop("actual"), second.drop("actual"), check_exact=True)
    assert first["actual"].to_list() != pytest.approx(second["actual"].to_list())


def test_a_tables_later_exits_loans_and_series_change_nothing():
    loans = with_kinds(BOOK.table())
    is_unknown = is_later("ended").fill_null(True) | (is_later("ended", LAG) & (pl.col("status") == "bad"))
    rewritten = loans.with_columns(
        where(is_unknown & (pl.col("risk") < 0.3), status=pl.lit("paid"), ended=pl.lit(AFTER))
    )
    rewritten = rewritten.with_columns(where(is_later("made"), kind=pl.lit("new"), risk=9, rate=30))
    assert_same_forecast(
        frozen("table", loans, BOOK.series()), frozen("table", rewritten.reverse(), rewritten_series())
    )


def test_a_panels_later_months_and_series_change_nothing():
    rows = with_kinds(BOOK.panel())
    later = is_later("month")
    rewritten = rows.with_columns(
        where(later, kind=pl.lit("new"), rate=30, owed=5, mood=7, months_to_fix_end=3)
    )
    rewritten = rewritten.with_columns(where(later & (pl.col("risk") > 1), arrears=7))
    rewritten = rewritten.filter(~later | (pl.col("risk") > -2.5))
    assert_same_forecast(frozen("panel", rows, BOOK.series()), frozen("panel", rewritten, rewritten_series()))
