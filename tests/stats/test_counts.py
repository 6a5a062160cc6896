"""Tests of counts and histograms, against scipy and worked examples."""

import numpy as np
import pytest
from scipy import stats

from vintagelab.stats.counts import CountRatio, SkewedRatio, hosmer_lemeshow
from vintagelab.stats.significance import Spread
from vintagelab.stats.stability import psi, same_population_p


def test_hosmer_lemeshow_on_a_worked_example():
    # (15 - 10)^2 / 9 + (18 - 20)^2 / 16, on two degrees of freedom.
    found = hosmer_lemeshow(np.array([100, 100]), np.array([15, 18]), np.array([0.1, 0.2]))
    assert found == pytest.approx((3.02778, np.exp(-3.02778 / 2)), rel=1e-5)


@pytest.mark.parametrize("events", [0, 1, 16, 32, 200])
def test_a_count_gets_scipys_exact_test_and_interval(events):
    tails = [stats.binomtest(events, 200, 0.08, side).pvalue for side in ("less", "greater")]
    count = CountRatio(events, 16, 200)
    assert count.p == pytest.approx(min(1, 2 * min(tails)))
    assert 0.08 * np.exp(count.interval(0.01)) == pytest.approx(
        stats.binomtest(events, 200).proportion_ci(0.99)
    )


def test_a_design_effect_undoes_counting_every_loan_four_times():
    assert CountRatio(128, 64, 6400, design_effect=4).p == pytest.approx(CountRatio(32, 16, 1600).p)


@pytest.mark.parametrize("ratio", [0.4, 0.9, 2.0])
def test_a_skewed_ratios_interval_ends_at_one_at_its_own_p_value(ratio):
    test = SkewedRatio(ratio, Spread(0.03, 5))
    assert min(map(abs, test.interval(test.p))) == pytest.approx(0, abs=1e-8)


def test_histograms_get_pearsons_test_with_small_bins_joined():
    found = same_population_p(np.array([50, 40, 6, 3, 0]), np.array([30, 55, 4, 2, 1]), is_ordered=True)
    assert found == pytest.approx(stats.chi2_contingency([[50, 40, 9], [30, 55, 7]]).pvalue)
    assert same_population_p(np.array([3, 1]), np.array([1, 2]), is_ordered=False) is None


def test_psi_of_fractional_weights_is_finite_and_positive():
    assert psi(np.array([0.5, 0.5, 0]), np.array([0.5, 0.49, 0.01])) > 0
