"""The logistic likelihood of several fits on overlapping rows, evaluated together."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from vintagelab.compiled import kernel
from vintagelab.models.weights import Weights, or_ones

_ROWS_FOR_CURVATURE = 20_000
_ROWS_FOR_A_LEVEL = 50
_LANES = 8
"""Fits whose Hessians are summed at once, as one vector operation."""


class State(NamedTuple):
    """One row of each array for each fit. Losses and gradients are means over the fit's own rows."""

    loss: np.ndarray
    loss_outside: np.ndarray
    """The total log loss on the rows that the fit leaves out."""
    gradient: np.ndarray
    probability: np.ndarray


class Likelihood:
    def __init__(
        self, x: sparse.csr_matrix, y: np.ndarray, inside: np.ndarray, weights: Weights = None
    ) -> None:
        """`inside` has a column for each fit, true for its rows.

        The intercept becomes the last coefficient.
        """
        self.x = sparse.hstack([x, sparse.csr_matrix(np.ones((len(y), 1)))], format="csr", dtype=np.float64)
        self.y = y[:, None].astype(np.float64)
        self.counts = or_ones(weights, len(y))
        self.sizes = self.counts @ inside
        self.weights = inside * self.counts[:, None] / self.sizes

    @cached_property
    def _thinned(self) -> tuple[np.ndarray, np.ndarray, sparse.csr_matrix]:
        """Rows that stand for the rest, and how many each stands for. Every row with a rare level is kept."""
        stride = max(1, len(self.y) // _ROWS_FOR_CURVATURE)
        is_rare = np.bincount(self.x.indices, minlength=self.x.shape[1]) < _ROWS_FOR_A_LEVEL * stride
        has_rare = abs(self.x) @ is_rare > 0
        rows = np.flatnonzero(has_rare | (np.arange(len(self.y)) % stride == 0))
        return rows, np.where(has_rare[rows], 1, stride)[:, None], self.x[rows]

    def at(self, beta: np.ndarray) -> State:
        log_odds = np.clip(self.x @ beta.T, -500, 500)
        odds = np.exp(log_odds)
        losses, probability = np.log1p(odds) - self.y * log_odds, odds / (1 + odds)
        loss = np.einsum("rk,rk->k", losses, self.weights)
        gradient = self.x.T @ ((probability - self.y) * self.weights)
        return State(loss, self.counts @ losses - loss * self.sizes, gradient.T, probability)

    def hessians(self, state: State, exact: bool = True) -> np.ndarray:
        """A rough Hessian changes the way to the optimum, but not where the optimum is."""
        is_thinned = not exact and len(self.y) >= 2 * _ROWS_FOR_CURVATURE
        rows, times, x = self._thinned if is_thinned else (slice(None), 1, self.x)
        weights = state.probability[rows] * (1 - state.probability[rows]) * self.weights[rows] * times
        lower = np.concatenate(
            [
                _weighted_products(x.indptr, x.indices.astype(np.uint32), x.data, weights, first, x.shape[1])
                for first in range(0, weights.shape[1], _LANES)
            ],
            axis=2,
        ).transpose(2, 0, 1)[: weights.shape[1]]
        return lower + np.tril(lower, -1).transpose(0, 2, 1)


@kernel(fastmath={"contract"})
def _weighted_products(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, weights: np.ndarray, first: int, width: int
) -> np.ndarray:
    """The lower triangle of X' diag(w) X, for the columns w of `weights` from `first` on."""
    products, lanes = np.zeros(width * width * _LANES), np.zeros(_LANES)
    for row in range(len(starts) - 1):
        for lane in range(min(_LANES, weights.shape[1] - first)):
            lanes[lane] = weights[row, first + lane]
        for a in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            for b in range(np.uint64(starts[row]), a + np.uint64(1)):
                at, product = np.uint64((columns[a] * width + columns[b]) * _LANES), values[a] * values[b]
                for lane in range(_LANES):
                    products[at + np.uint64(lane)] += product * lanes[lane]
    return products.reshape(width, width, _LANES)
