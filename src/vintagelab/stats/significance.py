"""Tests of whether a mean difference is zero."""

import gc
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from vintagelab.designs.plan import MIN_FITS

_SIGN_FLIPS = 20_000
_NO_ERROR = 1e-14


class Spread(NamedTuple):
    """An estimated variance, and its degrees of freedom."""

    variance: float
    freedom: float = np.inf


def add_spreads(*spreads: Spread) -> Spread:
    """The variance of a sum of independent parts, with Satterthwaite's degrees of freedom."""
    total = sum(spread.variance for spread in spreads)
    roughness = sum(spread.variance**2 / spread.freedom for spread in spreads)
    return Spread(total, total**2 / roughness if roughness else np.inf)


class Estimate(NamedTuple):
    """A mean and its variance. Without a variance there is no test, and no interval."""

    mean: float
    spread: Spread | None = None

    @property
    def p(self) -> float | None:
        """Two-sided."""
        if self.spread is None:
            return None
        error = np.sqrt(self.spread.variance)
        if error <= _NO_ERROR:
            return float(abs(self.mean) <= _NO_ERROR)
        return 2 * float(stdtr(self.spread.freedom, -abs(self.mean) / error))

    def interval(self, alpha: float = 0.05) -> tuple[float, float] | tuple[None, None]:
        if self.spread is None:
            return None, None
        reach = -float(stdtrit(self.spread.freedom, alpha / 2) * np.sqrt(self.spread.variance))
        return self.mean - reach, self.mean + reach

    @property
    def low(self) -> float | None:
        return self.interval()[0]

    @property
    def high(self) -> float | None:
        return self.interval()[1]


def normal_test(mean: float, variance: float) -> Estimate:
    return Estimate(mean, Spread(variance))


def cosine_spread(series: np.ndarray, freedom: int, first: int = 1) -> Spread:
    """The variance of a series' mean, from `freedom` of its slowest cosines, starting with the `first`.

    One or two cosines can all be near zero by chance, so then it is never below that of independent periods.
    """
    count = len(series)
    waves = np.outer(np.arange(first, first + freedom), np.arange(count) + 0.5)
    variance = np.mean((np.sqrt(2 / count) * np.cos(np.pi * waves / count) @ series) ** 2)
    floor = np.var(series, ddof=1) if freedom < 3 else 0
    return Spread(float(max(variance, floor) / count), freedom)


def cosine_freedom(periods: int, period_months: int) -> int:
    """0.4 Q^(2/3) for a span of Q quarters. Dependence fades with time, not with the number of periods."""
    quarters = periods * period_months / 3
    return max(1, min(round(0.4 * quarters ** (2 / 3)), periods - 1))


def cosine_test(differences: np.ndarray, fits: int, period_months: int = 3) -> Estimate:
    """The equal-weighted cosine t-test, for differences in time order that share fits and an economy.

    It has `cosine_freedom` degrees of freedom, and at most fits - 1. With under four fits there is no test.
    """
    mean = float(np.mean(differences))
    if fits < MIN_FITS:
        return Estimate(mean)
    freedom = min(cosine_freedom(len(differences), period_months), fits - 1)
    return Estimate(mean, cosine_spread(differences, freedom))


def overlapping_splits_test(differences: np.ndarray, test_share: float) -> Estimate:
    """Nadeau and Bengio's corrected t-test: the variance is (1/J + n_test/n_train) s^2, not s^2/J."""
    count = len(differences)
    mean = float(np.mean(differences))
    if count < MIN_FITS:
        return Estimate(mean)
    variance = (1 / count + test_share / (1 - test_share)) * np.var(differences, ddof=1)
    return Estimate(mean, Spread(float(variance), count - 1))


def sign_flip_test(differences: np.ndarray, seed: int) -> np.ndarray:
    """The paired permutation test of each row, two-sided. It is exact up to 14 differences.

    >>> sign_flip_test(np.array([[1.0, 2.0, 3.0]]), seed=1)
    array([0.25])
    """
    from scipy.stats import permutation_test

    if differences.shape[1] < 2:
        return np.ones(len(differences))
    return permutation_test(
        [differences],
        np.sum,
        permutation_type="samples",
        n_resamples=_SIGN_FLIPS,
        batch=2_000,
        axis=1,
        rng=seed,
    ).pvalue


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's step-down correction, over the p-values that exist.

    >>> holm([0.01, None, 0.04, 0.03])
    [0.03, None, 0.06, 0.06]
    """
    from statsmodels.stats.multitest import multipletests

    present = [p for p in p_values if p is not None]
    gc.freeze()  # statsmodels collects garbage here, which takes a tenth of a second unless it sees none
    adjusted = iter(multipletests(present, method="holm")[1].tolist() if present else [])
    gc.unfreeze()
    return [None if p is None else next(adjusted) for p in p_values]


def fit_variance(results: np.ndarray, are_disjoint: bool) -> float:
    """The variance of a result from one fit to another, given the results of fits on parts of its rows.

    Fits that each leave out one part give the jackknife. Fits on disjoint parts give their own variance
    undivided, because what comes from the seed need not fall as the rows grow. A fit's bad luck has a long
    tail, which five fits mostly miss, so half as much again is added.
    """
    if are_disjoint:
        return float(1.5 * np.var(results, ddof=1))
    return float(np.var(results) * (len(results) - 1))
