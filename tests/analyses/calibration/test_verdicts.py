"""What `[calibration]` claims, on books whose counts are set by hand."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from audit import books
from helpers import run
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

from vintagelab import StudyError

SCALE = {"AAA": (0.002, 30), "AA": (0.01, 60), "A": (0.03, 90), "BBB": (0.06, 80), "B": (0.15, 244)}


def counted(cells):
    """A table from rows of date, grade, PD, loans and events."""
    return pl.concat(
        pl.DataFrame(
            {"date": date, "rating": grade, "pd": pd, "bad": (np.arange(loans) < events).astype(int)}
        )
        for date, grade, pd, loans, events in cells
    )


def rated(years=(2019, 2020)):
    return counted(
        (f"{year}-12-31", grade, pd, 2000, events) for year in years for grade, (pd, events) in SCALE.items()
    )


def answers(results, question):
    return dict(results.verdicts.filter(question=question).select("other", "answer").rows())


def test_wrong_grades_are_named_in_order_of_risk_though_the_level_is_right():
    results = run(books.study(calibration={"grades": "rating"}), rated(), out="out")
    assert set(answers(results, "level_off").values()) == {"no"}
    assert list(answers(results, "grades_wrong")) == list(SCALE)
    assert answers(results, "grades_wrong")["AAA"] == "yes"
    findings = " ".join(results.findings)
    assert "too low a PD for grade AAA (1.5% against 0.20%)" in findings
    assert "BBB (4.0%) is below A (4.5%)" in findings
    assert "grades in 2020" in Path("out/report.html").read_text(encoding="utf-8")


def test_a_level_that_is_doubled_everywhere_makes_no_grade_wrong():
    table = counted(("2020-12-31", grade, pd, 20_000, 40_000 * pd) for grade, (pd, _) in SCALE.items())
    results = run(books.study(calibration={"grades": "rating"}), table)
    assert set(answers(results, "grades_wrong").values()) == {"no"}
    assert answers(results, "level_off") == {"2020": "yes"}
    assert answers(results, "level_wrong") == {None: "undecided"}


@pytest.mark.parametrize("walk_forward", [{}, {"gaps": [1]}])
def test_a_bad_year_is_pooled_by_the_calendar(walk_forward):
    table = counted(
        (f"{year}-{month:02}-28", "A", 0.01, 400, 8 if year == 2020 else 3)
        for year in range(2017, 2022)
        for month in (3, 6, 9, 12)
    )
    results = run(books.study(period="quarter", walk_forward=walk_forward, calibration={}), table)
    assert [span for span, answer in answers(results, "level_off").items() if answer == "yes"] == ["2020"]
    assert "2020Q1 to 2020Q4 (32 against 16 predicted)" in " ".join(results.findings)


def test_the_size_that_matters_decides_between_no_and_undecided():
    table = counted([("2020-12-31", "A", 0.02, 2000, 40)])
    for matters, answer in ((1.25, "undecided"), (1.5, "no")):
        results = run(books.study(calibration={"level_matters": matters}), table)
        assert answers(results, "level_off") == {"2020": answer}
        assert f"a factor of {matters} (40 against 40 predicted)" in " ".join(results.findings)


def test_an_interval_excludes_no_effect_exactly_when_the_verdict_is_yes():
    table = books.in_economy(books.book(1, periods=16, each=1500, months=3), 1, 0.05, factor=2)
    results = run(books.study(period="quarter", calibration={}), table)
    tables = (results.calibration_spans, results.calibration_bias, results.calibration_pooled)
    rows = pl.concat(rows.select("ratio_low", "ratio_high", "p_value", "answer") for rows in tables)
    is_yes = rows["answer"] == "yes"
    assert 0 < is_yes.sum() < len(rows)
    assert (((rows["ratio_low"] > 1) | (rows["ratio_high"] < 1)) == is_yes).all()
    assert ((rows["p_value"] < 0.05) == is_yes).all()


def test_the_initial_auc_is_measured_within_periods():
    table = books.book(0, periods=8, each=1500, months=3, rate=0.05)
    table = table.with_columns(pd=pl.col("pd") * pl.when(pl.col("period") % 2 == 0).then(0.1).otherwise(1))
    table = books.with_risk(table, pl.col("pd"))
    first = table.filter(pl.col("period") < 4).partition_by("period")
    aucs = [roc_auc_score(part["bad"], part["pd"]) for part in first]
    results = run(books.study(period="quarter", calibration={}), table)
    within = np.average(aucs, weights=[part["bad"].sum() for part in first])
    assert results.calibration["auc_initial"][0] == pytest.approx(within)
    assert "yes" not in answers(results, "auc_fell").values()


def test_a_stated_initial_auc_is_tested_in_every_period_on_the_grades():
    table = rated()
    table = table.with_columns(pd=pl.col("pd") + 1e-4 * pl.col("bad"))
    results = run(books.study(calibration={"grades": "rating", "initial_auc": 0.8}), table)
    on_grades = roc_auc_score(table["bad"], table["rating"].replace_strict(list(SCALE), range(len(SCALE))))
    assert results.calibration["auc"].to_list() == pytest.approx([on_grades] * 2)
    assert answers(results, "auc_fell") == {"2019 to 2020": "yes", "2019": "yes", "2020": "yes"}


@pytest.mark.parametrize(
    ("models", "stated", "message"),
    [
        (books.LOGISTIC, 0.8, "the study has none"),
        (books.PD, {"prod": 0.8}, "'prod' is no existing score"),
        (books.PD, 0.45, "If it is a Gini, the AUC is 0.725"),
        (books.PD | {"old": {"kind": "column", "column": "luck"}}, 0.8, "Name one"),
    ],
)
def test_a_doubtful_initial_auc_is_refused(models, stated, message):
    with pytest.raises(StudyError, match=message):
        run(books.study(models, calibration={"initial_auc": stated}), books.book(0, 3, 100))


def test_whole_number_weights_give_the_estimates_of_repeated_rows_and_wider_intervals():
    table = books.book(0, periods=2, each=1000, rate=0.1).with_columns(
        weight=1 + 2 * (pl.col("z") > 0), owed="luck"
    )
    settings = {"exposure": "owed"}
    weighted = run(books.study(data={"weight": "weight"}, calibration=settings), table)
    repeated = run(
        books.study(calibration=settings), table[np.repeat(np.arange(len(table)), table["weight"])]
    )
    estimates = pl.exclude("^(p_|light|ratio_|hosmer|red_|answer).*$")
    for name in ("calibration", "calibration_grades", "calibration_pooled", "calibration_spans"):
        assert_frame_equal(weighted[name].select(estimates), repeated[name].select(estimates), rel_tol=1e-3)
    assert (weighted.calibration_spans["ratio_low"] < repeated.calibration_spans["ratio_low"]).all()


def test_an_obligor_on_four_snapshots_counts_once_within_and_across_years():
    once = books.book(0, periods=4, each=1000, months=3, rate=0.05)
    study = books.study(data={"id": "id"}, calibration={"grades": [0.05]})
    single, again = (run(study, books.seen_again(once, times)) for times in (1, 4))
    assert again.calibration_pooled.select(pl.sum("loans", "obligors", "defaulters")).row(0) == (
        16_000,
        4000,
        once["bad"].sum(),
    )
    whole = again.calibration_spans.filter(kind="whole").row(0, named=True)
    # One span has all of the chance of error, and the widest of three has most of it.
    assert whole["ratio_low"] == pytest.approx(single.calibration_spans["ratio_low"].item(), abs=0.02)


def test_rates_by_exposure_and_rows_without_one():
    table = rated([2020]).with_columns(
        owed=pl.when(pl.col("rating") != "AAA").then(100 + 100 * pl.col("bad"))
    )
    results = run(books.study(calibration={"grades": "rating", "exposure": "owed"}), table)
    row = results.calibration.row(0, named=True)
    assert row["exposure"] == table["owed"].sum()
    assert row["observed_by_exposure"] == pytest.approx(table["owed"].dot(table["bad"]) / row["exposure"])
    assert row["predicted_by_exposure"] == pytest.approx(table["owed"].dot(table["pd"]) / row["exposure"])
    assert "missing or negative in 2,000 test rows" in " ".join(results.notes["text"])


@pytest.mark.parametrize(("strays", "pooled"), [(1, "A + (rare levels)"), (6, "(rare levels)")])
def test_no_grade_of_a_few_loans_is_published(strays, pooled):
    table = pl.concat([rated([2020]), counted(("2020-12-31", f"Z{at}", 0.5, 1, 1) for at in range(strays))])
    results = run(books.study(calibration={"grades": "rating"}), table)
    for grades in (results.calibration_grades, results.calibration_pooled):
        assert pooled in grades["grade"]
        assert (grades["loans"].min() >= 5, grades["loans"].sum()) == (True, len(table))
    assert not results.verdicts["text"].str.contains("Z0").any()


def test_a_rating_with_no_pd_still_gets_its_grades_and_inversions():
    models = {"rating": {"kind": "column", "column": "rating", "order": list(SCALE)}}
    results = run(books.study(models, data={"features": []}, calibration={}), rated(), out="out")
    assert results.calibration_pooled.filter("is_inverted")["grade"].to_list() == ["BBB"]
    assert set(results.verdicts["question"]) == {"auc_fell"}


def test_a_run_takes_in_a_neighbour_that_is_far_off_but_too_small_to_tell():
    sizes = {2017: (2000, 20), 2018: (2000, 60), 2019: (100, 3), 2020: (2000, 20), 2021: (100, 3)}
    results = run(
        books.study(calibration={}), counted((f"{year}-12-31", "A", 0.01, *sizes[year]) for year in sizes)
    )
    assert results.calibration_alerts.select("first", "last", "events").rows() == [("2018", "2019", 63)]
    spans = answers(results, "level_off")
    assert (spans["2018 to 2019"], spans["2019"]) == ("yes", "undecided")
