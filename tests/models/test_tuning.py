"""Searches over a model's parameters."""

import numpy as np
import pytest
from helpers import loans, run, table_study
from models.fits import fitted, recipe, training
from sklearn.metrics import roc_auc_score

from vintagelab.models.fitting import cross_fit

# A huge ridge keeps the order of loans, but hardly moves their probabilities.
RIVALS = {"kind": "logistic", "tune": {"grid": {"ridge": [1e6, 0.0]}}}


@pytest.mark.parametrize(
    "metric", ["auc", "gini", "ks", "average_precision", "h_measure", "brier", "log_loss"]
)
def test_every_metric_prefers_the_candidate_that_learns(metric):
    tune = {"grid": {"pruning": [1.0, 0.02, 2.0]}, "metric": metric}
    assert fitted({"kind": "decision_tree", "tune": tune}, loans([2000])).chosen == {"pruning": 0.02}


def test_the_studys_first_metric_drives_a_search_unless_it_names_its_own():
    models = {"follows": RIVALS, "own": RIVALS | {"tune": RIVALS["tune"] | {"metric": "ks"}}}
    tuning = run(table_study(models, metrics=["brier", "auc"], holdout={"repeats": 4}), loans([2000])).tuning
    assert dict(tuning.select("model", "metric").rows()) == {"follows": "brier", "own": "ks"}
    assert tuning.filter("chosen", model="follows")["params"].unique().to_list() == ['{"ridge": 0.0}']


def test_a_wide_search_does_not_flatter_out_of_fold_scores():
    spec = recipe(
        {
            "kind": "extra_trees",
            "params": {"n_estimators": 1},
            "tune": {"grid": {"random_state": list(range(25))}},
        }
    )
    aucs = []
    for seed in range(8):
        noise = training(loans([2000], 300, seed, log_odds=lambda year, a, b: 0 * a))
        aucs.append(roc_auc_score(noise.y, cross_fit(spec, noise, seed)[1]))
    # The best of 25 on the same rows would be near 0.56.
    assert np.mean(aucs) < 0.525
