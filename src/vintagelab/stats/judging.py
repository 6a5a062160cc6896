"""Turns a family of estimates into answers, with one chance of error for the whole family."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from vintagelab.stats.significance import holm
from vintagelab.verdicts import ALPHA, Answer


class Testable(Protocol):
    """An `Estimate`, or anything else whose interval at `alpha` excludes zero exactly when p is under it."""

    @property
    def mean(self) -> float: ...

    @property
    def p(self) -> float | None: ...

    def interval(self, alpha: float) -> tuple[float, float] | tuple[None, None]: ...


class Judged(NamedTuple):
    answer: Answer
    p_value: float | None
    mean: float
    low: float | None
    high: float | None
    """The interval allows for the whole family, and excludes zero exactly when `p_value` is significant."""


def judge(
    estimates: Sequence[Testable], matters: float, either_way: bool = False, alpha: float = ALPHA
) -> list[Judged]:
    """Is each mean above zero, or with `either_way` on either side of it? The tests are two-sided.

    `yes` is Holm's verdict at `alpha`. `no` means that the interval rules out an effect of `matters`.

    >>> from vintagelab.stats.significance import normal_test
    >>> estimates = [normal_test(0.05, 1e-4), normal_test(0.0, 1e-4), normal_test(0.0, 1e-6)]
    >>> [judged.answer for judged in judge(estimates, matters=0.01)]
    ['yes', 'undecided', 'no']
    """
    raw = [estimate.p for estimate in estimates]
    adjusted = holm(raw)
    still_open = sum(p is not None and p >= alpha for p in adjusted)
    judged = []
    for estimate, own, p in zip(estimates, raw, adjusted, strict=True):
        if own is None or p is None:
            judged.append(Judged("undecided", None, estimate.mean, None, None))
            continue
        looks = still_open if p >= alpha else p / own if own else len(estimates)
        low, high = estimate.interval(alpha / looks)
        assert low is not None and high is not None
        is_shown = p < alpha and (either_way or estimate.mean > 0)
        is_ruled_out = high < matters and (low > -matters or not either_way)
        answer: Answer = "yes" if is_shown else "no" if is_ruled_out else "undecided"
        judged.append(Judged(answer, p, estimate.mean, low, high))
    return judged
