"""The cumulative incidence curve, against a slow twin."""

import numpy as np
import pytest

from vintagelab.stats.incidence_curve import Lives, incidence_curve


def slow_curve(entry, duration, cause, weight):
    surviving = 1.0
    rates = [0.0]
    for month in range(1, duration.max() + 1):
        at_risk = weight[(entry < month) & (month <= duration)].sum()
        rates.append(rates[-1] + surviving * weight[(duration == month) & (cause == 1)].sum() / at_risk)
        surviving *= 1 - weight[(duration == month) & (cause > 0)].sum() / at_risk
    return np.array(rates[1:])


@pytest.mark.parametrize("seed", range(3))
def test_rate_and_error_match_a_twin_under_late_entry_and_weights(seed):
    rng = np.random.default_rng(seed)
    duration = rng.integers(1, 9, 80)
    entry = rng.integers(duration) * (rng.random(80) < 0.3)
    cause = rng.integers(3, size=80)
    weight = rng.uniform(0.5, 5, 80)
    curve = incidence_curve(Lives(entry, duration, cause == 1, cause > 0, weight, weight**2))
    twin = slow_curve(entry, duration, cause, weight)
    nudged = np.array([slow_curve(entry, duration, cause, weight * (1 + 1e-6 * one)) for one in np.eye(80)])
    assert curve.rate == pytest.approx(twin)
    assert curve.error == pytest.approx(np.linalg.norm(nudged - twin, axis=0) / 1e-6, rel=1e-4)


@pytest.mark.parametrize(("events", "interval"), [(0, (0, 0.03622)), (5, (0.01643, 0.11283))])
def test_with_nothing_censored_the_interval_is_clopper_and_pearsons(events, interval):
    is_event = np.arange(100) < events
    ones = np.ones(100, int)
    curve = incidence_curve(Lives(0 * ones, ones, is_event, is_event, ones, ones))
    assert (curve.low[0], curve.high[0]) == pytest.approx(interval, abs=1e-5)
