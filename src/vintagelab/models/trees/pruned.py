"""One decision tree, with cost-complexity pruning."""

import math
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import entr

from vintagelab.models.classifier import Classifier, both_classes
from vintagelab.models.trees.binning import Binned
from vintagelab.models.trees.growing import Rules, Tree, as_whole, grow
from vintagelab.models.trees.limits import depth_limit, row_count
from vintagelab.models.trees.scoring import Trees
from vintagelab.models.weights import Weights, or_ones


class PrunedTree(Classifier):
    """`pruning` is the share of the root's entropy that a leaf must pay for, so it suits any event rate.

    It acts when the tree is used, so trying another value needs no new fit.
    """

    def __init__(
        self,
        pruning: float = 0.003,
        max_depth: int | None = None,
        min_samples_leaf: float = 1,
        min_samples_split: float = 2,
        random_state: int | None = None,
    ) -> None:
        self.pruning = pruning
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.min_samples_split = min_samples_split
        self.random_state = random_state

    def fit(self, x: sparse.csr_matrix, y: np.ndarray, sample_weight: Weights = None) -> Self:
        weights = or_ones(sample_weight, len(y))
        whole, unit = as_whole(weights)
        leaf = row_count("min_samples_leaf", self.min_samples_leaf, weights.sum())
        self.split_weight_ = row_count("min_samples_split", self.min_samples_split, weights.sum())
        rules = Rules(
            x.shape[1], depth_limit(self.max_depth), leaf_weight=math.ceil(leaf * unit), by_entropy=True
        )
        binned = Binned.of(x, y, sample_weight, "F")
        rows = np.flatnonzero(whole)
        tree = grow(binned, rows, whole[rows], rules, 0)[0]
        self.grown_ = tree._replace(
            weight=tree.weight / unit, events=tree.events / unit, gain=tree.gain / unit
        )
        self.edges_ = binned.edges
        return self

    def nodes(self) -> tuple[Tree, np.ndarray]:
        """The pruned tree, and each node's threshold."""
        tree = self.grown_
        rate = tree.events[0] / tree.weight[0]
        price = self.pruning * tree.weight[0] * (entr(rate) + entr(1 - rate))
        # Each subtree, from the last to the first, as its gain less its price and the nodes that it keeps.
        subtrees: list[tuple[float, list[int]]] = []
        column = tree.column.copy()
        for node in reversed(range(len(column))):
            subtree = (0.0, [node])
            if column[node] >= 0:
                left_profit, left = subtrees.pop()
                right_profit, right = subtrees.pop()
                profit = tree.gain[node] - price + left_profit + right_profit
                if profit > 0 and tree.weight[node] >= self.split_weight_:
                    subtree = (profit, [node, *left, *right])
                else:
                    column[node] = -1
            subtrees.append(subtree)
        kept = subtrees[0][1]
        pruned = Tree(*(values[kept] for values in tree._replace(column=column)))
        return pruned, self.edges_[pruned.column, pruned.last_bin]

    def predict_proba(self, x: sparse.csr_matrix) -> np.ndarray:
        tree, thresholds = self.nodes()
        return both_classes(Trees.of(tree.column, thresholds, tree.events / tree.weight, x.shape[1]).total(x))
