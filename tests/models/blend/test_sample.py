"""How much evidence the training rows hold, and how they are thinned."""

import numpy as np
import pytest

from vintagelab.models.blend.sample import Sample


def test_a_loan_counts_once_however_often_it_is_seen_and_whatever_it_stands_for():
    y = np.array([1, 1, 1, 1, 0, 0, 0])
    sample = Sample.of(y, np.array([7, 7, 8, 8, 1, 2, 3]), np.array([1, 1, 1, 1, 50, 50, 50]))
    assert sample.class_sizes == pytest.approx([3, 2])
    assert sample.evidence == pytest.approx([0.5, 0.5, 0.5, 0.5, 1, 1, 1])


def test_thinning_keeps_every_event_and_the_weighted_means():
    rng = np.random.default_rng(0)
    y = (np.arange(50_000) < 100).astype(int)
    weights = rng.lognormal(size=50_000)
    rows, thin = Sample.of(y, None, weights).thinned(30, 500, 10_000, rng)
    assert thin.y.sum() == 100
    assert len(rows) == pytest.approx(3_100, rel=0.06)
    assert np.bincount(thin.y, thin.weights) == pytest.approx(np.bincount(y, weights))
    is_heavy = weights > 2
    assert np.average(is_heavy[rows], weights=thin.weights) == pytest.approx(
        np.average(is_heavy, weights=weights), abs=0.03
    )
