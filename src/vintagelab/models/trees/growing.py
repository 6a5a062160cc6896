"""Grows one classification tree on binned columns."""

from typing import NamedTuple

import numpy as np

from vintagelab.models.trees.binning import Binned
from vintagelab.models.trees.splitting import LOW, SHIFT, Rules, split_nodes


class Tree(NamedTuple):
    """A value for each node, which comes before its left and then its right subtree."""

    column: np.ndarray
    """-1 at a leaf."""
    last_bin: np.ndarray
    """The highest bin that goes left."""
    rows: np.ndarray
    weight: np.ndarray
    events: np.ndarray
    gain: np.ndarray
    """The fall in impurity, times the weight."""


def grow(
    binned: Binned, rows: np.ndarray, weights: np.ndarray, rules: Rules, seed: int
) -> tuple[Tree, np.ndarray]:
    """A tree on these rows, and the rows in the order of its leaves. See `as_whole` for the weights."""
    row_step, column_step = binned.codes.strides
    bag = weights << SHIFT | rows * row_step
    codes = binned.codes.ravel("K")
    nodes, gains = split_nodes(codes, column_step, binned.counts, binned.tops, bag, rules, seed)
    return Tree._make([*nodes.T, gains]), (bag & LOW) // row_step


def as_whole(weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights as the whole numbers, under 2**31 in all, that `grow` takes; and what 1 became."""
    unit = 2.0 ** np.floor(np.log2(2**30 / weights.sum()))
    return np.ceil(weights * unit).astype(np.int64), unit
