"""Logistic regression by maximum likelihood."""

from typing import Self

import numpy as np
from scipy import sparse

from vintagelab.models.classifier import LogOddsClassifier
from vintagelab.models.likelihood import Likelihood, Optimum, newton, ridge_on_slopes
from vintagelab.models.weights import Weights, thinned

_ESCAPING_STEP = 0.3
"""Newton's steps vanish at a finite optimum, but stay near 1 for a coefficient that heads for infinity."""
_VANISHING_RIDGE = 1e-6
_STILL = 1e-3


class LinearModel(LogOddsClassifier):
    coef_: np.ndarray
    intercept_: float
    converged_: bool

    def decision_function(self, x: sparse.csr_matrix) -> np.ndarray:
        return x @ self.coef_ + self.intercept_


class Logistic(LinearModel):
    """Maximum likelihood. `ridge` adds ridge * sum(coef^2) / 2 to the total log loss.

    Where the classes separate, some coefficients have no finite estimate, and any solver returns wherever
    it happened to stop. Those coefficients alone get a normal prior, with `separation_prior` as its
    standard deviation. If that is False, the fit is the limit that maximum likelihood heads for: the one
    optimum under a ridge of a millionth.
    """

    def __init__(
        self, ridge: float = 0.0, separation_prior: float = 2.5, max_iter: int = 100, tol: float = 1e-6
    ) -> None:
        self.ridge = ridge
        self.separation_prior = separation_prior
        self.max_iter = max_iter
        self.tol = tol

    @property
    def has_prior(self) -> bool:
        return bool(self.separation_prior) and self.separation_prior < np.inf

    def fit(self, x: sparse.csr_matrix, y: np.ndarray, sample_weight: Weights = None) -> Self:
        if self.ridge < 0 or (self.separation_prior or 0) < 0:
            raise ValueError("ridge and separation_prior cannot be negative")
        likelihood = Likelihood(sparse.csr_matrix(x), y, sample_weight)
        ridges = ridge_on_slopes(x.shape[1], self.ridge)
        spread = self.separation_prior if self.has_prior and self.separation_prior is not True else 2.5
        # The usual case, a level with no events, is known beforehand; it saves a long walk towards infinity.
        is_present = likelihood.transposed @ likelihood.weights > 0.5
        has_no_event = (likelihood.transposed @ (likelihood.weights * y) == 0) & is_present & (not self.ridge)
        is_separated = has_no_event.copy()
        start = _rough_fit(likelihood, y)
        for _ in range(2):
            ridges[:-1][is_separated] = 1 / spread**2
            optimum = newton(likelihood, start, ridges, self.tol, self.max_iter)
            is_escaping = (np.abs(optimum.last_step[:-1]) > _ESCAPING_STEP) & (ridges[:-1] == 0)
            if not (optimum.converged and is_escaping.any()):
                break
            is_separated |= is_escaping
        if is_separated.any() and not self.has_prior:
            optimum = self._limit(likelihood, optimum.beta, has_no_event)
        self.coef_ = optimum.beta[:-1]
        self.intercept_ = float(optimum.beta[-1])
        self.converged_ = optimum.converged
        self.separated_ = np.flatnonzero(is_separated)
        return self

    def _limit(self, likelihood: Likelihood, beta: np.ndarray, has_no_event: np.ndarray) -> Optimum:
        # A level with no events ends near the point where the events expected of it equal the ridge's pull.
        expected = likelihood.at(beta).gradient[:-1][has_no_event]
        beta[:-1][has_no_event] -= np.log(np.maximum(expected / (20 * _VANISHING_RIDGE), 1))
        ridges = ridge_on_slopes(len(has_no_event), _VANISHING_RIDGE)
        return newton(likelihood, beta, ridges, _STILL, self.max_iter, until_still=True)


def _rough_fit(likelihood: Likelihood, y: np.ndarray) -> np.ndarray:
    """Where to start. On a large book a thinned sample does most of the walking."""
    rows, weights = thinned(y, likelihood.weights, per_rare_row=5, seed=0)
    if len(rows) == len(y):
        return likelihood.null_fit
    sample = Likelihood(likelihood.x[rows], y[rows], weights)
    return newton(sample, sample.null_fit, ridge_on_slopes(sample.x.shape[1], 0.5), tol=1e-3).beta
