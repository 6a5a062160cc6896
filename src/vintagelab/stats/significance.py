"""Tests of whether a mean difference is zero."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from vintagelab.stats.auc import Z95

MIN_FITS = 4
_SIGN_FLIPS = 20_000


class Estimate(NamedTuple):
    mean: float
    low: float | None = None
    high: float | None = None
    p: float | None = None


def _estimate(mean: float, error: float, freedom: int | None) -> Estimate:
    if error <= 1e-14:
        return Estimate(mean, mean, mean, float(abs(mean) <= 1e-14))
    size = -abs(mean) / error
    reach, tail = (
        (Z95, ndtr(size)) if freedom is None else (float(stdtrit(freedom, 0.975)), stdtr(freedom, size))
    )
    return Estimate(mean, mean - reach * error, mean + reach * error, 2 * float(tail))


def normal_test(mean: float, variance: float) -> Estimate:
    return _estimate(mean, float(np.sqrt(variance)), None)


def cosine_test(differences: np.ndarray, fits: int) -> Estimate:
    """The equal-weighted cosine t-test, for differences in time order that share fits and an economy.

    The variance of the mean comes from the v slowest cosines, v = min(round(0.4 T^(2/3)), fits - 1),
    which is also the degrees of freedom. With under four fits there is no test. One or two cosines can all
    be near zero by chance, so then the variance is never taken below that of independent periods.
    """
    count, mean = len(differences), float(np.mean(differences))
    if fits < MIN_FITS:
        return Estimate(mean)
    freedom = min(round(0.4 * count ** (2 / 3)), fits - 1)
    cosines = np.sqrt(2 / count) * np.cos(
        np.pi * np.outer(np.arange(1, freedom + 1), np.arange(count) + 0.5) / count
    )
    variance = np.mean((cosines * differences).sum(axis=1) ** 2)
    floor = np.var(differences, ddof=1) if freedom < 3 else 0
    return _estimate(mean, float(np.sqrt(max(variance, floor) / count)), freedom)


def overlapping_splits_test(differences: np.ndarray, test_share: float) -> Estimate:
    """Nadeau and Bengio's corrected t-test: the variance is (1/J + n_test/n_train) s^2, not s^2/J."""
    count, mean = len(differences), float(np.mean(differences))
    if count < MIN_FITS:
        return Estimate(mean)
    variance = (1 / count + test_share / (1 - test_share)) * np.var(differences, ddof=1)
    return _estimate(mean, float(np.sqrt(variance)), count - 1)


def sign_flip_test(differences: np.ndarray, seed: int) -> float:
    """The paired permutation test, two-sided. It is exact up to 14 differences.

    >>> sign_flip_test(np.array([1.0, 2.0, 3.0]), seed=1)
    0.25
    """
    count = len(differences)
    is_exact = 2**count <= _SIGN_FLIPS
    if is_exact:
        flips = np.arange(2**count)[:, None] >> np.arange(count) & 1
    else:
        flips = np.random.default_rng(seed).integers(2, size=(_SIGN_FLIPS, count), dtype=np.int8)
        flips[0] = 0  # the observed signs count as one draw, so p is never zero
    totals = np.abs(np.einsum("dt,t->d", 1 - 2 * flips, differences))
    return float(np.mean(totals >= abs(differences.sum()) - 1e-12))


def holm(p_values: list[float | None]) -> list[float | None]:
    """Holm's step-down correction, over the p-values that exist.

    >>> holm([0.01, None, 0.04, 0.03])
    [0.03, None, 0.06, 0.06]
    """
    present = sorted((p, at) for at, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for place, (p, at) in enumerate(present):
        adjusted[at] = highest = max(highest, min(1.0, p * (len(present) - place)))
    return adjusted
