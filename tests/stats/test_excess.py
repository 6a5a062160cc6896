"""A count against its expectation."""

import numpy as np
import pytest
from scipy import stats

from vintagelab.stats.excess import Excess, judge_excesses, unrest_of


def test_a_known_expectation_gives_poissons_tails():
    assert Excess(12, 5).tail(1, above=True) == pytest.approx(stats.poisson.sf(11, 5), rel=1e-5)
    assert Excess(12, 5).tail(3, above=False) == pytest.approx(stats.poisson.cdf(12, 15), rel=1e-5)


def test_an_expectation_from_another_count_gives_the_negative_binomials():
    tail = Excess(12, 5, error=1 / 20).tail(1, above=True)
    assert tail == pytest.approx(stats.nbinom.sf(11, 20, 20 / 25))


@pytest.mark.parametrize("earlier", [0, 1, 7])
def test_against_a_count_from_ten_times_the_exposure_the_test_is_the_exact_binomial(earlier):
    excess = Excess(4, earlier / 10, error=1 / max(earlier, 1), grain=0.1)
    assert excess.tail(1, above=True) == pytest.approx(stats.binom.sf(3, 4 + earlier, 1 / 11))


def test_heavier_weights_are_no_more_evidence():
    assert Excess(120, 50, scale=10).tail(1, above=True) == pytest.approx(Excess(12, 5).tail(1, above=True))


def test_unrest_finds_steps_but_neither_sampling_nor_a_slow_cycle():
    rng = np.random.default_rng(0)
    expected = np.full(2000, 50.0)

    def unrest(level):
        return unrest_of(rng.poisson(expected * level), expected, np.ones(2000)).variance

    assert unrest(rng.gamma(25, 1 / 25, 2000)) == pytest.approx(0.04, rel=0.15)
    assert unrest(1 + 0.5 * np.sin(np.arange(2000) / 20)) < 0.003


def test_limits_exclude_one_exactly_when_the_answer_is_yes():
    rng = np.random.default_rng(0)
    for _ in range(30):
        family = [Excess(count, 20) for count in rng.poisson(30, 4)]
        for judged in judge_excesses(family, matters=1.5):
            assert (judged.low > 1) == (judged.answer == "yes")
