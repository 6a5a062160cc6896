"""Whole run-offs of books whose hazards are known."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import run
from known_books import AS_OF, Book, dates, final, runoff


def test_the_expectation_is_within_five_per_cent_of_the_truth():
    book = Book(40_000, transfers=True)
    results = run(book.study(**runoff(sample=30_000)), book.table())
    assert final(results) == pytest.approx(book.truth(), rel=0.05)
    last, how = book.endings
    assert final(results, "actual")["defaults"] == ((how == 0) & (last > AS_OF)).sum()
    assert final(results, "actual")["balance"] == pytest.approx(book.owed(book.until) @ (how == 4))
    others = final(results, table="runoff_others")
    gone = (
        sum(final(results)[name] for name in ("defaults", "prepayments", "transfers")) + others["maturities"]
    )
    assert final(results)["loans"] + gone == pytest.approx((last > AS_OF).sum())


def test_flat_holds_the_last_twelve_months_rates():
    book = Book(1000)
    last, how = book.endings
    made, term = book.loans["made"], book.loans["term"]
    months = sum(
        ((made < month) & (month <= last) & (month < made + term)).sum()
        for month in range(AS_OF - 11, AS_OF + 1)
    )
    rate = ((how == 0) & (last > AS_OF - 12) & (last <= AS_OF)).sum() / months
    results = run(book.study(**runoff(months=1)), book.table())
    assert final(results, model="flat")["defaults"] == pytest.approx(
        rate * ((last > AS_OF) & (made + term > AS_OF + 1)).sum()
    )


def test_the_economys_part_of_a_miss_is_found_and_a_scenario_moves_defaults():
    book = Book(8000, economy=0.3, until=AS_OF + 12)
    book.series().write_csv("jobless.csv")
    Path("slump.csv").write_text("month,jobless\n" + "".join(f"{month},12\n" for month in range(1, 13)))
    study = book.study(
        macro={"jobless": {"path": "jobless.csv"}}, **runoff(months=12, scenarios=["slump.csv"])
    )
    results = run(study, book.table())
    frozen, hindsight = (book.truth(12, is_frozen)["defaults"] for is_frozen in (True, False))
    miss = results.tables["runoff_misses"].row(
        by_predicate=(pl.col("model") == "logistic") & (pl.col("measure") == "defaults"), named=True
    )
    assert miss["economy_part"] == pytest.approx(frozen - hindsight, rel=0.25)
    assert miss["economy_part"] + miss["model_part"] == pytest.approx(miss["miss"])
    assert final(results, scenario="slump")["defaults"] > 2 * frozen
    (warned,) = results.notes.filter(level="warning")["text"]
    assert "'slump'" in warned and "leaves the range" in warned


def test_weights_count_and_the_datas_last_month_is_a_true_forecast():
    book = Book(6000, until=AS_OF)
    table = book.table().with_columns(weight=pl.when(pl.col("status") == "bad").then(1).otherwise(3))
    kept = table.filter((pl.col("weight") == 1) | (pl.int_range(pl.len()) % 3 == 0))
    study = book.study(**runoff(months=12))
    study["data"]["weight"] = "weight"
    results = run(study, kept, out="out")
    assert final(results) == pytest.approx(Book(6000, until=AS_OF + 12).truth(12), rel=0.2)
    assert results.tables["runoff"]["actual"].count() == 0
    assert (
        "logistic" in Path("out/report.html").read_text().lower() and Path("out/figures/runoff.png").exists()
    )


def test_late_entry_into_a_panel_biases_nothing():
    book = Book(5000, until=AS_OF + 12)
    results = run(book.study("panel", **runoff(months=12)), book.panel().filter(pl.col("month") >= "2012-01"))
    assert final(results) == pytest.approx(book.truth(12), rel=0.15)
    assert final(results, "actual")["balance"] == pytest.approx(
        book.owed(book.until) @ (book.endings[1] == 4)
    )


def test_loans_in_arrears_default_when_their_arrears_ripen():
    book = Book(2500, until=AS_OF + 8)
    last, how = book.endings
    months_to_default = pl.Series(np.where(how == 0, last, 10**6)).gather(book.panel()["id"].cast(int))
    month = book.panel()["month"].str.to_date("%Y-%m")
    late = (3 - months_to_default + month.dt.year() * 12 + month.dt.month() - 1).clip(0)
    study = book.study("panel", outcome={"days_past_due": 90}, **runoff(months=2))
    results = run(study, book.panel().with_columns(arrears=late).filter(pl.col("month") != pl.col("made")))
    assert final(results)["defaults"] == pytest.approx(final(results, "actual")["defaults"], abs=3)
    assert final(results, "high")["defaults"] - final(results, "low")["defaults"] <= 8


def test_a_panel_that_goes_on_after_transfers_keeps_those_loans_in_the_book():
    book = Book(2500, until=AS_OF + 12)
    rows = book.panel().with_columns(age=pl.int_range(pl.len()).over("id"))
    # At the end of each ten months' fixed rate, half of the loans take another.
    renewals = pl.Series(np.random.default_rng(0).geometric(0.5, book.size) - 1).gather(rows["id"].cast(int))
    age = pl.col("age")
    moves = (age % 10 == 0) & age.is_between(1, 10 * renewals) & pl.col("status").is_null()
    rows = rows.with_columns(
        status=pl.when(moves).then(pl.lit("moved")).otherwise("status"),
        months_to_fix_end=10 * pl.min_horizontal((age - 1).clip(0) // 10, renewals) + 10 - age,
    )
    study = book.study("panel", ["months_to_fix_end"], **runoff(months=12))
    study["data"]["exits"]["transfer"] = "moved"
    results = run(study, rows)
    assert results.tables["runoff_books"]["loans"].item() == (book.endings[0] > AS_OF).sum()
    actual = final(results, "actual")
    assert actual["transfers"] == len(rows.filter(pl.col("month") > dates([AS_OF])[0], status="moved"))
    assert final(results) == pytest.approx(actual, rel=0.2)
    assert final(results)["transfers"] == pytest.approx(actual["transfers"], rel=0.1)
