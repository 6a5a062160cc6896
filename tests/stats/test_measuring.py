"""Each metric against a library or its definition, and each influence against a small change of weight."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn import metrics

from vintagelab.metrics import METRICS
from vintagelab.stats.measuring import measure


def sample(seed, count=300):
    rng = np.random.default_rng(seed)
    score = expit(rng.normal(-1.5, 1, count)).round(2).clip(0.01, 0.99)
    return (rng.random(count) < score).astype(int), score, rng.integers(1, 5, count)


def slow_h_measure(outcome, score):
    """Hand's definition: the least loss over thresholds, averaged over a fine grid of costs."""
    costs = (np.arange(20_000) + 0.5) / 20_000
    density = stats.beta.pdf(costs, 2, 1 / outcome.mean())
    flagged = score >= np.append(np.unique(score), np.inf)[:, None]
    losses = np.outer(flagged @ (1 - outcome), costs) + np.outer(~flagged @ outcome, 1 - costs)
    return 1 - losses.min(axis=0) @ density / (losses[[0, -1]].min(axis=0) @ density)


TWINS = {
    "auc": metrics.roc_auc_score,
    "gini": lambda outcome, score: stats.somersd(outcome, score).statistic,
    "ks": lambda outcome, score: stats.ks_2samp(score[outcome == 1], score[outcome == 0]).statistic,
    "average_precision": metrics.average_precision_score,
    "h_measure": slow_h_measure,
    "brier": metrics.brier_score_loss,
    "log_loss": lambda outcome, score: -stats.bernoulli.logpmf(outcome, score).mean(),
}


@pytest.mark.parametrize("metric", METRICS)
def test_whole_weights_equal_the_twin_on_repeated_rows(metric):
    outcome, score, weights = sample(1)
    assert measure(metric, outcome, score)[0] == pytest.approx(TWINS[metric](outcome, score))
    repeated = TWINS[metric](np.repeat(outcome, weights), np.repeat(score, weights))
    assert measure(metric, outcome, score, weights.astype(float))[0] == pytest.approx(repeated)


@pytest.mark.parametrize("metric", METRICS)
def test_a_rows_influence_is_what_a_little_more_of_it_changes(metric):
    outcome, score, weights = sample(2)
    weights = weights + np.random.default_rng(0).random(len(weights))
    value, influence = measure(metric, outcome, score, weights)
    rows = [*np.flatnonzero(outcome)[:4], *np.flatnonzero(1 - outcome)[:4]]
    nudged = (weights * (1 + 1e-6 * (np.arange(len(weights)) == row)) for row in rows)
    slopes = [(measure(metric, outcome, score, each)[0] - value) / 1e-6 for each in nudged]
    assert influence[rows] == pytest.approx(slopes, rel=0.02, abs=1e-7)
