"""Compares two histograms."""

import numpy as np
from scipy.special import chdtrc

_LEAST_EXPECTED = 5


def psi(expected: np.ndarray, actual: np.ndarray) -> float:
    """The sum over bins of (a - e) ln(a / e), for two arrays of counts.

    A bin that is empty on both sides is dropped. One that is empty on one side counts half a loan there.

    >>> round(psi(np.array([50, 50]), np.array([25, 75])), 4)
    0.2747
    """
    used = expected + actual > 0
    before, after = (_shares(counts[used]) for counts in (expected, actual))
    return float(np.sum((after - before) * np.log(after / before)))


def _shares(counts: np.ndarray) -> np.ndarray:
    one_loan = min(1, counts[counts > 0].min())  # weights may be fractions
    return np.where(counts > 0, counts, one_loan / 2) / counts.sum()


def same_population_p(first: np.ndarray, second: np.ndarray, is_ordered: bool) -> float | None:
    """Pearson's test of two arrays of counts, with bins joined until each expects five loans.

    Ordered bins join their neighbours, and others are joined smallest first.
    """
    counts = np.array([first, second], float)
    if not is_ordered:
        # Shuffled, or bins of one size would be joined by which side they came from.
        counts = np.random.default_rng(0).permutation(counts, axis=1)
        counts = counts[:, np.argsort(counts.sum(axis=0), kind="stable")]
    sizes = counts.sum(axis=1)
    ends = []
    gathered = 0.0
    for place, expected in enumerate(counts.sum(axis=0) * sizes.min() / sizes.sum(), 1):
        gathered += expected
        if gathered >= _LEAST_EXPECTED:
            ends.append(place)
            gathered = 0.0
    starts = [0, *ends[:-1]]
    if len(starts) < 2:
        return None
    joined = np.add.reduceat(counts, starts, axis=1)
    expected = np.outer(sizes, joined.sum(axis=0)) / sizes.sum()
    return float(chdtrc(len(starts) - 1, np.sum((joined - expected) ** 2 / expected)))
