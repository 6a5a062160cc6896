"""Aalen and Johansen's cumulative incidence month by month, with late entry and sampling weights."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv


class Lives(NamedTuple):
    """Groups of loans that were at risk in months `entry` + 1 to `duration`, and ended alike."""

    entry: np.ndarray
    duration: np.ndarray
    is_event: np.ndarray
    has_left: np.ndarray
    """It ended by any cause, and so is not censored."""
    weight: np.ndarray
    squares: np.ndarray
    """The sum of the group's squared weights."""


class Curve(NamedTuple):
    """Each array starts at month 1."""

    at_risk: np.ndarray
    events: np.ndarray
    exits: np.ndarray
    rate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    error: np.ndarray


def ratio_or_zero(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.zeros(whole.shape), where=whole > 1e-12)


def incidence_curve(lives: Lives) -> Curve:
    """The curve, up to the last month before nobody is at risk. Somebody must be in month 1.

    The error is the infinitesimal jackknife's. The 95% interval is Clopper and Pearson's at the number of
    loans that would give that error, so a curve with no event yet still has an upper limit.

    >>> ones = np.ones(4)
    >>> ended = np.array([True, False, True, False])
    >>> incidence_curve(Lives(0 * ones, np.array([1, 1, 2, 3]), ended, ended, ones, ones)).rate
    array([0.25 , 0.625, 0.625])
    """
    month = np.arange(1, lives.duration.max() + 1)
    is_at_risk = (lives.entry[:, None] < month) & (month <= lives.duration[:, None])
    unbroken = np.logical_and.accumulate(is_at_risk.any(axis=0))
    is_at_risk = is_at_risk[:, unbroken]
    ends = month[unbroken] == lives.duration[:, None]
    has_event = ends & lives.is_event[:, None]
    leaves = ends & lives.has_left[:, None]

    at_risk = lives.weight @ is_at_risk
    events = lives.weight @ has_event
    leavers = lives.weight @ leaves
    hazard = events / at_risk
    leaving = leavers / at_risk
    surviving = np.append(1, np.cumprod(1 - leaving)[:-1])
    rate = np.cumsum(surviving * hazard).clip(0, 1)

    of_events = (has_event - is_at_risk * hazard) * surviving / at_risk
    of_leaving = (leaves - is_at_risk * leaving) * ratio_or_zero(1 / at_risk, 1 - leaving)
    influence = np.cumsum(of_events + of_leaving * rate, axis=1) - rate * np.cumsum(of_leaving, axis=1)
    variance = lives.squares @ influence**2

    followed = at_risk**2 / (lives.squares @ is_at_risk) / surviving.clip(1e-12)
    is_inside = (rate > 0) & (rate < 1 - 1e-12) & (variance > 1e-24)
    size = np.where(is_inside, rate * (1 - rate) / variance.clip(1e-24), np.minimum.accumulate(followed))
    low = np.nan_to_num(betaincinv(size * rate, size * (1 - rate) + 1, 0.025), nan=0)
    high = np.nan_to_num(betaincinv(size * rate + 1, size * (1 - rate), 0.975), nan=1)
    return Curve(at_risk, events, (leavers - events).clip(0), rate, low, high, np.sqrt(variance))
