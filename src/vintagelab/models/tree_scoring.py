"""Scores a forest 64 loans to a machine word.

Each distinct threshold becomes a bitset of the loans at or below it. A node then splits a whole
block of loans with one AND, in place of a branch for every loan.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

_WORDS = 32
_BLOCK = 64 * _WORDS
_ONE = np.uint64(1)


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

    def total(self, x: np.ndarray) -> np.ndarray:
        """The sum over trees of each row's leaf."""
        return _total(x, *self)


@njit(cache=True, nogil=True)
def _total(
    x: np.ndarray,
    tests: np.ndarray,
    leaves: np.ndarray,
    thresholds: np.ndarray,
    starts: np.ndarray,
    depth: int,
) -> np.ndarray:
    totals = np.zeros(len(x) + _BLOCK)
    below = np.empty((len(thresholds), _WORDS), np.uint64)
    reaching, votes = np.empty((depth, _WORDS), np.uint64), np.zeros(_WORDS, np.uint64)
    for first in range(0, len(x), _BLOCK):
        _fill_bitsets(x[first : first + _BLOCK], thresholds, starts, below)
        block, top, leaf = totals[first : first + _BLOCK], -1, 0
        for test in tests:
            if top < 0:
                top = 0
                for word in range(_WORDS):
                    reaching[0, word] = ~np.uint64(0)
            if test >= 0:
                here, left, passing = reaching[top], reaching[top + 1], below[test]
                for word in range(_WORDS):
                    left[word] = here[word] & passing[word]
                    here[word] &= ~passing[word]
                top += 1
                continue
            # Nearly every leaf of a full tree is 0 or 1, so a tree's ones are gathered and added once.
            if leaves[leaf] == 1:
                for word in range(_WORDS):
                    votes[word] |= reaching[top, word]
            elif leaves[leaf] != 0:
                _add(reaching[top], leaves[leaf], block)
            top, leaf = top - 1, leaf + 1
            if top < 0:
                _add(votes, 1.0, block)
                for word in range(_WORDS):
                    votes[word] = 0
    return totals[: len(x)]


@njit(cache=True, inline="always")
def _add(rows: np.ndarray, value: float, totals: np.ndarray) -> None:
    for word in range(_WORDS):
        if bits := rows[word]:
            for bit in range(64):
                totals[np.uint64(64 * word + bit)] += value if (bits >> np.uint64(bit)) & _ONE else 0.0


@njit(cache=True, inline="always")
def _fill_bitsets(x: np.ndarray, thresholds: np.ndarray, starts: np.ndarray, below: np.ndarray) -> None:
    for column in range(x.shape[1]):
        first, stop = starts[column], starts[column + 1]
        for test in range(first, stop):
            for word in range(_WORDS):
                below[test, word] = 0
        for row in range(len(x) if stop > first else 0):
            place, span = first, stop - first
            while span > 1:  # a binary search without branches, which would mostly be mispredicted
                place += span // 2 * (thresholds[place + span // 2 - 1] < x[row, column])
                span -= span // 2
            below[place, row >> 6] |= np.uint64(x[row, column] <= thresholds[place]) << np.uint64(row & 63)
        for test in range(first + 1, stop):
            for word in range(_WORDS):
                below[test, word] |= below[test - 1, word]
