"""Moves between grades, and between states of arrears."""

from collections import Counter
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from audit.worlds_migration import GRADES, chain, snapshots, steady_mix, study
from helpers import run
from polars.testing import assert_frame_equal
from scipy.stats import norm

import vintagelab
from vintagelab import StudyError
from vintagelab.sources.simulator.snapshots import draw_snapshots

BOOK = snapshots(np.random.default_rng(0), [chain()] * 4, 1500, steady_mix(chain()))


def cells(results):
    return {tuple(row[:3]): row[3] for row in results.migration["period", "from", "to", "loans"].rows()}


def plain_counts(book):
    rated = {(id, day.year): rating for id, day, rating in book["id", "date", "rating"].rows()}
    return Counter(
        (f"{day.year}Q4", rating, "default" if is_bad else rated.get((id, day.year + 1), "exit"))
        for id, day, rating, is_bad in book["id", "date", "rating", "bad"].rows()
        if day < book["date"].max()
    )


def test_the_matrix_equals_plain_counts():
    results = run(study(), BOOK, out="out")
    assert cells(results) == plain_counts(BOOK)
    assert results.migration.group_by("period", "from").agg(pl.sum("share"))[
        "share"
    ].to_numpy() == pytest.approx(1)
    assert Path("out/figures/migration.png").exists()


def test_the_ecbs_measures_follow_its_formulas_to_the_letter():
    results = run(study(), BOOK)
    counted = plain_counts(BOOK)
    k = len(GRADES)
    n = [len(BOOK.filter(rating=grade, date=date(2016, 12, 31))) for grade in GRADES]
    p = [[counted["2016Q4", start, end] / n[i] for end in GRADES] for i, start in enumerate(GRADES)]
    period = results.migration_periods.row(1, named=True)
    for name, side in (("upper_bandwidth", 1), ("lower_bandwidth", -1)):
        pairs = [(i, j) for i in range(k) for j in range(k) if np.sign(j - i) == side]
        moved = sum(abs(i - j) * n[i] * p[i][j] for i, j in pairs)
        assert period[name] == pytest.approx(
            moved / sum(max(k - 1 - i, i) * n[i] * p[i][j] for i, j in pairs)
        )
    for start, end, z, p_value in results.migration_tests.filter(period="2016Q4").drop("period").rows():
        i = GRADES.index(start)
        j = GRADES.index(end)
        far = p[i][j]
        near = p[i][j + 1 if j < i else j - 1]
        variance = (far * (1 - far) + near * (1 - near) + 2 * far * near) / n[i]
        expected = (near - far) / variance**0.5 if variance else None
        assert (z, p_value) == pytest.approx((expected, norm.cdf(expected)) if variance else (None, None))
    initial, current = results.migration_concentration.rows(named=True)[:2]
    variation = np.sqrt(k * sum((count / sum(n) - 1 / k) ** 2 for count in n))
    assert current["herfindahl"] == pytest.approx(1 + np.log((variation**2 + 1) / k) / np.log(k))
    statistic = (
        np.sqrt(k - 1) * (variation - initial["variation"]) / np.sqrt(variation**2 * (0.5 + variation**2))
    )
    assert current["p_value"] == pytest.approx(norm.sf(statistic))


def test_concentration_is_also_by_exposure_and_against_a_stated_index():
    book = BOOK.with_columns(lent=pl.col("rating").is_in(["A", "B"]) / pl.len().over("date", "rating"))
    results = run(study({"columns": {"balance": "lent"}}, initial_herfindahl=0.3), book)
    latest = results.migration_concentration.row(-1, named=True)
    assert latest["herfindahl_exposure"] == pytest.approx(np.log(3) / np.log(6))
    assert latest["herfindahl_initial"] == pytest.approx(0.3)


def test_whole_weights_give_the_estimates_of_repeated_obligors():
    weighted = run(study({"weight": "weight"}), BOOK.with_columns(weight=pl.col("id") % 2 + 1))
    copies = BOOK.filter(pl.col("id") % 2 == 1).with_columns(-pl.col("id"))
    repeated = run(study(), pl.concat([BOOK, copies]))
    for name in ("migration", "migration_periods", "migration_concentration"):
        assert_frame_equal(weighted.tables[name], repeated.tables[name])


@pytest.mark.parametrize(
    "names",
    [
        GRADES,
        ["Aaa", "Aa1", "A2", "Baa1", "Ba3", "B1"],
        ["2", "3+", "3", "3-", "9", "10"],
        ["60", "50", "40", "30", "20", "5"],
        ["prime", "good", "fair", "watch", "doubtful", "poor"],
    ],
    ids=" ".join,
)
def test_grades_are_put_in_order_of_risk(names):
    risks = dict(zip(GRADES, np.linspace(0.01, 0.06, 6), strict=True))
    book = BOOK.with_columns(
        pl.col("rating").replace(dict(zip(GRADES, names, strict=True))),
        pd=pl.col("rating").replace_strict(risks),
    )
    settings = study(order=[]) | {"models": {"pd": {"kind": "column", "column": "pd"}}}
    assert run(settings, book).migration_grades["grade"][:6].to_list() == names


def quarterly(*ratings, defaults=()):
    """Two obligors for each text of four quarters' grades. A space is no row, and `?` an empty cell."""
    defaulted = dict(defaults)
    ends = ["2020-03-31", "2020-06-30", "2020-09-30", "2020-12-31"]
    rows = [
        (f"{text}{twin}", end, grade.strip("?") or None, text in defaulted, defaulted.get(text))
        for text in ratings
        for twin in "12"
        for end, grade in zip(ends, text, strict=True)
        if grade != " "
    ]
    return pl.DataFrame(rows, ["id", "date", "rating", "bad", "when"], orient="row")


