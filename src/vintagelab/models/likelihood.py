"""The logistic likelihood on a sparse matrix, and Newton's method. The intercept comes last."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import logit

from vintagelab.compiled import kernel
from vintagelab.models.weights import Weights, or_ones

MAX_HALVINGS = 20
_DENSE = 0.5
_NARROW = 20
"""On a matrix that is fuller and wider than these, BLAS beats our kernel."""
_BLOCK_ROWS = 4096


class State(NamedTuple):
    """The total log loss at some coefficients, its gradient, and each row's probability."""

    loss: float
    gradient: np.ndarray
    probability: np.ndarray


class Likelihood:
    def __init__(self, x: sparse.csr_matrix, y: np.ndarray, weights: Weights = None) -> None:
        self.x = sparse.csr_matrix((x.data.astype(float, copy=False), x.indices, x.indptr), x.shape)
        self.transposed = self.x.T
        self.y = y.astype(float)
        self.weights = or_ones(weights, len(y))
        self.size = float(self.weights.sum())
        rate = np.clip(self.y @ self.weights / self.size, 1e-9, 1 - 1e-9)
        self.null_fit = np.append(np.zeros(x.shape[1]), logit(rate))
        self.null_loss = -self.size * (rate * np.log(rate) + (1 - rate) * np.log1p(-rate))

    def log_odds(self, beta: np.ndarray) -> np.ndarray:
        return self.x @ beta[:-1] + beta[-1]

    def at(self, beta: np.ndarray) -> State:
        loss, odds = self._loss_and_odds(beta)
        probability = odds / (1 + odds)
        residuals = (probability - self.y) * self.weights
        return State(loss, np.append(self.transposed @ residuals, residuals.sum()), probability)

    def loss(self, beta: np.ndarray) -> float:
        return self._loss_and_odds(beta)[0]

    def _loss_and_odds(self, beta: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = self.log_odds(beta)
        held_down = np.minimum(log_odds, 500)
        odds = np.exp(held_down)
        losses = np.log1p(odds) - held_down + (1 - self.y) * log_odds
        return float(self.weights @ losses), odds

    def hessian(self, state: State, columns: np.ndarray | None = None) -> np.ndarray:
        """For these columns, by default all, and the intercept."""
        columns = np.arange(self.x.shape[1]) if columns is None else columns
        curvature = state.probability * (1 - state.probability) * self.weights
        if self.x.nnz > _DENSE * len(self.y) * self.x.shape[1] and len(columns) > _NARROW:
            return dense_products(self.x, curvature, columns)
        places = np.full(self.x.shape[1], -1, np.int32)
        places[columns] = np.arange(len(columns))
        starts = self.x.indptr.astype(np.int64)
        indices = self.x.indices.astype(np.int32, copy=False)
        half = weighted_products(starts, indices, self.x.data, curvature, places, len(columns) + 1)
        return half + half.T - np.diag(half.diagonal())


class Optimum(NamedTuple):
    beta: np.ndarray
    last_step: np.ndarray
    converged: bool


def newton(
    likelihood: Likelihood,
    beta: np.ndarray,
    ridges: np.ndarray,
    tol: float,
    max_iter: int = 100,
    until_still: bool = False,
) -> Optimum:
    """Minimise the loss plus sum(ridges * beta^2) / 2, starting from `beta`.

    It ends when a step would gain under `tol` of the null loss, or with `until_still` when a step would
    move no row's log-odds by `tol`.
    """
    state = likelihood.at(beta)
    step = np.zeros_like(beta)
    for _ in range(max_iter):
        gradient = state.gradient + ridges * beta
        hessian = likelihood.hessian(state)
        # Slight damping makes collinear columns share a coefficient, and leaves the optimum where it is.
        damping = (1e-13 if until_still else 1e-9) * hessian.diagonal() + 1e-14 * likelihood.size
        hessian[np.diag_indices_from(hessian)] += ridges + damping
        step = -linalg.cho_solve(linalg.cho_factor(hessian, check_finite=False), gradient, check_finite=False)
        left = (
            np.abs(likelihood.log_odds(step)).max()
            if until_still
            else -gradient @ step / likelihood.null_loss
        )
        if left <= tol:
            return Optimum(beta + step, step, True)
        before = state.loss + ridges @ beta**2 / 2
        for _ in range(MAX_HALVINGS):
            state = likelihood.at(beta + step)
            if state.loss + ridges @ (beta + step) ** 2 / 2 <= before + 1e-12 * likelihood.size:
                break
            step /= 2
        beta = beta + step
    return Optimum(beta, step, False)


def ridge_on_slopes(width: int, ridge: float) -> np.ndarray:
    return np.append(np.full(width, float(ridge)), 0)


def dense_products(x: sparse.csr_matrix, weights: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """X' diag(w) X, for these columns and then a column of ones."""
    products = np.zeros((len(columns) + 1, len(columns) + 1))
    for first in range(0, len(weights), _BLOCK_ROWS):
        roots = np.sqrt(weights[first : first + _BLOCK_ROWS, None])
        block = np.hstack([x[first : first + _BLOCK_ROWS].toarray().take(columns, axis=1) * roots, roots])
        products += block.T @ block
    return products


@kernel(fastmath={"contract"})
def weighted_products(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    places: np.ndarray,
    width: int,
) -> np.ndarray:
    """One triangle of X' diag(w) X. Column j goes to `places[j]`, unless that is -1; ones come last."""
    products = np.zeros(width * width)
    row_places = np.empty(width + 1, np.uint64)
    row_values = np.empty(width + 1)
    for row in range(len(weights)):
        count = np.uint64(0)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            place = places[np.uint32(columns[entry])]
            row_places[count] = place
            row_values[count] = values[entry]
            count += np.uint64(place >= 0)
        row_places[count] = width - 1
        row_values[count] = 1.0
        for one in range(count + np.uint64(1)):
            line = row_places[one] * np.uint64(width)
            scaled = weights[row] * row_values[one]
            for other in range(one + np.uint64(1)):
                products[line + row_places[other]] += scaled * row_values[other]
    return products.reshape(width, width)
