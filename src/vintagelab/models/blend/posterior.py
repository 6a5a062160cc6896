"""A logistic regression with normal priors and linear constraints, on a dense design."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.linalg.lapack import dtrtri
from scipy.optimize import nnls
from scipy.special import expit

FLAT = 1e4
"""The prior variance of an intercept."""
_MOST_STEPS = 40
_CLOSE_ENOUGH = 0.02
"""A step that gains less log-likelihood than this leaves far less still to gain."""


class Prior(NamedTuple):
    means: np.ndarray
    variances: np.ndarray


class Estimate(NamedTuple):
    coefficients: np.ndarray
    factor: np.ndarray
    """The Cholesky factor of the posterior's precision, where the last step began."""
    gain: float

    @property
    def variances(self) -> np.ndarray:
        return np.square(dtrtri(self.factor, lower=True)[0]).sum(axis=0)


@dataclass(frozen=True)
class Regression:
    design: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    constraints: np.ndarray
    """Each row, times the coefficients, must be 0 or more."""

    def step(self, start: np.ndarray, prior: Prior) -> Estimate:
        """One step of Newton's method from a point that meets the constraints, halved until it gains."""
        log_odds = self._log_odds(start)
        gradient, curvature = self._derivatives(log_odds)
        factor = cholesky(curvature + np.diag(1 / prior.variances), lower=True, check_finite=False)
        move = cho_solve((factor, True), gradient - (start - prior.means) / prior.variances)
        move += self._push_inside(start + move, factor)
        shift = self._log_odds(move)
        before = self._loss(log_odds, start, prior)
        for length in 0.5 ** np.arange(20):
            gain = before - self._loss(log_odds + length * shift, start + length * move, prior)
            if gain > -1e-6:
                return Estimate(start + length * move, factor, gain)
        return Estimate(start, factor, 0.0)

    def solve(self, start: np.ndarray, prior: Prior) -> Estimate:
        estimate = self.step(start, prior)
        for _ in range(_MOST_STEPS):
            if estimate.gain < _CLOSE_ENOUGH:
                break
            estimate = self.step(estimate.coefficients, prior)
        return estimate

    def _log_odds(self, coefficients: np.ndarray) -> np.ndarray:
        return (self.design @ coefficients.astype(self.design.dtype)).astype(float)

    def _derivatives(self, log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = expit(log_odds)
        residuals = (self.weights * (self.y - chances)).astype(self.design.dtype)
        spreads = np.sqrt(self.weights * chances * (1 - chances)).astype(self.design.dtype)
        scaled = self.design * spreads[:, None]
        return (residuals @ self.design).astype(float), (scaled.T @ scaled).astype(float)

    def _loss(self, log_odds: np.ndarray, coefficients: np.ndarray, prior: Prior) -> float:
        penalty = np.sum((coefficients - prior.means) ** 2 / prior.variances) / 2
        return self.weights @ (np.logaddexp(0, log_odds) - self.y * log_odds) + penalty

    def _push_inside(self, target: np.ndarray, factor: np.ndarray) -> np.ndarray:
        """The shortest move, by the posterior's curvature, that meets the constraints. Solved as its dual."""
        if (self.constraints @ target >= 0).all():
            return np.zeros(len(target))
        normals = solve_triangular(factor, self.constraints.T, lower=True)
        normals /= np.linalg.norm(normals, axis=0) + 1e-300
        forces = nnls(normals, -factor.T @ target, maxiter=100 * len(self.constraints))[0]
        return solve_triangular(factor.T, normals @ forces)
