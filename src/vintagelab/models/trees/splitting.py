"""The kernel that splits a tree's nodes, from histograms.

A tally is one integer that holds a count of rows above `SHIFT` bits of their weight, so that a row
joins a histogram in one addition. An entry of the bag holds a row's weight above its place in the codes.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from vintagelab.compiled import kernel, lowest_bit
from vintagelab.models.trees.binning import BINS

SHIFT = 32
_ONE_ROW = 1 << SHIFT
LOW = _ONE_ROW - 1
_NO_CUT = -1e300


class Rules(NamedTuple):
    tried_columns: int
    """Drawn at each node. More are drawn while all have been constant there."""
    depth: int
    leaf_rows: int = 1
    split_rows: int = 2
    leaf_weight: int = 1
    by_entropy: bool = False
    """Otherwise by Gini's impurity."""
    cuts_at_random: bool = False


@kernel(error_model="numpy")
def split_nodes(
    codes: np.ndarray,
    column_step: int,
    bin_counts: np.ndarray,
    tops: np.ndarray,
    bag: np.ndarray,
    rules: Rules,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's column, last bin, rows, weight and events; and its gain. It sorts the bag by leaf."""
    np.random.seed(seed)
    nodes = np.empty((2 * len(bag), 5), np.int64)
    gains = np.empty(2 * len(bag))
    histogram = np.zeros(2 * BINS, np.int64)
    columns = np.arange(len(bin_counts))
    spare = np.empty(len(bag), np.int64)
    everyone = 0
    with_event = 0
    for entry in bag:
        everyone += _ONE_ROW + (entry >> SHIFT)
        with_event += (_ONE_ROW + (entry >> SHIFT)) * (codes[entry & LOW] & 1)
    waiting = [(0, 0, everyone, with_event)]
    count = 0
    while waiting:
        start, depth, everyone, with_event = waiting.pop()
        size = everyone >> SHIFT
        entries = bag[start : start + size]
        best = (_NO_CUT, (0, 1), 0, 0)
        chosen = -1
        if (
            depth < rules.depth
            and size >= max(rules.split_rows, 2 * rules.leaf_rows)
            and 0 < with_event < everyone
        ):
            any_varies = False
            for drawn in range(len(columns)):
                if drawn >= rules.tried_columns and any_varies:
                    break
                if rules.tried_columns < len(columns):
                    other = drawn + int(np.random.random() * (len(columns) - drawn))
                    columns[drawn], columns[other] = columns[other], columns[drawn]
                column = columns[drawn]
                occupied = _count(
                    codes, column * column_step, bin_counts[column], entries, everyone, with_event, histogram
                )
                cut, varies = _best_cut(histogram, occupied, tops, column, everyone, with_event, rules)
                any_varies |= varies
                if cut[0] > best[0]:
                    best = cut
                    chosen = column
        purity, gap, left, left_with_event = best
        last_bin = _bin_below(tops, chosen, gap[0], gap[1], 0.5)
        nodes[count, 0] = chosen
        nodes[count, 1] = last_bin
        nodes[count, 2] = size
        nodes[count, 3] = everyone & LOW
        nodes[count, 4] = with_event & LOW
        gains[count] = 0.0
        if chosen >= 0:
            gains[count] = purity - _purity(everyone, with_event, rules.by_entropy)
            _partition(codes, chosen * column_step, last_bin, entries, spare)
            waiting.append(
                (start + (left >> SHIFT), depth + 1, everyone - left, with_event - left_with_event)
            )
            waiting.append((start, depth + 1, left, left_with_event))
        count += 1
    return nodes[:count].copy(), gains[:count].copy()


@kernel(inline="always")
def _count(
    codes: np.ndarray,
    offset: int,
    bins: int,
    entries: np.ndarray,
    everyone: int,
    with_event: int,
    histogram: np.ndarray,
) -> tuple[Any, Any]:
    """Fill the histogram of one column. The two words have a bit for each bin that is not empty."""
    if bins == 2:  # sums in registers, since additions to one place in memory wait for each other
        upper = 0
        upper_with_event = 0
        for entry in entries:
            code = np.int64(codes[np.uint64(offset + (entry & LOW))])
            tally = (_ONE_ROW + (entry >> SHIFT)) & -(code >> 1)
            upper += tally
            upper_with_event += tally & -(code & 1)
        histogram[1] = with_event - upper_with_event
        histogram[0] = everyone - upper - histogram[1]
        histogram[2] = upper - upper_with_event
        histogram[3] = upper_with_event
        return (upper < everyone) + 2 * (upper > 0), 0
    low = np.int64(0)
    high = np.int64(0)
    if len(entries) > BINS:
        for entry in entries:
            histogram[codes[np.uint64(offset + (entry & LOW))]] += _ONE_ROW + (entry >> SHIFT)
        for place in range(64):
            low |= np.int64(histogram[2 * place] + histogram[2 * place + 1] > 0) << place
            high |= np.int64(histogram[2 * place + 128] + histogram[2 * place + 129] > 0) << place
        return low, high
    for entry in entries:
        code = np.int64(codes[np.uint64(offset + (entry & LOW))])
        histogram[np.uint64(code)] += _ONE_ROW + (entry >> SHIFT)
        low |= (1 - (code >> 7)) << (code >> 1 & 63)
        high |= (code >> 7) << (code >> 1 & 63)
    return low, high


@kernel(inline="always")
def _best_cut(
    histogram: np.ndarray,
    occupied: tuple[int, int],
    tops: np.ndarray,
    column: int,
    everyone: int,
    with_event: int,
    rules: Rules,
) -> tuple[tuple[float, tuple[int, int], int, int], bool]:
    """A cut's purity, the bins either side and its left tallies; and whether the column varies.

    It leaves the histogram empty.
    """
    random_bin = _random_bin(occupied, tops, column) if rules.cuts_at_random else -1
    best = (_NO_CUT, (0, 1), 0, 0)
    left = 0
    left_with_event = 0
    previous = -1
    varies = False
    for word in range(2):
        bits = occupied[word]
        while bits:
            here = 64 * word + lowest_bit(bits)
            bits &= bits - 1
            varies = previous >= 0
            right = everyone - left
            is_allowed = min(left, right) >> SHIFT >= rules.leaf_rows
            is_allowed &= min(left & LOW, right & LOW) >= rules.leaf_weight
            if is_allowed and (random_bin < 0 or previous <= random_bin < here):
                purity = _purity(left, left_with_event, rules.by_entropy)
                purity += _purity(right, with_event - left_with_event, rules.by_entropy)
                if purity > best[0]:
                    gap = (previous, here) if random_bin < 0 else (random_bin, random_bin + 1)
                    best = (purity, gap, left, left_with_event)
            place = np.uint64(2 * here)
            left += histogram[place] + histogram[place + np.uint64(1)]
            left_with_event += histogram[place + np.uint64(1)]
            histogram[place] = 0
            histogram[place + np.uint64(1)] = 0
            previous = here
    return best, varies


@kernel()
def _random_bin(occupied: tuple[int, int], tops: np.ndarray, column: int) -> int:
    """The bin below a value drawn evenly between the node's lowest and highest."""
    first = lowest_bit(occupied[0]) if occupied[0] else 64 + lowest_bit(occupied[1])
    last = BINS - 1
    while not occupied[last >> 6] >> (last & 63) & 1:
        last -= 1
    return _bin_below(tops, column, first, last, np.random.random())


@kernel()
def _bin_below(tops: np.ndarray, column: int, first: int, last: int, share: float) -> int:
    """The bin below the value that is this share of the way from one bin to another."""
    value = tops[column, first] + share * (tops[column, last] - tops[column, first])
    while first + 1 < last and tops[column, first + 1] <= value:
        first += 1
    return first


@kernel(error_model="numpy")
def _purity(everyone: int, with_event: int, by_entropy: bool) -> float:
    """Less the impurity times the weight, up to terms that no cut changes."""
    weight = float(everyone & LOW)
    events = float(with_event & LOW)
    if not by_entropy:
        return events * events / weight
    if not 0 < events < weight:
        return 0.0
    return events * math.log(events / weight) + (weight - events) * math.log(1 - events / weight)


@kernel(inline="always")
def _partition(codes: np.ndarray, offset: int, last_bin: int, entries: np.ndarray, spare: np.ndarray) -> None:
    """Move the left rows to the front. Writing each row to both sides avoids a branch."""
    lefts = np.uint64(0)
    rights = np.uint64(0)
    for entry in entries:
        goes_left = np.uint64(codes[np.uint64(offset + (entry & LOW))] >> 1 <= last_bin)
        entries[lefts] = entry
        spare[rights] = entry
        lefts += goes_left
        rights += np.uint64(1) - goes_left
    for at in range(rights):
        entries[lefts + np.uint64(at)] = spare[np.uint64(at)]
