"""The network and the neighbours against scikit-learn's."""

import numpy as np
import pytest
from models.fits import encoded
from scipy.special import expit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from vintagelab.models.neighbours import Neighbours
from vintagelab.models.network import Trainer


def test_the_network_trains_as_scikit_learns_does():
    x, y = encoded(700)
    x = x.toarray()
    weights = np.random.default_rng(0).uniform(1, 3, 700).astype(np.float32)
    trainer = Trainer([x.shape[1], 8, 4, 1], alpha=0.5, learning_rate=0.01, seed=3)
    library = MLPClassifier((8, 4), alpha=0.5, learning_rate_init=0.01, random_state=np.random.RandomState(3))
    for _ in range(3):
        trainer.run_epoch(x, y.astype(np.float32), weights)
        library.partial_fit(x, y, weights, classes=[0, 1])
    assert expit(trainer.log_odds(x)) == pytest.approx(library.predict_proba(x)[:, 1], abs=1e-4)


@pytest.mark.parametrize("params", [{}, {"p": 1}, {"weights": "distance"}])
def test_the_neighbours_equal_scikit_learns(params):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 4)).astype(np.float32)
    y = rng.integers(2, size=400)
    library = KNeighborsClassifier(9, **params).fit(x[:400], y)
    assert Neighbours(9, **params).fit(x[:400], y).predict_proba(x[400:]) == pytest.approx(
        library.predict_proba(x[400:]), abs=1e-5
    )
