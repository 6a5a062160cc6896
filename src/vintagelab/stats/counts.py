"""Tests of a count of events against the number predicted."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv, chdtrc

from vintagelab.stats.significance import Estimate, Spread

_LEAST_EXPECTED = 1e-9


def jeffreys(loans: np.ndarray, events: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """p = BetaCDF(PD; D + 1/2, N - D + 1/2). It is small when the prediction is too low.

    >>> round(float(jeffreys(loans=1000, events=15, predicted=0.01)), 7)
    0.0632284
    """
    return betainc(events + 0.5, np.maximum(loans - events, 0) + 0.5, np.minimum(predicted, 1))


def hosmer_lemeshow(loans: np.ndarray, events: np.ndarray, predicted: np.ndarray) -> tuple[float, float]:
    """The statistic and p-value. Out of sample there are as many degrees of freedom as grades."""
    variances = np.maximum(loans * predicted * (1 - predicted), 1e-12)
    statistic = float(np.sum((events - loans * predicted) ** 2 / variances))
    return statistic, float(chdtrc(len(loans), statistic))


class CountRatio(NamedTuple):
    """The log of observed over expected events, with the exact binomial test and Clopper-Pearson's interval.

    >>> round(CountRatio(events=32, expected=16, trials=1600).p, 4)
    0.0005
    """

    events: float
    expected: float
    trials: float
    design_effect: float = 1.0
    """How many times weights and repeated loans multiply the count's variance. It divides every count."""

    @property
    def mean(self) -> float:
        return self._log_ratio(self.events / self.trials)

    @property
    def p(self) -> float:
        """Twice the smaller tail."""
        hits, misses = self._effective_counts
        at_least = betainc(hits, misses + 1, self._share) if hits else 1.0
        at_most = betainc(misses, hits + 1, 1 - self._share) if misses else 1.0
        return float(min(1.0, 2 * at_least, 2 * at_most))

    def interval(self, alpha: float) -> tuple[float, float]:
        hits, misses = self._effective_counts
        low = betaincinv(hits, misses + 1, alpha / 2) if hits else 0.0
        high = betaincinv(hits + 1, misses, 1 - alpha / 2) if misses else 1.0
        return self._log_ratio(low), self._log_ratio(high)

    @property
    def _share(self) -> float:
        return min(max(self.expected, _LEAST_EXPECTED) / self.trials, 1.0)

    @property
    def _effective_counts(self) -> tuple[float, float]:
        return self.events / self.design_effect, max(self.trials - self.events, 0) / self.design_effect

    def _log_ratio(self, share: float) -> float:
        return float(np.log(share / self._share)) if share else -np.inf


class SkewedRatio(NamedTuple):
    """The log of a mean ratio whose error grows with it, as that of a default rate in an economy does.

    With r the ratio or its inverse, whichever is under 1, t = (1 - r) / relative error. A few calm years show
    both a low rate and little variance, and a plain t-test would take them for a bias.
    """

    ratio: float
    relative: Spread
    """The variance of the ratio, over its square."""

    @property
    def mean(self) -> float:
        return float(np.log(self.ratio))

    @property
    def p(self) -> float | None:
        return Estimate(1 - min(self.ratio, 1 / self.ratio), self.relative).p

    def interval(self, alpha: float) -> tuple[float, float]:
        least = Estimate(1, self.relative).interval(alpha)[0] or 0
        reach = -np.log(least) if least > 0 else np.inf
        return self.mean - reach, self.mean + reach
