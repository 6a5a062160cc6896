"""Extremely randomised trees on nearly balanced bags, with each node shrunk towards its parent."""

from dataclasses import dataclass

import numpy as np

from vintagelab.compiled import kernel
from vintagelab.models.blend.members import Lesson, Scorer, soft_log_odds, stored_in_full
from vintagelab.models.trees.binning import Binned
from vintagelab.models.trees.growing import Rules, as_whole, grow
from vintagelab.models.trees.scoring import Trees
from vintagelab.models.weights import draw_counts

_TREES = 200
_TREES_IN_A_FOLD = 40
_DEPTH = 30
_CUTS_TRIED = 8
_EMPHASIS = 0.7
_SHRINKAGE = 15.0
"""A node's share of events is mixed with its parent's, as if from this many more loans."""
_BAG_SHARE = 0.8
_RATIO = 5
_MOST_ROWS_IN_A_BAG = 12_000
_MARGIN = 0.02


@dataclass(frozen=True)
class _Forest:
    trees: Trees

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        return soft_log_odds(self.trees.total(stored_in_full(matrix)), _MARGIN)


def fit_forest(lesson: Lesson) -> Scorer:
    sample = lesson.sample
    binned = Binned.of(stored_in_full(lesson.matrix), sample.y, None, "F")
    # The grower draws columns evenly, so a column that deserves more attention is listed more often.
    attention = lesson.attention(_EMPHASIS)
    listed = np.repeat(np.arange(len(attention)), draw_counts(attention, 3 * len(attention) + 30, lesson.rng))
    repeated = Binned(np.asfortranarray(binned.codes[:, listed]), *(part[listed] for part in binned[1:]))
    chances = _BAG_SHARE * np.minimum(1, _RATIO * sample.events / sample.class_sizes)[sample.y]
    chances *= min(1, _MOST_ROWS_IN_A_BAG * lesson.part / chances.sum())
    weights, unit = as_whole(sample.evidence)
    rules = Rules(_CUTS_TRIED, _DEPTH, split_rows=max(6, int(chances.sum() / 300)), cuts_at_random=True)

    count = _TREES if lesson.part == 1 else _TREES_IN_A_FOLD
    nodes = []
    for seed in lesson.rng.integers(2**31, size=count):
        bag = _draw_bag(chances, lesson.rng)
        tree, _ = grow(repeated, bag, weights[bag], rules, seed)
        is_leaf = tree.column < 0
        values = _shrunk(is_leaf, tree.events / unit, tree.weight / unit, _SHRINKAGE)
        nodes.append((np.where(is_leaf, -1, listed[tree.column]), tree.last_bin, values / count))
    return _Forest(Trees.on_bins(binned, *map(np.concatenate, zip(*nodes, strict=True))))


def _draw_bag(chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    while True:
        if len(rows := np.flatnonzero(rng.random(len(chances)) < chances)):
            return rows


@kernel()
def _shrunk(is_leaf: np.ndarray, events: np.ndarray, weights: np.ndarray, shrinkage: float) -> np.ndarray:
    """For nodes that each come before their left and then their right subtree."""
    values = np.empty(len(is_leaf))
    parents = [events[0] / weights[0]]
    for node in range(len(is_leaf)):
        values[node] = (events[node] + shrinkage * parents.pop()) / (weights[node] + shrinkage)
        if not is_leaf[node]:
            parents.append(values[node])
            parents.append(values[node])
    return values
