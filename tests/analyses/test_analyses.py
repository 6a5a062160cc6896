"""Costs, votes and refitting, on data whose truth is planted."""

import numpy as np
import polars as pl
import pytest
from helpers import SMALL_BOOSTING, loans, predictions, run, table_study
from polars.testing import assert_frame_equal
from sklearn import metrics

from vintagelab import StudyError

TRUTH = {"truth": {"kind": "column", "column": "risk"}}


def test_costs_equal_a_search_by_hand_on_training_rows():
    table = loans(range(2000, 2003), 400).with_columns(owed=1000 + 100 * pl.col("b").abs())
    results = run(
        table_study(TRUTH, costs={"margin": 0.1, "loss_given_default": 0.5, "exposure": "owed"}), table
    )

    def cost(rows, threshold):
        return sum(
            0.1 * owed * (risk >= threshold) * (1 - bad) + 0.5 * owed * (risk < threshold) * bad
            for risk, bad, owed in rows.select("risk", "bad", "owed").rows()
        )

    training, test = table[:400], table[800:]
    threshold = min(training["risk"], key=lambda each: cost(training, each))
    found = results.costs.select("threshold", "cost", "cost_approve_all", "saving").row(0)
    assert found == pytest.approx(
        (threshold, cost(test, threshold), cost(test, 2), cost(test, 2) - cost(test, threshold))
    )
    assert results.cost_sensitivity.filter(margin=0.1, loss_given_default=0.5)[
        "cost"
    ].item() == pytest.approx(found[1])


def test_thresholds_ignore_test_labels_and_leave_the_main_fit_alone():
    table, models = loans(range(2000, 2003)), {"boosting": SMALL_BOOSTING}
    plain, priced = run(table_study(models), table), run(table_study(models, costs={}), table)
    flipped = run(
        table_study(models, costs={}),
        table.with_columns(bad=pl.when(pl.col("issued") > "2002").then(1 - pl.col("bad")).otherwise("bad")),
    )
    assert_frame_equal(priced.auc, plain.auc, check_exact=True)
    assert flipped.costs["threshold"].to_list() == priced.costs["threshold"].to_list()


def test_votes_and_class_metrics_follow_from_the_members_predictions():
    members = {
        "logistic": {},
        "boosting": SMALL_BOOSTING,
        "bureau": {"kind": "column", "column": "b", "higher_is": "riskier"},
    }
    rules = {
        rule: {"kind": "ensemble", "members": list(members), "rule": rule}
        for rule in ("majority", "any", "all")
    }
    mean = {"mean": {"kind": "ensemble", "members": ["logistic", "boosting"]}}
    results = run(
        table_study(members | rules | mean, classification={"maximise": "youden"}, calibration={}),
        loans(range(2000, 2003)),
        out="out",
    )
    wide = predictions("out").pivot("model", index=["loan_id", "outcome"], values="score")
    rows = results.classification.rows_by_key("model", named=True, unique=True)
    votes = sum((wide[member] >= rows[member]["threshold"]).cast(int) for member in members)
    assert wide["mean"].to_numpy() == pytest.approx((wide["logistic"] + wide["boosting"]).to_numpy() / 2)
    for rule, needed in (("majority", 2), ("any", 1), ("all", 3)):
        assert wide[rule].to_numpy() == pytest.approx(votes.to_numpy() / 3)
        for name in ("accuracy", "precision", "recall", "f1"):
            assert rows[rule][name] == pytest.approx(
                getattr(metrics, f"{name}_score")(wide["outcome"], votes >= needed)
            )
    assert set(results.calibration.drop_nulls("p_jeffreys")["model"]) == {"logistic", "boosting", "mean"}
    assert "Orderings only, not probabilities: bureau, majority" in " ".join(results.notes["text"])


