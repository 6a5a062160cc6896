"""Verdicts on which model is better, their wording, other metrics, and weights."""

import numpy as np
import polars as pl
import pytest
from helpers import loans, run, table_study
from polars.testing import assert_frame_equal
from scipy import stats
from sklearn.metrics import brier_score_loss

from vintagelab import StudyError
from vintagelab.stats.auc import auc_influence

TRUTH = {"truth": {"kind": "column", "column": "risk"}}
YEARLY = {"period": "year", "bootstraps": 20}


def ordering(column):
    return {"kind": "column", "column": column, "higher_is": "riskier"}


def scores_alone(models, **more):
    return table_study(models, data={"features": []}, walk_forward=YEARLY, **more)


def test_only_a_model_that_beats_every_other_is_said_to_lead():
    table = loans().with_columns(near=pl.col("a") + 0.55 * pl.col("b"))
    clear = run(scores_alone(TRUTH | {"weak": ordering("b")}), table)
    assert clear.findings[0].startswith("Truth leads with a mean AUC")
    tied = run(scores_alone(TRUTH | {"weak": ordering("b"), "near": ordering("near")}), table)
    answers = tied.verdicts.filter(question="better").select(pl.col("other") == "weak", "answer").rows()
    assert sorted(answers) == [(False, "no"), (True, "yes"), (True, "yes")]
    assert "leads" not in tied.findings[0]
    assert "is under 0.01" in tied.findings[0]


def test_a_no_rules_out_the_size_that_the_study_sets():
    table = loans().with_columns(near=pl.col("a") + 0.55 * pl.col("b"))
    study = scores_alone(TRUTH | {"near": ordering("near")}, difference_matters=0.00001)
    assert run(study, table).verdicts.filter(question="better")["answer"].item() == "undecided"


def test_one_model_is_not_asked_which_leads():
    results = run(table_study(), loans())
    assert "verdicts" not in results
    assert results.findings[0].startswith("Logistic has a mean AUC")


@pytest.mark.parametrize("seed", range(3))
def test_an_interval_excludes_zero_exactly_where_the_verdict_is_yes(seed):
    rng = np.random.default_rng(seed)
    table = loans(seed=seed)
    noisy = {f"s{at}": table["a"] + rng.normal(0, 0.3 + 0.1 * at, len(table)) for at in range(6)}
    leads = run(scores_alone({name: ordering(name) for name in noisy}), table.with_columns(**noisy)).leads
    assert set(leads["answer"]) >= {"yes", "undecided"}
    assert ((leads["low"] > 0) == (leads["answer"] == "yes")).all()


def test_a_loan_in_several_periods_counts_once():
    once = loans([2000], 2000)
    table = pl.concat(once.with_columns(issued=pl.lit(f"{year}-06-15")) for year in range(2000, 2006))
    pairs = run(scores_alone({"a": ordering("a"), "b": ordering("b")}), table).pairs
    first, second = (auc_influence(once["bad"].to_numpy(), once[name].to_numpy()) for name in "ab")
    reach = stats.t.isf(0.025, once["bad"].sum() - 1) * np.linalg.norm(first - second)
    assert (pairs["high"] - pairs["auc_difference"]).item() == pytest.approx(reach, rel=0.001)


def test_with_few_fits_their_luck_widens_the_interval():
    models = {"logistic": {}, "tree": {"kind": "decision_tree", "params": {"pruning": 0.001}}}
    pair = run(table_study(models), loans()).pairs.row(0, named=True)
    assert pair["method"] == "DeLong and refits"
    assert pair["p_robust"] > pair["p_delong"]


@pytest.mark.parametrize(("window", "method"), [(1, "cosine t"), (2, "DeLong and refits")])
def test_overlapping_windows_are_not_separate_fits(window, method):
    walk = YEARLY | {"gaps": [1], "window": window}
    results = run(table_study({"logistic": {}} | TRUTH, walk_forward=walk), loans(range(2000, 2007), 300))
    assert results.pairs["method"].item() == method


def test_the_first_metric_ranks_and_a_disagreement_is_said():
    table = loans().with_columns(rough=1 / (1 + (1.9 - pl.col("a")).exp()), too_low=pl.col("risk") / 5)
    models = {name: {"kind": "column", "column": name} for name in ("too_low", "rough")}
    results = run(scores_alone(models, metrics=["Brier", "auc"]), table, out="out")
    winners = dict(results.verdicts.filter(answer="yes")["question", "subject"].rows())
    assert winners == {"better": "rough", "beats_benchmark": "rough", "better_by_auc": "too_low"}
    assert results.ranks["mean_rank"].to_list() == [2, 1]
    assert "The metrics disagree on the best model: too low has the best mean AUC." in results.findings
    found = results.metrics.filter(metric="brier", model="rough", period="2000").row(0, named=True)
    assert found["low"] < found["value"] < found["high"]
    assert found["value"] == pytest.approx(brier_score_loss(table["bad"][:800], table["rough"][:800]))


def test_a_loss_needs_probabilities_and_a_misspelt_metric_gets_a_hint():
    with pytest.raises(StudyError, match="brier needs probabilities"):
        run(scores_alone({"a": ordering("a")}, metrics=["brier"]), loans())
    with pytest.raises(StudyError, match="Did you mean 'log_loss'"):
        run(scores_alone(TRUTH, metrics=["logloss"]), loans())


def test_whole_weights_give_the_estimates_of_repeated_rows():
    table = (
        loans(each=300).drop("id").with_columns(times=pl.int_range(pl.len()) % 3 + 1, owed=pl.col("b").abs())
    )
    repeated = table.select(pl.all().repeat_by("times").explode())
    study = scores_alone(TRUTH, metrics=["auc", "ks", "brier"], costs={"exposure": "owed"}, classification={})
    del study["data"]["id"]
    plain = run(study, repeated)
    weighted = run(study | {"data": study["data"] | {"weight": "times"}}, table)
    assert weighted.metrics["value"].to_list() == pytest.approx(plain.metrics["value"].to_list())
    for name in ("costs", "cost_curve", "cost_sensitivity", "classification", "classification_totals"):
        assert_frame_equal(weighted[name], plain[name])


def test_the_curve_says_what_a_rival_needs_to_match():
    models = {"logistic": {}, "tree": {"kind": "decision_tree", "params": {"pruning": 0.001}}}
    results = run(
        table_study(models, learning_curve={"sizes": [200, 800, 3200], "repeats": 2}), loans(each=2000)
    )
    needs = results.matching.rows_by_key(["model", "size"], named=True, unique=True)
    assert needs["logistic", 3200]["bound"] == "over"
    assert needs["tree", 200]["bound"] == "at most"
