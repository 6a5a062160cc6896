"""Logistic regression along a lasso or elastic-net path."""

from typing import Self

import numpy as np
from scipy import sparse

from vintagelab.compiled import kernel
from vintagelab.designs.sampling import stratified_folds
from vintagelab.models.likelihood import MAX_HALVINGS, Likelihood
from vintagelab.models.linear import LinearModel
from vintagelab.models.weights import Weights, of_rows, thinned

_PATIENCE = 6
"""The path ends this many penalties past the best so far."""
_ROWS_PER_EVENT = 25
_MAX_STEPS = 100
_MAX_SWEEPS = 2_000
_NEARLY_IN = 0.9
"""The Hessian covers the columns that are in, and those whose pull is this near to bringing them in."""


class PenalisedLogistic(LinearModel):
    """The elastic net on standardised columns, with the penalty chosen by cross-validated log loss.

    `penalty_share` fixes the penalty instead, as a share of the smallest that zeroes every coefficient.
    """

    def __init__(
        self,
        l1_ratio: float = 1.0,
        penalties: int = 20,
        smallest_share: float = 0.01,
        folds: int = 5,
        penalty_share: float | None = None,
        tol: float = 1e-5,
        random_state: int | None = None,
    ) -> None:
        self.l1_ratio = l1_ratio
        self.penalties = penalties
        self.smallest_share = smallest_share
        self.folds = folds
        self.penalty_share = penalty_share
        self.tol = tol
        self.random_state = random_state

    def fit(
        self,
        x: sparse.csr_matrix,
        y: np.ndarray,
        sample_weight: Weights = None,
        groups: np.ndarray | None = None,
    ) -> Self:
        last_share = self.penalty_share or self.smallest_share
        if not (0 < self.l1_ratio <= 1 and last_share > 0):
            raise ValueError("l1_ratio and the penalty's share must be above 0, and l1_ratio at most 1")
        likelihood = Likelihood(sparse.csr_matrix(x), y, sample_weight)
        spread = _column_spreads(likelihood)
        descent = _Descent(likelihood, likelihood.null_fit, spread, self.l1_ratio)
        largest = np.max(np.abs(descent.state.gradient[:-1]) / spread) / likelihood.size / self.l1_ratio
        path = largest * np.geomspace(1, last_share, 6 if self.penalty_share else self.penalties)
        if self.penalty_share:
            for penalty in path:
                descent.settle(penalty, self.tol)
        else:
            penalty, start = self._cross_validate(likelihood, y, groups, spread, path)
            descent = _Descent(likelihood, start, spread, self.l1_ratio)
        self.converged_ = descent.settle(penalty, self.tol / 1000)
        self.coef_ = descent.beta[:-1] * (penalty < largest)
        self.intercept_ = float(descent.beta[-1])
        self.penalty_ = penalty
        return self

    def _cross_validate(
        self,
        likelihood: Likelihood,
        y: np.ndarray,
        groups: np.ndarray | None,
        spread: np.ndarray,
        path: np.ndarray,
    ) -> tuple[float, np.ndarray]:
        """The best penalty, and the mean of the folds' coefficients there."""
        seed = self.random_state or 0
        rows, weights = thinned(y, likelihood.weights, _ROWS_PER_EVENT, seed)
        fold_of = stratified_folds(y[rows], rows if groups is None else groups[rows], self.folds, seed)

        def part(mask: np.ndarray) -> Likelihood:
            return Likelihood(likelihood.x[rows[mask]], y[rows[mask]], of_rows(weights, mask))

        folds = []
        for fold in np.unique(fold_of):
            inside = part(fold_of != fold)
            folds.append((_Descent(inside, inside.null_fit, spread, self.l1_ratio), part(fold_of == fold)))
        losses: list[float] = []
        betas = []
        for penalty in path:
            for descent, _ in folds:
                descent.settle(penalty, self.tol)
            losses.append(sum(held.loss(descent.beta) for descent, held in folds))
            betas.append(np.mean([descent.beta for descent, _ in folds], axis=0))
            if len(losses) - np.argmin(losses) > _PATIENCE:
                break
        best = np.argmin(losses)
        return path[best], betas[best]


