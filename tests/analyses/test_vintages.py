"""Vintage curves, and the warning of young cohorts."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from audit.worlds_vintages import FIRST, PD, as_date, book, flat, riskier_mix, study
from helpers import monthly_row, origination_row, run, write_freddie
from polars.testing import assert_frame_equal
from statsmodels.duration.survfunc import CumIncidenceRight

from vintagelab import StudyError

UNTIL = FIRST + 23


def two_years(size=3000):
    rng = np.random.default_rng(1)
    opens = FIRST + rng.integers(24, size=size)
    return book(rng, np.full((size, 24), 0.02), opens, UNTIL, prepaying=0.03)


def index_of(date):
    return pl.col(date).dt.year() * 12 + pl.col(date).dt.month() - 1


@pytest.mark.parametrize("lag", [0, 3])
def test_curves_equal_statsmodels_on_what_was_fully_reported(lag):
    loans = two_years()
    curves = run(study(UNTIL, outcome={"reporting_lag_months": lag}), loans).vintage_curves
    has_ended = (index_of("ended") <= UNTIL - lag).fill_null(False)
    lives = loans.select(
        period=pl.format("{}Q{}", pl.col("issued").dt.year(), pl.col("issued").dt.quarter()),
        time=pl.when(has_ended).then(index_of("ended")).otherwise(UNTIL - lag) - index_of("issued") + 1,
        status=has_ended * pl.when(status="default").then(1).otherwise(2),
    ).filter(pl.col("time") > 0)
    assert set(curves["period"]) == set(lives["period"])
    for (period,), cohort in lives.group_by("period"):
        twin = CumIncidenceRight(cohort["time"].to_numpy(), cohort["status"].to_numpy())
        ours = curves.filter(period=period)
        assert ours["cumulative_rate"].gather(twin.times - 1).to_numpy() == pytest.approx(twin.cinc[0])
        assert ours["at_risk"].to_list() == [(cohort["time"] >= age).sum() for age in ours["months_on_book"]]


def test_whole_weights_give_the_estimates_of_repeated_rows():
    loans = two_years().with_columns(weight=np.random.default_rng(2).integers(1, 4, 3000))
    weighted = run(study(UNTIL, {"weight": "weight"}), loans)
    repeated = run(study(UNTIL), loans[np.arange(3000).repeat(loans["weight"])])
    estimates = {
        "vintage_curves": ["period", "at_risk", "cumulative_rate"],
        "vintage_warnings": ["period", "events", "expected"],
        "periods": ["period", "rate"],
    }
    for name, columns in estimates.items():
        assert_frame_equal(weighted.tables[name][columns], repeated.tables[name][columns])
    assert (weighted.vintage_curves["high"] > repeated.vintage_curves["high"]).all()
    assert weighted.accounting["loans"].sum() == 3000


def test_bought_survivors_do_not_dilute_the_early_months():
    loans = two_years().with_columns(bought=pl.lit(None, pl.Date))
    late = index_of("issued") + 6
    survivors = loans.filter(index_of("ended").fill_null(UNTIL) >= late).with_columns(bought=as_date(late))
    columns = {"exit": "status", "exit_date": "ended", "first_seen": "bought"}
    alone = run(study(UNTIL), loans).vintage_curves
    joined = run(study(UNTIL, {"columns": columns}), pl.concat([loans, survivors])).vintage_curves
    assert_frame_equal(alone["period", "cumulative_rate"], joined["period", "cumulative_rate"])


def test_a_cohort_seen_only_late_has_no_curve():
    results = run(study(UNTIL, {"observed_from": "2015-08"}), two_years())
    assert results.vintage_curves["period"].min() == "2015Q3"
    assert "no curve for 2015Q1 and 2015Q2" in " ".join(results.notes["text"])


def test_a_monthly_source_counts_from_the_first_payment_and_keeps_prepaid_loans():
    histories = {"late": "0123", "repaid": "00", "current": "0" * 14, "also": "0" * 14}
    names = {name: f"F15Q1000000{at}" for at, name in enumerate(histories)}
    rows = [
        monthly_row(names[name], FIRST + 2 + at, status, "01" if (name, at) == ("repaid", 1) else "")
        for name, statuses in histories.items()
        for at, status in enumerate(statuses)
    ]
    data = write_freddie("book", [origination_row(name, FIRST + 2) for name in names.values()], rows, "2015")
    outcome = {"days_past_due": 90, "horizon_months": 12}
    curve = run({"data": data, "outcome": outcome, "vintages": {}}).vintage_curves
    assert curve["at_risk"][:5].to_list() == [4, 4, 3, 3, 2]
    assert curve["cumulative_rate"][:5].to_list() == [0, 0, 0, 0.25, 0.25]


def test_a_doubled_cohort_is_named_in_the_report_with_its_counts():
    settings, loans = flat(doubled=True)(0)
    results = run(settings, loans, out="out")
    assert results.verdicts.filter(answer="yes")["other"].to_list() == ["2016Q1"]
    defaults = len(loans.filter(index_of("issued") == FIRST + 12, status="default"))
    assert f"2016Q1 is running worse than expected: {defaults} defaults by month 9" in results.findings[0]
    assert results.vintage_warnings["expected"][0] == pytest.approx(2400 * 9 * 0.004, rel=0.15)
    assert Path("out/figures/vintage_curves.png").exists()


def test_a_riskier_mix_is_warned_of_only_where_no_score_expects_it():
    assert "yes" in run(*riskier_mix({})(0)).verdicts["answer"]
    score = {"x": {"kind": "column", "column": "x", "higher_is": "riskier"}}
    for models in (PD, score):
        assert "yes" not in run(*riskier_mix(models)(0)).verdicts["answer"]


def test_a_probability_is_taken_at_its_word_though_mature_cohorts_missed_it_too():
    settings, loans = riskier_mix(PD)(0)
    true = run(settings, loans).vintage_warnings
    halved = run(settings, loans.with_columns(pl.col("pd") / 2)).vintage_warnings
    assert halved["expected"].to_numpy() == pytest.approx(true["expected"].to_numpy() / 2, rel=0.03)
    assert halved["low"][0] > 1


def test_defaults_earlier_than_any_mature_loans_are_warned_of():
    opens = FIRST + np.repeat([0, 3, 6, 21], 500)
    hazards = np.where(np.arange(12) >= 6, 0.02, 0) + 0.02 * (opens[:, None] == FIRST + 21)
    results = run(study(UNTIL), book(np.random.default_rng(0), hazards, opens, UNTIL))
    assert results.verdicts["other", "answer"].rows() == [("2016Q4", "yes")]
    assert "imply 0.0" in results.findings[0]


def test_young_cohorts_whose_events_were_never_filled_in_are_not_cleared():
    settings, loans = flat()(0)
    status = pl.when(index_of("issued") < FIRST + 12).then("status").otherwise(pl.lit("open"))
    verdicts = run(settings, loans.with_columns(status=status)).verdicts
    assert set(verdicts["answer"]) == {"undecided"}
    assert "seem to be missing" in verdicts["text"][0]


def test_with_too_few_mature_events_nothing_is_claimed():
    verdicts = run(study(UNTIL), two_years(60)).verdicts
    assert set(verdicts["answer"]) == {"undecided"}
    assert verdicts["p_value"].count() == 0


def test_a_book_too_young_for_any_label_still_gets_its_curves():
    loans = two_years().with_columns(pd=0.1, x=pl.int_range(pl.len()))
    results = run(study(UNTIL, {"features": ["x"]}, {"horizon_months": 36}, models=PD), loans, out="out")
    assert results.vintage_curves["period"].n_unique() == 8
    assert set(results.verdicts["answer"]) == {"undecided"}


def test_the_model_that_another_section_fits_by_default_is_not_used():
    settings = study(UNTIL, {"features": ["x"]}, lifetime={})
    results = run(settings, two_years().with_columns(x=pl.int_range(pl.len()) % 7))
    assert set(results.verdicts.filter(question="early_warning")["subject"]) == {"book"}


def test_an_obligor_counts_once_in_a_cohort_of_several_snapshots():
    rows = pl.DataFrame({"id": range(50)}).join(pl.DataFrame({"month": range(FIRST, FIRST + 6)}), how="cross")
    is_bad = pl.col("id") < 5
    rows = rows.select(
        "id",
        issued=as_date(pl.col("month")),
        status=pl.when(is_bad).then(pl.lit("default")).otherwise(pl.lit("open")),
        ended=pl.when(is_bad).then(as_date(pl.lit(FIRST + 8))),
    )
    settings = study(UNTIL, {"id": "id"}, models=PD, walk_forward={"period": "year"})
    curves = run(settings, rows.with_columns(pd=0.1)).vintage_curves
    assert curves.filter(pl.col("events") > 0)["period", "months_on_book", "at_risk", "events"].rows() == [
        ("2015Q1", 8, 50, 5),
        ("2015Q2", 5, 50, 5),
    ]


def test_events_without_dates_are_refused():
    settings = study(UNTIL, {"columns": {}}, {"column": "status", "positive": "default"})
    del settings["data"]["exits"]
    with pytest.raises(StudyError, match=r"outcome\.date"):
        run(settings, two_years())
