"""Is a count above its expectation, when the expectation is itself estimated and periods differ anyway?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import betainc, ndtri, stdtr

from vintagelab.stats.significance import Spread, holm
from vintagelab.verdicts import ALPHA, Answer

_LEAST_NOISE = 1e-9
_FEWEST_PERIODS = 3
_LEAST_PART = 0.5


class Excess(NamedTuple):
    """A negative binomial count: Poisson's noise, and that of its mean."""

    observed: float
    expected: float
    scale: float = 1.0
    """The weight of one event: the events' squared weights over their weights."""
    error: float = 0.0
    """The variance of the expectation, over its square."""
    unrest: Spread = Spread(0.0)
    """The relative variance by which one period differs from the next, beyond sampling."""
    grain: float = 0.0
    """What one more event among those behind the expectation would add to it."""

    def tail(self, ratio: float, above: bool) -> float:
        """The chance of this many or more (or fewer), were the true mean `ratio` times the expected one."""
        count = self.observed / self.scale
        # With that event added, the upper tail is that of the exact test of two Poisson counts.
        grain = self.grain if above else 0.0
        if not (expected := self.expected + grain):
            return 1.0
        mean = ratio * expected / self.scale
        error = (self.error * self.expected**2 + grain**2) / expected**2
        noise = max(error + self.unrest.variance, _LEAST_NOISE)
        share = mean * noise / (1 + mean * noise)
        if above:
            chance = betainc(count, 1 / noise, share) if count else 1.0
        else:
            chance = betainc(1 / noise, count + 1, 1 - share)
        if np.isinf(self.unrest.freedom):
            return float(chance)
        # The unrest is estimated, so the tail is widened as Student's t widens the normal's.
        # A few periods can look calm by chance, so a small estimate is not trusted to be small.
        part = max(self.unrest.variance / (1 / mean + noise), _LEAST_PART)
        freedom = self.unrest.freedom / part**2
        return float(stdtr(freedom, ndtri(np.clip(chance, 1e-300, 1 - 1e-16))))

    def limit(self, chance: float, upper: bool) -> float:
        """The ratio of true to expected beyond which the count would be as unlikely as `chance`."""

        def gap(log_ratio: float) -> float:
            return self.tail(np.exp(log_ratio), above=not upper) - chance

        if gap(-12) * gap(12) > 0:
            return np.inf if upper else 0.0
        return float(np.exp(brentq(gap, -12, 12, xtol=1e-9)))


def unrest_of(observed: np.ndarray, expected: np.ndarray, scale: np.ndarray) -> Spread:
    """How much the ratio of observed to expected steps from one period to the next, beyond sampling.

    Steps leave out a slow cycle, so one past crisis does not hide the next. Large periods count for more.
    The expectations are on the periods' common level. Under three periods there is no estimate.
    """
    is_usable = expected > 0
    if is_usable.sum() < _FEWEST_PERIODS:
        return Spread(0.0)
    ratio = observed[is_usable] / expected[is_usable]
    size = expected[is_usable] / scale[is_usable]
    sampling = 1 / size[1:] + 1 / size[:-1]
    level = (ratio[1:] * size[1:] + ratio[:-1] * size[:-1]) / (size[1:] + size[:-1])
    beyond = np.diff(ratio) ** 2 - level * sampling
    weight = 1 / np.maximum(sampling, np.median(sampling)) ** 2
    square_of_level = np.average(level**2, weights=weight)
    if not square_of_level:
        return Spread(0.0)
    variance = np.average(beyond, weights=weight) / square_of_level / 2
    variance *= 1 + 1 / len(ratio)  # the common level is itself their mean
    steps = weight.sum() ** 2 / (weight @ weight)
    # Neighbouring steps share a period.
    return Spread(max(float(variance), 0.0), float(2 * steps**2 / (3 * steps - 1)))


class JudgedExcess(NamedTuple):
    answer: Answer
    p_value: float
    low: float
    high: float
    """Limits of the true ratio. They allow for the whole family, and exclude 1 from below only on a `yes`."""


def judge_excesses(excesses: Sequence[Excess], matters: float) -> list[JudgedExcess]:
    """`yes` is Holm's verdict on doubled tails. `no` rules out a ratio of `matters`.

    >>> [judged.answer for judged in judge_excesses([Excess(60, 30), Excess(3, 2), Excess(200, 200)], 1.5)]
    ['yes', 'undecided', 'no']
    """
    raw = [min(1.0, 2 * excess.tail(1, above=True)) for excess in excesses]
    adjusted = [p for p in holm(raw) if p is not None]
    still_open = sum(p >= ALPHA for p in adjusted)
    judged = []
    for excess, own, p in zip(excesses, raw, adjusted, strict=True):
        looks = still_open
        if p < ALPHA:
            looks = round(p / own) if own else len(excesses)
        low = excess.limit(ALPHA / 2 / looks, upper=False)
        high = excess.limit(ALPHA / 2 / looks, upper=True)
        unshown: Answer = "no" if high < matters else "undecided"
        judged.append(JudgedExcess("yes" if p < ALPHA else unshown, p, low, high))
    return judged
