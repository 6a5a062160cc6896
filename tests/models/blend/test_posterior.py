"""The solver, against a general-purpose one."""

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize
from scipy.special import expit

from vintagelab.models.blend.posterior import Prior, Regression


@pytest.mark.parametrize("seed", range(4))
def test_it_finds_the_constrained_optimum(seed):
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(400, 5))
    y = rng.random(400) < expit(design @ rng.normal(size=5))
    weights = rng.uniform(0.5, 2, 400)
    constraints = rng.normal(size=(3, 5))
    prior = Prior(rng.normal(size=5), rng.uniform(0.1, 2, 5))

    def loss(beta):
        chances = expit(design @ beta)
        penalty = np.sum((beta - prior.means) ** 2 / prior.variances) / 2
        return penalty - weights @ np.log(np.where(y, chances, 1 - chances))

    slow = minimize(
        lambda beta: loss(beta) / 400, np.zeros(5), constraints=LinearConstraint(constraints, 0), tol=1e-12
    )
    found = Regression(design, y, weights, constraints).solve(np.zeros(5), prior)
    assert found.coefficients == pytest.approx(slow.x, abs=2e-3)
