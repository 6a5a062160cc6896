"""Logistic regression by Newton's method, plain and along a lasso or elastic-net path."""

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit, logit
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import enet_path

from vintagelab.designs.sampling import stratified_folds
from vintagelab.models.likelihood import Likelihood, State
from vintagelab.models.weights import Weights

_MAX_HALVINGS = 20


class _LinearModel(ClassifierMixin, BaseEstimator):
    coef_: np.ndarray
    intercept_: float
    classes_ = np.array([0, 1])

    def decision_function(self, x: sparse.csr_matrix) -> np.ndarray:
        return x @ self.coef_ + self.intercept_

    def predict_proba(self, x: sparse.csr_matrix) -> np.ndarray:
        probability = expit(self.decision_function(x))
        return np.column_stack([1 - probability, probability])


class Logistic(_LinearModel):
    """Maximum likelihood. `ridge` adds ridge * sum(coef^2) / 2 to the total log loss.

    Where the classes separate, some coefficients have no finite estimate, and any solver returns wherever
    it happened to stop. Those coefficients alone get a weak normal prior, which `separation_prior` scales.
    """

    def __init__(
        self, ridge: float = 0.0, separation_prior: float = 2.5, max_iter: int = 100, tol: float = 1e-6
    ) -> None:
        self.ridge, self.separation_prior, self.max_iter, self.tol = ridge, separation_prior, max_iter, tol

    def fit(self, x: sparse.csr_matrix, y: np.ndarray, sample_weight: Weights = None) -> "Logistic":
        likelihood = Likelihood(x, y, np.ones((len(y), 1), bool), sample_weight)
        ridges = np.append(np.full(x.shape[1], float(self.ridge)), 0)
        start = np.append(np.zeros(x.shape[1]), logit(np.clip(y @ likelihood.weights[:, 0], 1e-9, 1 - 1e-9)))
        # The usual case, a level with no events, is known beforehand; it saves a long walk towards infinity.
        is_separated = (x.T @ y == 0) & (x.T @ np.ones(len(y)) > 0.5) & (not self.ridge)
        for _ in range(2):
            ridges[:-1][is_separated] = 1 / self.separation_prior**2
            beta, last_step = self._newton(likelihood, start, ridges / likelihood.sizes[0])
            # Newton's steps vanish at a finite optimum, but stay large for a coefficient that
            # heads for infinity.
            escaping = (np.abs(last_step[:-1]) > 0.3) & self.converged_ & (ridges[:-1] == 0)
            is_separated |= escaping
            if not escaping.any():
                break
        self.coef_, self.intercept_, self.separated_ = (
            beta[:-1],
            float(beta[-1]),
            np.flatnonzero(is_separated),
        )
        return self

    def _newton(
        self, likelihood: Likelihood, beta: np.ndarray, ridges: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        state = likelihood.at(beta[None])
        tolerance, step, self.converged_ = self.tol * state.loss[0], np.zeros_like(beta), False
        for _ in range(self.max_iter):
            gradient = state.gradient[0] + ridges * beta
            hessian = likelihood.hessians(state)[0] + np.diag(ridges)
            # Slight damping makes collinear columns share a coefficient, and leaves the optimum where it is.
            damped = hessian + np.diag(1e-9 * hessian.diagonal() + 1e-14)
            step = -linalg.cho_solve(linalg.cho_factor(damped), gradient)
            self.converged_ = bool(-gradient @ step <= tolerance)
            before = state.loss[0] + ridges @ beta**2 / 2
            for _ in range(_MAX_HALVINGS):
                state = likelihood.at((beta + step)[None])
                if state.loss[0] + ridges @ (beta + step) ** 2 / 2 <= before + 1e-12:
                    break
                step /= 2
            beta = beta + step
            if self.converged_:
                break
        return beta, step


class PenalisedLogistic(_LinearModel):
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
        self.l1_ratio, self.penalties, self.smallest_share, self.folds = (
            l1_ratio,
            penalties,
            smallest_share,
            folds,
        )
        self.penalty_share, self.tol, self.random_state = penalty_share, tol, random_state

    def fit(
        self,
        x: sparse.csr_matrix,
        y: np.ndarray,
        sample_weight: Weights = None,
        groups: np.ndarray | None = None,
    ) -> "PenalisedLogistic":
        inside = np.ones((len(y), 1), bool)
        shares = np.geomspace(
            1, self.penalty_share or self.smallest_share, 6 if self.penalty_share else self.penalties
        )
        if not self.penalty_share:
            fold = stratified_folds(
                y, np.arange(len(y)) if groups is None else groups, self.folds, self.random_state or 0
            )
            inside = np.column_stack([inside, fold[:, None] != np.unique(fold)])
        # The fit on all rows and the fits on the folds walk the path together, in one pass over the rows.
        likelihood = Likelihood(x, y, inside, sample_weight)
        beta = np.zeros((inside.shape[1], x.shape[1] + 1))
        beta[:, -1] = logit(np.clip(y @ likelihood.weights, 1e-9, 1 - 1e-9))
        state = likelihood.at(beta)
        spread = _column_spreads(likelihood.hessians(state)[0])
        largest = np.max(np.abs(state.gradient[0, :-1]) / spread) / self.l1_ratio
        tolerance, path, held_out_losses = self.tol * state.loss[0], [], []
        for share in shares:
            beta, state = self._descend(likelihood, beta, state, largest * share, spread, tolerance)
            path.append(beta[0])
            held_out_losses.append(state.loss_outside.sum())
        best = len(shares) - 1 if self.penalty_share else int(np.argmin(held_out_losses))
        self.coef_, self.intercept_, self.penalty_ = (
            path[best][:-1],
            float(path[best][-1]),
            largest * shares[best],
        )
        return self

    def _descend(
        self,
        likelihood: Likelihood,
        beta: np.ndarray,
        state: State,
        penalty: float,
        spread: np.ndarray,
        tolerance: float,
    ) -> tuple[np.ndarray, State]:
        """Proximal Newton steps at one penalty. The Hessian changes slowly, so it is seldom recomputed."""

        def objective(beta: np.ndarray, state: State) -> np.ndarray:
            standardised = beta[:, :-1] * spread
            size = self.l1_ratio * np.abs(standardised) + (1 - self.l1_ratio) * standardised**2 / 2
            return state.loss + penalty * size.sum(axis=1)

        for iteration in range(100):
            if iteration % 3 == 0:
                hessians = likelihood.hessians(state, exact=iteration > 0)
            problems = zip(hessians, state.gradient, beta, strict=True)
            step = np.array([self._proximal_step(*problem, penalty, spread) for problem in problems])
            if np.einsum("ki,kij,kj->k", step, hessians, step).max() <= tolerance:
                break
            before = objective(beta, state)
            for _ in range(_MAX_HALVINGS):
                state = likelihood.at(beta + step)
                worse = objective(beta + step, state) > before + tolerance
                if not worse.any():
                    break
                step[worse] /= 2
            beta = beta + step
        return beta, state

    def _proximal_step(
        self, hessian: np.ndarray, gradient: np.ndarray, beta: np.ndarray, penalty: float, spread: np.ndarray
    ) -> np.ndarray:
        """Minimise the penalised quadratic model over the columns that are in, or would come in."""
        means = hessian[-1, :-1] / hessian[-1, -1]
        slope = (gradient[:-1] - means * gradient[-1]) / spread
        step = np.zeros_like(beta)
        active = np.flatnonzero((beta[:-1] != 0) | (np.abs(slope) > penalty * self.l1_ratio * (1 + 1e-6)))
        if len(active):
            scale, start = spread[active], beta[active] * spread[active]
            gram = (
                hessian[np.ix_(active, active)] - np.outer(means[active], hessian[-1, active])
            ) / np.outer(scale, scale)
            gram[np.diag_indices_from(gram)] += 1e-6 * hessian[-1, -1]
            root, target = linalg.cholesky(gram, check_finite=False), gram @ start - slope[active]
            with config_context(skip_parameter_validation=True):
                solved = enet_path(
                    root,
                    linalg.solve_triangular(root, target, trans="T", check_finite=False),
                    l1_ratio=self.l1_ratio,
                    alphas=[penalty / len(active)],
                    precompute=gram,
                    Xy=target,
                    coef_init=start.copy(),
                    check_input=False,
                    tol=1e-7,
                )[1][:, 0]
            step[active] = np.where(solved == 0, -beta[active], (solved - start) / scale)
        step[-1] = -gradient[-1] / hessian[-1, -1] - means @ step[:-1]
        return step


def _column_spreads(hessian: np.ndarray) -> np.ndarray:
    """Standard deviations, from the Hessian at a fit with only an intercept, where every
    row weighs the same.
    """
    moments = hessian / hessian[-1, -1]
    variances = moments.diagonal()[:-1] - moments[-1, :-1] ** 2
    return np.sqrt(np.where(variances > 1e-10, variances, 1))
