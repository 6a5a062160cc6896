"""Scores a forest 64 loans to a machine word.

Each distinct threshold becomes a bitset of the loans at or below it. A node then splits a whole
block of loans with one AND, in place of a branch for every loan.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from vintagelab.compiled import kernel, lowest_bit
from vintagelab.models.trees.binning import BINS, Binned

_WORDS = 64
_BLOCK = 64 * _WORDS
_ADD = -1
_SHALLOW = 4
"""A leaf deeper than this holds so few loans that they are best visited one by one."""


class Trees(NamedTuple):
    steps: np.ndarray
    """Rows of four places in a table of bitsets, which starts with one for each threshold: the last takes the
    second's loans that pass the first and the third's that fail it. A row that starts with `_ADD` instead
    adds the next of `addends` to the second's loans, which are those of a leaf at the third's depth."""
    addends: np.ndarray
    thresholds: np.ndarray
    """Sorted within each column."""
    column_starts: np.ndarray

    @classmethod
    def of(cls, columns: np.ndarray, thresholds: np.ndarray, values: np.ndarray, width: int) -> "Trees":
        """From every node of every tree, each before its left and then its right subtree.

        A negative column marks a leaf, and left is `x <= threshold`.
        """
        tests = np.full(len(columns), -1, np.int32)
        distinct = []
        starts = [0]
        by_column = np.argsort(columns.astype(np.int16 if width < 2**15 else int), kind="stable")
        for nodes in np.split(by_column, np.searchsorted(columns[by_column], np.arange(width)))[1:]:
            cuts, places = np.unique(thresholds[nodes], return_inverse=True)
            tests[nodes] = starts[-1] + places
            distinct.append(cuts)
            starts.append(starts[-1] + len(cuts))
        steps, addends = _steps(tests, values, starts[-1])
        return cls(steps, addends, np.concatenate(distinct), np.array(starts))

    @classmethod
    def on_bins(
        cls, binned: Binned, columns: np.ndarray, last_bins: np.ndarray, values: np.ndarray
    ) -> "Trees":
        """The same from nodes that each send the bins up to `last_bins` left."""
        is_split = columns >= 0
        places = columns[is_split] * BINS + last_bins[is_split]
        is_used = np.bincount(places, minlength=binned.edges.size) > 0
        used_before = np.append(0, np.cumsum(is_used))
        tests = np.full(len(columns), -1, np.int32)
        tests[is_split] = used_before[places]
        steps, addends = _steps(tests, values, int(used_before[-1]))
        return cls(steps, addends, binned.edges.ravel()[is_used], used_before[::BINS].copy())

    def total(self, x: sparse.csr_matrix) -> np.ndarray:
        """The sum over trees of each row's leaf. An absent entry is zero."""
        totals = np.zeros(x.shape[0] + _BLOCK)
        everyone = len(self.thresholds)
        size = (self.steps.max(initial=everyone) + 1) * _WORDS
        spare = np.zeros(size + 8, np.uint64)
        # Bitsets that start on a cache line are a third faster.
        bitsets = spare[-spare.ctypes.data % 64 // 8 :][:size].reshape(-1, _WORDS)
        bitsets[everyone] = ~np.uint64(0)
        rows = x.indptr.astype(np.int64)
        columns = x.indices.astype(np.int32, copy=False).view(np.uint32)
        values = x.data.astype(np.float32, copy=False)
        for first in range(0, x.shape[0], _BLOCK):
            block = rows[first : first + _BLOCK + 1]
            _fill_bitsets(block, columns, values, self.thresholds, self.column_starts, bitsets[:everyone])
            _take_steps(self.steps, self.addends, bitsets, totals[first : first + _BLOCK])
        return totals[: x.shape[0]]


@kernel()
def _steps(tests: np.ndarray, values: np.ndarray, everyone: int) -> tuple[np.ndarray, np.ndarray]:
    """Nearly every leaf of a full tree is 0 or 1, so a tree's ones are gathered upwards and added once.

    For any other leaf, the loans that reach it are traced down from the root. From `everyone` on, each depth
    has three bitsets: the loans that reach it, and those that get a 1 in its left and in its right node.
    """
    nobody = everyone + 1
    depth = 0
    traced = 0
    path = np.empty(len(tests), np.int64)
    lefts = np.empty(len(tests), np.int64)  # -1 while in the left
    steps = [(_ADD, nobody, 0, 0)]
    addends = [0.0]
    for node, test in enumerate(tests):
        if test >= 0:
            path[depth] = test
            lefts[depth] = -1
            depth += 1
            continue
        if values[node] not in (0.0, 1.0):
            for level in range(traced, depth):
                reaching = everyone + 3 * level
                left, right = (reaching, nobody) if lefts[level] < 0 else (nobody, reaching)
                steps.append((path[level], left, right, reaching + 3))
            traced = depth
            steps.append((_ADD, everyone + 3 * depth, depth, 0))
            addends.append(values[node])
        ones = everyone if values[node] == 1 else nobody
        while depth and lefts[depth - 1] >= 0:
            depth -= 1
            if (lefts[depth], ones) == (everyone, nobody):
                ones = path[depth]
            elif lefts[depth] != ones:
                place = everyone + 3 * depth + (1 if depth and lefts[depth - 1] < 0 else 2)
                steps.append((path[depth], lefts[depth], ones, place))
                ones = place
        traced = min(traced, max(depth - 1, 0))
        if depth:
            lefts[depth - 1] = ones
        elif ones != nobody:
            steps.append((_ADD, ones, 0, 0))
            addends.append(1.0)
    return np.array(steps).astype(np.int32), np.array(addends)


@kernel()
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
        home = np.uint64(row >> 6)
        bit = np.uint64(1) << np.uint64(row & 63)
        for entry in range(np.uint64(rows[row]), np.uint64(rows[row + 1])):
            column = columns[entry]
            value = values[entry]
            place = starts[column]
            span = starts[column + 1] - starts[column]
            stored[column, home] |= bit
            if span:
                while span > 1:  # a binary search without branches, which would mostly be mispredicted
                    place += (span >> 1) * (thresholds[np.uint64(place + (span >> 1) - 1)] < value)
                    span -= span >> 1
                below[np.uint64(place), home] |= bit * np.uint64(value <= thresholds[np.uint64(place)])
    for column in range(len(stored)):
        for test in range(starts[column], starts[column + 1]):
            lower = max(test - 1, starts[column])
            zero_passes = np.uint64(thresholds[test] >= 0)
            for word in range(_WORDS):
                below[test, word] |= below[lower, word] | ~stored[column, word] * zero_passes


@kernel()
def _take_steps(steps: np.ndarray, addends: np.ndarray, bitsets: np.ndarray, totals: np.ndarray) -> None:
    # A flat array, unsigned offsets and a length unknown to the compiler make the loop a vector operation.
    flat = bitsets.ravel()
    words = np.uint64(bitsets.shape[1])
    added = 0
    for at in range(len(steps)):
        if steps[at, 0] == _ADD:
            if steps[at, 2] > _SHALLOW:
                _add_to_few(bitsets[steps[at, 1]], addends[added], totals)
            else:
                _add(bitsets[steps[at, 1]], addends[added], totals)
            added += 1
            continue
        test = np.uint64(steps[at, 0]) * words
        left = np.uint64(steps[at, 1]) * words
        right = np.uint64(steps[at, 2]) * words
        result = np.uint64(steps[at, 3]) * words
        for word in range(words):
            passing = flat[test + word]
            flat[result + word] = flat[left + word] & passing | flat[right + word] & ~passing


@kernel()
def _add(rows: np.ndarray, value: float, totals: np.ndarray) -> None:
    for word in range(_WORDS):
        bits = rows[word]
        if bits:
            for bit in range(64):
                is_in = bits & (np.uint64(1) << np.uint64(bit))
                addend = value if is_in else 0.0
                totals[np.uint64(64 * word + bit)] += addend


@kernel()
def _add_to_few(rows: np.ndarray, value: float, totals: np.ndarray) -> None:
    occupied = np.uint64(0)
    for word in range(_WORDS):
        occupied |= np.uint64(rows[word] != 0) << np.uint64(word)
    while occupied:
        word = lowest_bit(occupied)
        occupied &= occupied - np.uint64(1)
        bits = rows[np.uint64(word)]
        while bits:
            totals[np.uint64(64 * word + lowest_bit(bits))] += value
            bits &= bits - np.uint64(1)