class _Descent:
    """One fit, moved from penalty to penalty by proximal Newton steps."""

    def __init__(self, likelihood: Likelihood, beta: np.ndarray, spread: np.ndarray, l1_ratio: float) -> None:
        self.likelihood = likelihood
        self.beta = beta
        self.state = likelihood.at(beta)
        self.spread = spread
        self.l1_ratio = l1_ratio

    def settle(self, penalty: float, tol: float) -> bool:
        """Whether it converged. The Hessian changes slowly, so it is seldom recomputed."""
        lasso = self.likelihood.size * penalty * self.l1_ratio * self.spread
        ridge = self.likelihood.size * penalty * (1 - self.l1_ratio) * self.spread**2
        tolerance = tol * self.likelihood.null_loss
        is_covered = np.zeros(len(lasso), bool)
        for taken in range(_MAX_STEPS):
            pull = np.abs(self.state.gradient[:-1])
            if taken % 3 == 0 or (pull > lasso)[~is_covered].any():
                is_covered = (self.beta[:-1] != 0) | (pull > _NEARLY_IN * lasso)
                columns = np.flatnonzero(is_covered)
                hessian = self.likelihood.hessian(self.state, columns)
                places = np.append(columns, len(lasso))
            moves = proximal_step(
                hessian,
                self.state.gradient[places],
                self.beta[places],
                lasso[columns],
                ridge[columns],
                tolerance / 1000,
            )
            if moves @ hessian @ moves <= tolerance:
                return True
            step = np.zeros_like(self.beta)
            step[places] = moves
            self._move(step, lasso, ridge, tolerance)
        return False

    def _move(self, step: np.ndarray, lasso: np.ndarray, ridge: np.ndarray, tolerance: float) -> None:
        def objective() -> float:
            return self.state.loss + lasso @ np.abs(self.beta[:-1]) + ridge @ self.beta[:-1] ** 2 / 2

        start = self.beta
        before = objective()
        for halvings in range(MAX_HALVINGS):
            self.beta = start + step / 2**halvings
            self.state = self.likelihood.at(self.beta)
            if objective() <= before + tolerance:
                break


@kernel(fastmath={"contract"})
def proximal_step(
    hessian: np.ndarray,
    gradient: np.ndarray,
    beta: np.ndarray,
    lasso: np.ndarray,
    ridge: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """The step that minimises the penalised quadratic model, by coordinate descent.

    The intercept, which is last, follows each move of a column, as if the columns were centred.
    """
    last = len(lasso)
    moved = beta.copy()
    slope = gradient.copy()
    for _ in range(_MAX_SWEEPS):
        largest_gain = 0.0
        for column in range(last):
            mean = hessian[last, column] / hessian[last, last]
            curvature = hessian[column, column] - mean * hessian[last, column] + 1e-9 * hessian[last, last]
            target = curvature * moved[column] - slope[column] + mean * slope[last]
            value = np.sign(target) * max(abs(target) - lasso[column], 0.0) / (curvature + ridge[column])
            change = value - moved[column]
            if change:
                moved[column] = value
                moved[last] -= mean * change
                largest_gain = max(largest_gain, curvature * change * change)
                for other in range(last + 1):
                    slope[other] += change * (hessian[column, other] - mean * hessian[last, other])
        if largest_gain <= tolerance:
            break
    moved[last] -= slope[last] / hessian[last, last]
    for place in range(last + 1):
        moved[place] -= beta[place]
    return moved


def _column_spreads(likelihood: Likelihood) -> np.ndarray:
    shares = likelihood.weights / likelihood.size
    x = likelihood.x
    squares = sparse.csr_matrix((x.data**2, x.indices, x.indptr), x.shape)
    variances = squares.T @ shares - (likelihood.transposed @ shares) ** 2
    return np.sqrt(np.where(variances > 1e-10, variances, 1))
