"""Each statistic against a published value, a library, or a slow twin."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.multitest import multipletests

import vintagelab
from vintagelab.analyses.ageing.compute import losses
from vintagelab.stats import significance
from vintagelab.stats.auc import auc, delong_covariance, weighted_auc
from vintagelab.stats.bootstrap import bootstrap_aucs, draw_loans


def tied_scores(seed, n=120):
    rng = np.random.default_rng(seed)
    outcome = (rng.random(n) < 0.3).astype(int)
    return outcome, (rng.normal(size=n) + outcome).round(seed % 3), rng.normal(size=n).round(1)


def long_table(values, quarters_per_fit=4):
    rows = [
        (2000 + at // quarters_per_fit, f"{2003 + at // 4}Q{at % 4 + 1}", f"m{model}", value)
        for (at, model), value in np.ndenumerate(values)
    ]
    return pl.DataFrame(rows, ["train", "period", "model", "auc"], orient="row")


def statistic(comparison, test, column="statistic"):
    return comparison.omnibus.filter(test=test)[column].item()


@pytest.mark.parametrize("seed", range(6))
def test_auc_equals_scikit_learns_with_ties(seed):
    outcome, score, _ = tied_scores(seed)
    weights = np.random.default_rng(seed).random(len(score))
    assert auc(outcome, score) == pytest.approx(roc_auc_score(outcome, score), abs=1e-14)
    assert weighted_auc(score, weights * outcome, weights * (1 - outcome))[0] == pytest.approx(
        roc_auc_score(outcome, score, sample_weight=weights)
    )


@pytest.mark.parametrize("rows_per_loan", [1, 3])
def test_the_bootstrap_equals_a_slow_one_fed_the_same_draws(rows_per_loan):
    outcome, first, second = tied_scores(1)
    groups = np.arange(len(outcome)) // rows_per_loan
    draws = list(draw_loans(outcome, groups, 30, [1]))
    weights = np.hstack([counts[place] for counts, place in draws])
    fast = bootstrap_aucs(outcome, {"first": first, "second": second}, iter(draws))
    for name, score in (("first", first), ("second", second)):
        drawn = [np.repeat(np.arange(len(outcome)), draw.astype(int)) for draw in weights.T]
        assert fast[name] == pytest.approx([roc_auc_score(outcome[rows], score[rows]) for rows in drawn])
    per_loan, has_event = weights[::rows_per_loan], np.bincount(groups, outcome) > 0
    assert (weights == per_loan[groups]).all()
    assert (per_loan[has_event].sum(axis=0) == has_event.sum()).all()


def test_delong_equals_its_definition():
    outcome, *scores = tied_scores(2)
    wins = np.array([np.sign(score[outcome == 1, None] - score[outcome == 0]) / 2 + 0.5 for score in scores])
    expected = np.cov(wins.mean(axis=2)) / wins.shape[1] + np.cov(wins.mean(axis=1)) / wins.shape[2]
    assert delong_covariance(outcome, scores, np.arange(len(outcome))) == pytest.approx(expected)


def test_the_papers_rank_sums_give_its_friedman_statistic():
    rng, target = np.random.default_rng(0), np.array([88, 94, 155, 157, 166])
    ranks = np.tile(np.arange(1, 6), (44, 1))
    while distance := np.abs(ranks.sum(axis=0) - target).sum():
        trial = ranks.copy()
        trial[rng.integers(44)] = rng.permutation(5) + 1
        ranks = trial if np.abs(trial.sum(axis=0) - target).sum() <= distance else ranks
    comparison = vintagelab.compare(long_table(1 - ranks / 10))
    assert statistic(comparison, "friedman") == pytest.approx(51.727, abs=5e-4)
    assert comparison.ranks["mean_rank"].to_list() == pytest.approx(target / 44)
    assert comparison.ranks["gap"].unique().to_list() == [2]


def test_friedman_equals_scipys_with_ties():
    values = np.random.default_rng(1).integers(4, size=(20, 4)) / 10
    found, expected = vintagelab.compare(long_table(values).to_pandas()), stats.friedmanchisquare(*values.T)
    assert (statistic(found, "friedman"), statistic(found, "friedman", "p_value")) == pytest.approx(
        tuple(expected)
    )


@pytest.mark.parametrize("count", [9, 30])
def test_the_permutation_test_equals_scipys(count):
    differences = np.random.default_rng(count).normal(0.3, size=count)
    expected = stats.permutation_test(
        [differences], np.mean, permutation_type="samples", n_resamples=30_000, rng=0
    ).pvalue
    assert significance.sign_flip_test(differences[None], 1)[0] == pytest.approx(
        expected, abs=0.01 if count > 14 else 1e-12
    )


def test_holm_equals_statsmodels():
    p = np.random.default_rng(0).random(10) / 5
    assert significance.holm(list(p)) == pytest.approx(multipletests(p, method="holm")[1])


def test_the_corrected_t_test_on_a_worked_example():
    # The mean is 0.025 and the variance 0.0005 / 3, times 1/4 + 0.2/0.8.
    found = significance.overlapping_splits_test(np.array([0.01, 0.02, 0.03, 0.04]), test_share=0.2)
    assert found.p == pytest.approx(2 * stats.t.sf(0.025 / np.sqrt(0.0005 / 3 / 2), 3))


def quarterly_differences(rng, persistence):
    """44 quarters from 11 fits. Half of the unit variance comes from the fit, and the rest is AR(1)."""
    rest = rng.normal(size=(4000, 44))
    for quarter in range(1, 44):
        rest[:, quarter] = persistence * rest[:, quarter - 1] + np.sqrt(1 - persistence**2) * rest[:, quarter]
    return (np.repeat(rng.normal(size=(4000, 11)), 4, axis=1) + rest) / np.sqrt(2)


@pytest.mark.parametrize(
    ("persistence", "shift", "least", "most"), [(0, 0, 0.03, 0.07), (0.6, 0, 0.03, 0.10), (0.6, 1, 0.75, 1)]
)
def test_the_robust_test_keeps_its_size_and_has_power(persistence, shift, least, most):
    studies = quarterly_differences(np.random.default_rng(1), persistence) + shift
    assert least <= np.mean([significance.cosine_test(study, fits=11).p < 0.05 for study in studies]) <= most


def test_compare_uses_the_robust_test_in_time_order_whatever_the_row_order():
    values = 0.7 + np.random.default_rng(2).normal(size=(44, 3)).cumsum(axis=0) / 100
    pairs = vintagelab.compare(
        long_table(values).sample(fraction=1, shuffle=True, seed=1).sort("model", maintain_order=True)
    ).pairs
    assert pairs["p_robust"][0] == pytest.approx(significance.cosine_test(values[:, 0] - values[:, 1], 11).p)
    assert vintagelab.compare(long_table(values[:12])).pairs["p_robust"].null_count() == 3


def test_compare_copes_with_equal_models_and_holes():
    values = np.full((20, 2), 0.7)
    values[3, 0] = np.nan
    found = vintagelab.compare(long_table(values))
    assert found.ranks.select("mean_rank", "periods").rows() == [(1.5, 19)] * 2
    assert found.pairs.select("p_permutation", "p_robust").row(0) == (1, 1)


def test_gaps_are_compared_on_the_periods_that_they_share():
    crisis = {year: 0.6 if year < 2005 else 0.8 for year in range(2003, 2012)}
    rows = [
        (year - gap - 1, gap, str(year), "m", level - 0.01 * gap)
        for (year, level), gap in product(crisis.items(), (2, 4))
        if year - gap > 2000
    ]
    found = losses(pl.DataFrame(rows, ["train", "gap", "period", "model", "auc"], orient="row"))
    assert [loss.estimate.mean for loss in found] == pytest.approx([0.02, 0.02])


def test_a_short_series_never_gets_a_narrower_interval_than_independent_periods_would():
    differences = np.array([0, 0.007, 0.011, 0.032, 0.016, -0.012])
    assert (
        significance.cosine_test(differences, 6).low
        < stats.ttest_1samp(differences, 0).confidence_interval().low
    )


def test_month_names_are_put_in_time_order():
    table = long_table(
        0.7 + np.random.default_rng(3).normal(size=(48, 2)).cumsum(axis=0) / 100, quarters_per_fit=12
    )
    month = pl.int_range(pl.len()) // 2
    dates = pl.date(2003 + month // 12, month % 12 + 1, 1)
    named, numbered = (
        vintagelab.compare(table.with_columns(period=dates.dt.strftime(form))) for form in ("%b-%Y", "%Y-%m")
    )
    assert named.pairs.equals(numbered.pairs)
