"""Cuts each column into at most 128 bins, so that finding a split is counting and not sorting."""

from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from vintagelab.models.weights import Weights, of_rows

BINS = 128
_SHARES = np.arange(1, BINS // 2) / (BINS // 2)


class Binned(NamedTuple):
    codes: np.ndarray
    """A byte for each row and column: twice the bin, plus the row's label."""
    counts: np.ndarray
    """The bins in each column."""
    tops: np.ndarray
    """For each column and bin, the largest value in it."""
    edges: np.ndarray
    """For each column and bin, halfway from that to the next value."""

    @classmethod
    def of(cls, x: sparse.csr_matrix, y: np.ndarray, weights: Weights, order: Literal["C", "F"]) -> "Binned":
        """Order "C" suits trees that each see few of the rows, and "F" those that see most."""
        columns = sparse.csc_matrix(x)
        width = x.shape[1]
        binned = cls(
            np.empty(x.shape, np.uint8, order=order),
            np.full(width, 2),
            np.tile(np.arange(BINS, dtype=float), (width, 1)),
            np.full((width, BINS), 0.5),
        )
        binned.codes[:] = y.astype(np.uint8)[:, None]
        classes = [np.flatnonzero(y == label) for label in (0, 1)]
        for column in range(width):
            stored = slice(*columns.indptr[column : column + 2])
            rows = columns.indices[stored]
            if (columns.data[stored] == 1).all():
                binned.codes[rows, column] += 2
                continue
            values = np.zeros(len(y), np.float32)
            values[rows] = columns.data[stored]
            tops, edges = _tops_and_edges(values, classes, weights)
            binned.counts[column] = len(tops)
            binned.tops[column, : len(tops)] = tops
            binned.edges[column, : len(edges)] = edges
            binned.codes[:, column] += 2 * np.searchsorted(tops, values).astype(np.uint8)
        return binned


def _tops_and_edges(
    values: np.ndarray, classes: list[np.ndarray], weights: Weights
) -> tuple[np.ndarray, np.ndarray]:
    """Each class gives half of the cuts, so that they are fine where rare events lie."""
    ordered = np.sort(values)
    tops = ordered[np.append(ordered[1:] != ordered[:-1], True)]
    if len(tops) > BINS:
        quantiles = [_quantiles(values[rows], of_rows(weights, rows)) for rows in classes]
        tops = np.unique(np.concatenate([*quantiles, ordered[-1:]]))
    following = ordered[np.searchsorted(ordered, tops[:-1], side="right")]
    return tops, (tops[:-1].astype(float) + following) / 2


def _quantiles(values: np.ndarray, weights: Weights) -> np.ndarray:
    if weights is None:
        return np.sort(values)[np.ceil(_SHARES * len(values)).astype(int) - 1]
    return np.quantile(values, _SHARES, weights=weights, method="inverted_cdf")