def on_quarters(book, has_dates=True, data=None, **keys):
    settings = study(data, **{"order": ["A", "B"]} | keys)
    settings["outcome"] |= {"date": "when"} if has_dates else {}
    return run(settings, book)


@pytest.mark.parametrize("has_dates", [True, False])
def test_a_default_is_counted_once_in_the_quarter_that_it_happened(has_dates):
    book = quarterly("AAAA", "ABB ", defaults={"ABB ": "2020-11-05"})
    moved = {cell: loans for cell, loans in cells(on_quarters(book, has_dates)).items() if cell[1] != cell[2]}
    assert moved == {("2020Q1", "A", "B"): 2, ("2020Q3", "B", "default"): 2}


def test_a_default_grade_an_empty_grade_and_an_exit_each_have_a_column():
    found = cells(on_quarters(quarterly("ADDD", "B???", "B   "), has_dates=False, default="d"))
    assert {cell[1:] for cell in found} == {
        ("A", "default"),
        ("B", "unrated"),
        ("B", "exit"),
        ("unrated",) * 2,
    }


def test_a_quarter_whose_defaults_are_not_all_reported_has_no_matrix():
    settings = study({"observed_until": "2020-12"}, order=["A", "B"])
    settings["outcome"] |= {"date": "when", "horizon_months": 3, "reporting_lag_months": 2}
    results = run(settings, quarterly("AAAA", "BBB ", "B   ", defaults={"B   ": "2020-05-01"}))
    assert results.migration["period"].max() == "2020Q2"


def test_months_sets_the_span_and_skips_the_snapshots_between():
    assert cells(on_quarters(quarterly("ABBA", "B  A"), has_dates=False, months=9)) == {
        ("2020Q1", "A", "A"): 2,
        ("2020Q1", "B", "A"): 2,
    }


def test_snapshots_that_are_sampled_afresh_are_warned_of():
    assert "come back later" in " ".join(run(study(), BOOK.sample(fraction=0.5, seed=0)).warnings)


def test_no_grade_of_one_loan_is_published():
    book = BOOK.with_columns(rating=pl.when(id=7).then(pl.lit("Jane's")).otherwise("rating"))
    results = run(study(order=[]), book)
    assert not any("Jane" in table.write_csv() for table in results.tables.values())
    assert results.migration["loans"].sum() == 3 * 1500
    with pytest.raises(StudyError, match="a rating may have 50"):
        run(study(order=[]), BOOK.with_columns(rating=pl.col("id") * 2))


def test_init_switches_it_on_for_rated_snapshots_with_a_pd():
    draw_snapshots(300, seed=0).write_csv("book.csv")
    assert "\n[migration]" in vintagelab.init("book.csv", quiet=True).read_text(encoding="utf-8")


def test_a_table_of_loans_is_refused():
    loans = BOOK.unique("id").with_columns(pl.col("date").dt.month_start())
    with pytest.raises(StudyError, match="needs snapshots"):
        run(study(), loans)


def random_panel():
    rng = np.random.default_rng(0)
    rows = []
    for loan in range(150):
        status = 0
        for month in range(rng.integers(6), 24):
            has_left = rng.random() < 0.02
            day = date(2020 + month // 12, month % 12 + 1, 1)
            rows.append(
                (loan, month, day, status, "01" if has_left else None, "AB"[status > 0], loan % 3 + 1)
            )
            status = status + 1 if rng.random() < (0.6 if status else 0.1) else 0
            if has_left:
                break
    return pl.DataFrame(
        rows, ["loan_id", "index", "month", "status", "exit", "rating", "weight"], orient="row"
    )


@pytest.mark.parametrize(("step", "column"), [(1, "status"), (3, "status"), (12, "status"), (3, "rating")])
def test_moves_in_a_panel_equal_plain_counts(step, column):
    panel = random_panel()
    states = {
        (row["loan_id"], row["index"]): "default"
        if row["status"] >= 3
        else "exit"
        if row["exit"]
        else str(row[column])
        for row in panel.rows(named=True)
    }
    counted = Counter()
    for (loan, month), state in states.items():
        if state not in ("default", "exit") and (month + 1) % step == 0 and month + step < 24:
            path = [states.get((loan, month + later), "exit") for later in range(1, step + 1)]
            end = "default" if "default" in path else path[-1]
            counted[f"{2020 + month // 12}Q{month % 12 // 3 + 1}", state, end] += loan % 3 + 1
    settings = {
        "data": {"format": "panel", "weight": "weight", "columns": {"status": "status", "exit": "exit"}},
        "outcome": {"days_past_due": 90, "horizon_months": 6},
        "migration": {"months": step} | ({"grade": column} if column == "rating" else {}),
    }
    assert cells(run(settings, panel)) == counted


@pytest.mark.parametrize(("latest", "answer"), [(0.05, "undecided"), (0.15, "yes")])
def test_a_rise_in_current_loans_that_fall_behind_is_named(latest, answer):
    rng = np.random.default_rng(0)
    status = np.zeros(600, int)
    months = []
    for month in range(22):
        status = (status + 1) * (rng.random(600) < np.where(status, 0.5, latest if month > 18 else 0.05))
        rows = pl.DataFrame({"loan_id": range(600), "status": status})
        months.append(rows.with_columns(month=date(2020 + month // 12, month % 12 + 1, 1)))
    settings = {"data": {"format": "panel", "columns": {"status": "status"}}, "migration": {}}
    results = run(settings, pl.concat(months), out="out")
    assert results.verdicts.filter(subject="current")["other", "answer"].rows() == [("2021Q3", answer)]
    assert "yes" not in results.verdicts.filter(subject="in arrears")["answer"]
    assert Path("out/figures/roll_rates.png").exists()