def test_competing_exits_never_sum_past_one():
    data = {
        "format": "simulated",
        "transfers": True,
        "loans_per_year": 250,
        "years": [2002, 2004],
        "until": 2006,
    }
    outcome = {
        "event": "prepayment",
        "competing": "transfer",
        "observe_every_months": 6,
        "horizon_months": 12,
    }
    study = {
        "data": data,
        "outcome": outcome,
        "models": {"deep": {"kind": "boosted_trees", "params": {"n_estimators": 60, "learning_rate": 1}}},
    }
    results = run(study | {"holdout": {"repeats": 1}}, out="out")
    rows = predictions("out")
    assert 0.9 < (rows["score"] + rows["competing_score"]).max() <= 1
    assert (rows["outcome"] + rows["competing_outcome"]).max() == 1
    assert results.competing["auc"].item() > 0.7


def test_an_existing_score_is_back_tested_alone_with_its_direction():
    table = loans(range(2000, 2002)).with_columns(bureau=(700 - 50 * pl.col("a")).round())
    study = table_study(
        {"bureau": {"kind": "column", "column": "bureau", "higher_is": "safer"}},
        data={"features": []},
        walk_forward={"period": "year"},
        drift={},
        calibration={},
    )
    assert run(study, table).auc["auc"][1] == pytest.approx(
        metrics.roc_auc_score(table[800:]["bad"], -table[800:]["bureau"])
    )
    with pytest.raises(StudyError, match=r"no probability\. Set higher_is"):
        run(table_study({"bureau": {"kind": "column", "column": "bureau"}}, walk_forward={}), table)


def test_refitting_wins_when_the_relationship_turns():
    table = loans(
        range(2000, 2014),
        600,
        log_odds=lambda year, a, b: (
            -1.5 + 1.5 * (a * np.cos((year - 2000) / 5) + b * np.sin((year - 2000) / 5))
        ),
    )
    results = run(table_study(refitting={}, costs={}), table)
    policies = results.policies.join(
        results.policy_costs, on=["every", "window", "model"], maintain_order="left"
    )
    assert policies.select("every", "window", "regret").row(0) == (1, "one_year", 0)
    assert policies["every"][-1] == 0
    assert policies["cost_regret"][-1] > 0


def test_costs_are_totalled_over_the_periods_that_every_model_has():
    table = loans(range(2000, 2005))
    table = table.with_columns(bad=pl.when(pl.col("issued") < "2001").then(0).otherwise("bad"))
    totals = run(table_study(TRUTH | {"logistic": {}}, costs={}), table).cost_totals
    assert len(totals) == 2
    assert totals["cost_approve_all"].n_unique() == 1


def test_costs_are_refused_for_an_event_that_is_no_loss():
    with pytest.raises(StudyError, match="a cure is not"):
        run(table_study(outcome={"event": "cure"}, costs={}), loans())


@pytest.mark.parametrize(("emptied", "first_fit"), [("2000", 2001), ("2002", 2000)])
def test_policies_keep_their_schedules_through_a_year_with_no_events(emptied, first_fit):
    table = loans(range(2000, 2009), 300).with_columns(
        bad=pl.when(pl.col("issued").str.starts_with(emptied)).then(0).otherwise("bad")
    )
    results = run(table_study(refitting={"windows": ["one_year"], "every": [1]}), table)
    assert results.policies["periods"].to_list() == [6, 6]
    assert set(results.policy_periods.filter(every=0)["train"]) == {first_fit}


def test_one_quarter_with_a_single_event_does_not_take_the_verdict_away():
    table, is_thin = loans(), pl.col("issued") >= "2003-10"
    table = table.with_columns(bad=pl.when(is_thin).then(is_thin.cum_sum() == 1).otherwise("bad").cast(int))
    weak = {"weak": {"kind": "column", "column": "b", "higher_is": "riskier"}}
    assert (
        run(table_study({"logistic": {}} | weak, walk_forward={"gaps": [1]}), table).pairs["p_delong"].item()
        < 0.05
    )
