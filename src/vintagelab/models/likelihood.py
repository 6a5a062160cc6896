"""The logistic likelihood of several fits on overlapping rows, evaluated together."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse


class State(NamedTuple):
    """One row of each array for each fit. Losses and gradients are means over the fit's own rows."""

    loss: np.ndarray
    loss_outside: np.ndarray
    """The total log loss on the rows that the fit leaves out."""
    gradient: np.ndarray
    probability: np.ndarray


class Likelihood:
    def __init__(self, x: sparse.csr_matrix, y: np.ndarray, inside: np.ndarray) -> None:
        """`inside` has a column for each fit, true for its rows. The intercept becomes the last coefficient."""
        self.x = sparse.hstack([x, sparse.csr_matrix(np.ones((len(y), 1)))], format="csr", dtype=np.float64)
        self.y, self.sizes = y[:, None].astype(np.float64), inside.sum(axis=0)
        self.weights = inside / self.sizes

    def at(self, beta: np.ndarray) -> State:
        log_odds = np.clip(self.x @ beta.T, -500, 500)
        odds = np.exp(log_odds)
        losses, probability = np.log1p(odds) - self.y * log_odds, odds / (1 + odds)
        loss = np.einsum("rk,rk->k", losses, self.weights)
        gradient = self.x.T @ ((probability - self.y) * self.weights)
        return State(loss, np.einsum("rk->k", losses) - loss * self.sizes, gradient.T, probability)

    def hessians(self, state: State) -> np.ndarray:
        weights = state.probability * (1 - state.probability) * self.weights
        lower = _weighted_products(
            self.x.indptr, self.x.indices, self.x.data, weights, self.x.shape[1]
        ).transpose(2, 0, 1)
        return lower + np.tril(lower, -1).transpose(0, 2, 1)


@njit(cache=True, nogil=True)
def _weighted_products(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, weights: np.ndarray, width: int
) -> np.ndarray:
    """The lower triangle of X' diag(w) X, for each column w of `weights`."""
    products = np.zeros((width, width, weights.shape[1]))
    for row in range(len(starts) - 1):
        for a in range(starts[row], starts[row + 1]):
            for b in range(starts[row], a + 1):
                for fit in range(weights.shape[1]):
                    products[columns[a], columns[b], fit] += values[a] * values[b] * weights[row, fit]
    return products
