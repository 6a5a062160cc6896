"""AUC and Brier scores under censoring."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from vintagelab.stats.censoring import Durations, brier_score, censored_auc, censoring_weights

MONTHS = 10


def lives(size, censored):
    rng = np.random.default_rng(0)
    risk = rng.uniform(0.005, 0.12, size)
    event, other = rng.geometric(risk), rng.geometric(0.04, size)
    ends = np.minimum(event, other)
    cut = rng.integers(1, 16, size) if censored else ends
    loans = Durations(np.minimum(ends, cut), (event <= other) & (ends <= cut), ends <= cut, np.ones(size))
    return loans, 1 - (1 - risk) ** MONTHS, (event <= other) & (event <= MONTHS)


def test_with_no_censoring_they_are_the_plain_scores():
    loans, predicted, happened = lives(500, censored=False)
    assert censored_auc(loans, predicted.round(1), MONTHS) == pytest.approx(
        roc_auc_score(happened, predicted.round(1))
    )
    assert brier_score(loans, predicted, MONTHS) == pytest.approx(np.mean((happened - predicted) ** 2))


def test_heavy_censoring_leaves_them_where_they_were():
    loans, predicted, happened = lives(100_000, censored=True)
    assert censored_auc(loans, predicted, MONTHS) == pytest.approx(
        roc_auc_score(happened, predicted), abs=0.005
    )
    assert brier_score(loans, predicted, MONTHS) == pytest.approx(
        np.mean((happened - predicted) ** 2), abs=0.002
    )


def test_a_censored_loan_passes_its_weight_to_those_that_outlast_it():
    ended = np.array([True, False, True, False])
    happened, weight = censoring_weights(Durations(np.array([1, 1, 2, 3]), ended, ended, np.ones(4)), 2)
    assert happened.tolist() == [True, False, True, False]
    assert weight.tolist() == [1, 0, 1.5, 1.5]


def test_a_weight_of_two_is_two_loans():
    loans, predicted, _ = lives(300, censored=True)
    counts = np.arange(300) % 2 + 1
    repeated = Durations(*(np.repeat(column, counts) for column in loans))
    for score in (censored_auc, brier_score):
        weighted = score(loans._replace(weight=1.0 * counts), predicted, MONTHS)
        assert weighted == pytest.approx(score(repeated, np.repeat(predicted, counts), MONTHS))
