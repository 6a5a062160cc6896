"""What moved and why AUC changed, on data whose truth is planted."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from audit import books
from helpers import SMALL_BOOSTING, loans, run, table_study

from vintagelab.analyses.drift import attribution
from vintagelab.analyses.drift.stability import Bins, edges_of
from vintagelab.stats.stability import psi

TRUTH = {"truth": {"kind": "column", "column": "risk"}}
PD = {"production": {"kind": "column", "column": "risk"}}


def alone(models=PD, **sections):
    return table_study(models, data={"features": []}, walk_forward={"period": "year"}, **sections)


def bins_of(values, count):
    return Bins(pl.Series(values), edges_of(pl.Series(values), count))


def bent(year, a, b):
    """The risk follows `a` only while `b` is low, so a move in `b` changes the AUC but no relationship."""
    return -2 + 2 * a * (b < 0.5)


SHIFTS = {
    "mean": ("population", {"draw": lambda year, a, b: (a, b + (year > 2000)), "log_odds": bent}),
    "narrower": (
        "population",
        {"draw": lambda year, a, b: (a * (0.5 if year > 2000 else 1), b * (0.5 if year > 2000 else 1))},
    ),
    "wider": (
        "population",
        {"draw": lambda year, a, b: (a * (1.7 if year > 2000 else 1), b * (1.7 if year > 2000 else 1))},
    ),
    "relationship": (
        "relationship",
        {"log_odds": lambda year, a, b: -2 + (0.3 if year > 2000 else 1) * a + 0.5 * b},
    ),
}


@pytest.mark.parametrize("shift", SHIFTS)
def test_a_planted_cause_gets_most_of_the_change(shift):
    cause, settings = SHIFTS[shift]
    rows = run(
        table_study({"logistic": {}, "boosting": SMALL_BOOSTING}, drift={}),
        loans([2000, 2002], 40_000, **settings),
    ).attribution
    assert rows["auc_change"].abs().min() > 0.05
    assert (rows[cause] / rows["auc_change"]).to_numpy() == pytest.approx(1, abs=0.2)
    assert (rows["population"] + rows["relationship"]).to_numpy() == pytest.approx(
        rows["auc_change"].to_numpy()
    )
    assert rows["can_tell"].all()


def test_with_nothing_shifted_intervals_cover_zero_and_no_drift_is_reported():
    study = table_study(
        {"logistic": {}, "boosting": SMALL_BOOSTING},
        drift={},
        walk_forward={"gaps": [1], "period": "year", "bootstraps": 2},
    )
    studies = [run(study, loans(range(2000, 2010), 1500, seed)) for seed in range(2)]
    rows = pl.concat(results.attribution for results in studies)
    for part in ("auc_change", "population", "relationship"):
        assert ((rows[f"{part}_low"] <= 0) & (rows[f"{part}_high"] >= 0)).mean() >= 0.87
    verdicts = pl.concat(results.verdicts for results in studies)
    assert set(verdicts.filter(question="population_moved")["answer"]) == {"no"}
    assert "yes" not in verdicts.filter(question="relationship_changed")["answer"]


def test_populations_that_barely_overlap_are_said_to():
    results = run(
        table_study(drift={}),
        loans(
            [2000, 2002],
            2000,
            draw=lambda year, a, b: (a, b + 6 * (year > 2000)),
            log_odds=lambda year, a, b: a - 2,
        ),
        out="out",
    )
    assert not results.attribution["can_tell"].any()
    assert "overlap too little to tell" in Path("out/report.html").read_text(encoding="utf-8")
    assert results.drift.filter("moved", pl.col("model").is_null())["feature"].to_list() == ["b"]


def test_immature_periods_get_drift_and_an_estimate_but_no_result():
    table = loans().with_columns(
        grade=pl.when(pl.col("issued") > "2003", pl.col("grade") == "C")
        .then(pl.lit("new"))
        .otherwise("grade")
    )
    results = run(table_study(data={"observed_until": "2003-11"}, drift={}), table)
    estimate = results.attribution.filter(period="2003").row(0, named=True)
    assert (estimate["is_estimate"], estimate["auc_change"]) == (True, None)
    assert estimate["auc_expected"] == pytest.approx(estimate["auc_cv"], abs=0.05)
    assert results.drift.filter(period="2003", feature="grade")["unseen_share"].item() == pytest.approx(
        1 / 3, abs=0.05
    )
    assert "2003" not in results.auc["period"]


def test_slow_drift_and_decay_are_judged_against_one_fixed_reference():
    table = loans(
        range(2018, 2024),
        3000,
        draw=lambda year, a, b: (a + 0.15 * (year - 2018), b),
        log_odds=lambda year, a, b: -2 + (1.2 - 0.2 * (year - 2018)) * a,
    )
    results = run(
        alone(calibration={}, drift={}),
        table.with_columns(risk=1 / (1 + (2 - 1.2 * pl.col("a")).exp())),
        out="out",
    )
    findings = " ".join(results.findings)
    assert "population moved (PSI above 0.25) on the score of production" in findings
    shown = results.verdicts.filter(answer="yes", other="2019 to 2023")["question"]
    assert {"auc_fell", "relationship_changed"} <= set(shown)
    assert "ageing" not in results


def test_psi_has_a_bin_for_missing_and_half_a_loan_in_an_empty_one():
    bins = bins_of([1.0, 2, 3, 4], 2)
    later = bins.counts(pl.Series([2.0, 9, 9, None]))
    assert later.tolist() == [1, 2, 1]
    assert psi(bins.expected, later) == pytest.approx(-0.25 * np.log(0.5) + 0.125 * np.log(2))
    assert bins_of(["a", "a", "b"], 10).counts(pl.Series(["b", "new", "new"])).tolist() == [
        0,
        0,
        1,
        2,
    ]


def test_a_number_that_never_varied_in_training_can_still_drift():
    assert bins_of([5.0] * 9, 10).counts(pl.Series([1.0, 5, 9, 9])).tolist() == [1, 1, 2, 0]


def test_a_ratings_psi_is_over_its_grades_however_few_loans_they_hold():
    order = ["A", "BBB", "BB", "B", "CCC"]
    counts = {2019: [2500, 2100, 350, 25, 25], 2020: [2500, 2100, 25, 25, 350]}
    table = loans(counts, 5000).with_columns(
        rating=np.concatenate([np.repeat(order, n) for n in counts.values()])
    )
    table = table.with_columns(pd=pl.col("rating").replace_strict(order, [0.01, 0.02, 0.05, 0.1, 0.2]))
    models = {
        "rated": {"kind": "column", "column": "rating", "order": order},
        "pd": {"kind": "column", "column": "pd"},
    }
    results = run(alone(models, drift={}), table)
    assert results.drift["psi"].to_list() == pytest.approx([2 * 0.065 * np.log(14)] * 2)
    assert results.verdicts.filter(question="population_moved")["answer"].to_list() == ["yes", "yes"]


def test_a_small_book_cannot_be_said_to_hold_still():
    results = run(alone(drift={}), loans([2019, 2020], 40))
    assert results.verdicts.filter(question="population_moved")["answer"].item() == "undecided"


def test_whole_number_weights_give_the_psi_of_repeated_rows():
    table = books.book(0, periods=2, each=800, rate=0.1).with_columns(
        weight=1 + 3 * (pl.col("x") > pl.col("period"))
    )
    weighted = run(books.study(data={"weight": "weight"}, drift={}), table)
    repeated = run(books.study(drift={}), table[np.repeat(np.arange(len(table)), table["weight"])])
    assert weighted.drift.select("psi", "loans").row(0) == pytest.approx(
        repeated.drift.select("psi", "loans").row(0)
    )
    for name in ("auc_cv", "auc"):
        assert weighted.attribution[name].item() == pytest.approx(repeated.attribution[name].item())


def test_sampling_a_large_reference_barely_moves_the_answer(monkeypatch):
    table = books.book(0, periods=2, each=12_000, rate=0.1)
    whole = run(books.study(drift={}), table).attribution
    monkeypatch.setattr(attribution, "_MOST_OF_A_CLASS", 2000)
    sampled = run(books.study(drift={}), table, cache="other").attribution
    assert sampled["auc_cv"].item() == pytest.approx(whole["auc_cv"].item())
    assert 0 < abs(sampled["auc_expected"].item() - whole["auc_expected"].item()) < 0.005


def test_a_category_of_many_rare_levels_does_not_move_by_chance():
    towns = np.random.default_rng(0).integers(600, size=1600).astype(str)
    table = loans([2019, 2020]).with_columns(town="T" + pl.Series(towns))
    results = run(
        table_study(PD, data={"features": ["town"]}, walk_forward={"period": "year"}, drift={}), table
    )
    town = results.drift.filter(feature="town").row(0, named=True)
    assert (town["psi"] > 0.25, town["moved"]) == (True, False)
