"""Scores a forest 64 loans to a machine word.

Each distinct threshold becomes a bitset of the loans at or below it. A node then splits a whole
block of loans with one AND, in place of a branch for every loan.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

_WORDS = 64
_BLOCK = 64 * _WORDS


class Trees(NamedTuple):
    tests: np.ndarray
    """Every node of every tree, each before its left and then its right subtree: a place in
    `thresholds`, or -1 for a leaf."""
    leaves: np.ndarray
    thresholds: np.ndarray
    """Sorted within each column."""
    column_starts: np.ndarray
    depth: int

    @classmethod
    def of(cls, columns: np.ndarray, thresholds: np.ndarray, values: np.ndarray, width: int) -> "Trees":
        """From the nodes in that order. A negative column marks a leaf; left is `x <= threshold`."""
        tests, distinct, starts = np.full(len(columns), -1, np.int32), [], [0]
        by_column = np.argsort(columns.astype(np.int16 if width < 2**15 else int), kind="stable")
        for nodes in np.split(by_column, np.searchsorted(columns[by_column], np.arange(width)))[1:]:
            cuts, places = np.unique(thresholds[nodes], return_inverse=True)
            tests[nodes] = starts[-1] + places
            distinct.append(cuts)
            starts.append(starts[-1] + len(cuts))
        level = np.cumsum(np.where(tests < 0, -1, 1))
        depth = int((level - np.minimum.accumulate(np.minimum(level, 0))).max()) + 2
        return cls(tests, values[tests < 0], np.concatenate(distinct), np.array(starts), depth)

    def total(self, x: sparse.csr_matrix) -> np.ndarray:
        """The sum over trees of each row's leaf. An absent entry is zero."""
        totals = np.zeros(x.shape[0] + _BLOCK)
        below = np.empty((len(self.thresholds), _WORDS), np.uint64)
        rows, columns = x.indptr.astype(np.int64), x.indices.astype(np.uint32)
        for first in range(0, x.shape[0], _BLOCK):
            _fill_bitsets(
                rows[first : first + _BLOCK + 1], columns, x.data, self.thresholds, self.column_starts, below
            )
            _add_trees(self.tests, self.leaves, self.depth, below, totals[first : first + _BLOCK])
        return totals[: x.shape[0]]


@njit(cache=True, nogil=True)
def _fill_bitsets(
    rows: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    thresholds: np.ndarray,
    starts: np.ndarray,
    below: np.ndarray,
) -> None:
    """Mark each row at the first threshold that it passes, then carry the marks up
    through the higher ones.
    """
    stored = np.zeros((len(starts) - 1, _WORDS), np.uint64)
    for test in range(len(below)):
        for word in range(_WORDS):
            below[test, word] = 0
    for row in range(len(rows) - 1):
        home, bit = np.uint64(row >> 6), np.uint64(1) << np.uint64(row & 63)
        for entry in range(np.uint64(rows[row]), np.uint64(rows[row + 1])):
            column, value = columns[entry], values[entry]
            place, span = starts[column], starts[column + 1] - starts[column]
            stored[column, home] |= bit
            if span:
                while span > 1:  # a binary search without branches, which would mostly be mispredicted
                    place += (span >> 1) * (thresholds[np.uint64(place + (span >> 1) - 1)] < value)
                    span -= span >> 1
                below[np.uint64(place), home] |= bit * np.uint64(value <= thresholds[np.uint64(place)])
    for column in range(len(stored)):
        for test in range(starts[column], starts[column + 1]):
            lower, zero_passes = max(test - 1, starts[column]), np.uint64(thresholds[test] >= 0)
            for word in range(_WORDS):
                below[test, word] |= below[lower, word] | ~stored[column, word] * zero_passes


@njit(cache=True, nogil=True)
def _add_trees(
    tests: np.ndarray, leaves: np.ndarray, depth: int, below: np.ndarray, totals: np.ndarray
) -> None:
    """Walk each tree with a stack of the loans that reach each node still to be visited."""
    reaching, votes, passing = np.zeros(depth * _WORDS, np.uint64), np.zeros(_WORDS, np.uint64), below.ravel()
    # Flat arrays, unsigned offsets and a length unknown to the compiler make these loops vector operations.
    words = np.uint64(below.shape[1])
    top, leaf, has_votes = -1, 0, False
    for test in tests:
        if top < 0:
            top = 0
            for word in range(words):
                reaching[word] = ~np.uint64(0)
        here = np.uint64(top * _WORDS)
        if test >= 0:
            left, bitset = here + np.uint64(_WORDS), np.uint64(test * _WORDS)
            for word in range(words):
                loans = reaching[here + word]
                reaching[left + word] = loans & passing[bitset + word]
                reaching[here + word] = loans & ~passing[bitset + word]
            top += 1
            continue
        # Nearly every leaf of a full tree is 0 or 1, so a tree's ones are gathered and added once.
        if leaves[leaf] == 1:
            has_votes = True
            for word in range(words):
                votes[word] |= reaching[here + word]
        elif leaves[leaf] != 0:
            _add(reaching[here : here + words], leaves[leaf], totals)
        top, leaf = top - 1, leaf + 1
        if top < 0 and has_votes:
            _add(votes, 1.0, totals)
            has_votes = False
            for word in range(words):
                votes[word] = 0


@njit(cache=True)
def _add(rows: np.ndarray, value: float, totals: np.ndarray) -> None:
    for word in range(_WORDS):
        bits = rows[word]
        if bits:
            for bit in range(64):
                is_in = bits & (np.uint64(1) << np.uint64(bit))
                addend = value if is_in else 0.0
                totals[np.uint64(64 * word + bit)] += addend
