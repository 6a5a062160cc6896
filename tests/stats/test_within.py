"""Statistics within strata, against slow twins."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from vintagelab.stats.auc import delong_covariance
from vintagelab.stats.within import LOG_ODDS, PROBIT, auc_within, shifted_to_match, shortfall_within


def sample(seed, size=300):
    rng = np.random.default_rng(seed)
    chances = expit(rng.normal(-1, 1, size).round(1))
    outcome = (rng.random(size) < chances).astype(int)
    return rng.integers(3, size=size), outcome, chances, rng.integers(1, 4, size).astype(float)


@pytest.mark.parametrize("seed", range(3))
def test_each_stratum_gets_its_own_auc_and_delongs_variance(seed):
    strata, outcome, score, _ = sample(seed)
    aucs, residuals = auc_within(strata, outcome, score, np.ones(300), np.arange(300))
    for own in (strata == stratum for stratum in range(3)):
        assert aucs[own] == pytest.approx(roc_auc_score(outcome[own], score[own]))
        variance = delong_covariance(outcome[own], [score[own]], np.arange(own.sum())).item()
        assert np.sum(residuals[own] ** 2) / outcome[own].sum() ** 2 == pytest.approx(variance)


@pytest.mark.parametrize("scale", [LOG_ODDS, PROBIT])
@pytest.mark.parametrize("factor", [1e-6, 1, 3])
def test_shifted_chances_predict_each_stratums_events(scale, factor):
    strata, outcome, chances, weights = sample(0)
    outcome[strata == 2] = 0
    shifted = shifted_to_match(factor * chances, strata, weights, weights * outcome, scale)
    assert np.bincount(strata, weights * shifted) == pytest.approx(np.bincount(strata, weights * outcome))


@pytest.mark.parametrize("seed", range(3))
def test_the_shortfall_is_the_implied_auc_less_the_observed(seed):
    _, outcome, chances, weights = sample(seed)
    one = np.zeros(300, int)
    level = shifted_to_match(chances, one, weights, weights * outcome, LOG_ODDS)
    as_both = np.append(weights * level, weights * (1 - level))
    implied = roc_auc_score(np.repeat([1, 0], 300), np.tile(chances, 2), sample_weight=as_both)
    residuals = shortfall_within(one, outcome, chances, weights, chances)[0]
    observed = roc_auc_score(outcome, chances, sample_weight=weights)
    assert weights @ residuals / (weights @ outcome) == pytest.approx(implied - observed)
