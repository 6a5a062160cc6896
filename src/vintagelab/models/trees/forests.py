"""Random forests, extremely randomised trees, and the balanced forest of Chen, Liaw and Breiman (2004)."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple, Self

import numpy as np
from scipy import sparse

from vintagelab.models.classifier import Classifier, both_classes
from vintagelab.models.trees.binning import Binned
from vintagelab.models.trees.growing import Rules, Tree, as_whole, grow
from vintagelab.models.trees.limits import depth_limit, row_count
from vintagelab.models.trees.scoring import Trees
from vintagelab.models.weights import Weights, of_rows, or_ones

_SEEDS = 2**31 - 1


class Bag(NamedTuple):
    """The rows that one tree sees, their whole-number weights, and the seed of its own choices."""

    rows: np.ndarray
    weights: np.ndarray
    seed: int


class RandomForest(Classifier):
    """Each tree grows on a bootstrap sample. The parameters mean what they do in scikit-learn."""

    _cuts_at_random = False
    _order: Literal["C", "F"] = "F"

    def __init__(
        self,
        n_estimators: int = 500,
        max_features: str | float | None = "sqrt",
        max_depth: int | None = None,
        min_samples_leaf: float = 1,
        min_samples_split: float = 2,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.min_samples_split = min_samples_split
        self.random_state = random_state

    def fit(self, x: sparse.csr_matrix, y: np.ndarray, sample_weight: Weights = None) -> Self:
        if self.n_estimators < 1:
            raise ValueError("n_estimators must be 1 or more")
        rules = Rules(
            _columns_tried(self.max_features, x.shape[1]),
            depth_limit(self.max_depth),
            row_count("min_samples_leaf", self.min_samples_leaf, len(y)),
            row_count("min_samples_split", self.min_samples_split, len(y)),
            cuts_at_random=self._cuts_at_random,
        )
        binned = Binned.of(x, y, sample_weight, self._order)
        rng = np.random.RandomState(self.random_state)
        bags = self._bags(y, sample_weight, rng)
        self.feature_importances_ = np.zeros(x.shape[1])
        nodes = []
        for bag in islice(bags, self.n_estimators):
            tree, rows = grow(binned, bag.rows, bag.weights, rules, bag.seed)
            nodes.append(
                (tree.column.astype(np.int32), tree.last_bin.astype(np.uint8), tree.events / tree.weight)
            )
            self._record(tree, rows)
        self.trees_ = Trees.on_bins(binned, *map(np.concatenate, zip(*nodes, strict=True)))
        return self

    def predict_proba(self, x: sparse.csr_matrix) -> np.ndarray:
        return both_classes(self.trees_.total(x) / self.n_estimators)

    def _bags(self, y: np.ndarray, weights: Weights, rng: np.random.RandomState) -> Iterator[Bag]:
        """Without weights, these are the samples that scikit-learn draws from the same seed."""
        for seed in rng.randint(_SEEDS, size=self.n_estimators):
            rng.seed(seed)
            if weights is None:
                counts = np.bincount(rng.randint(len(y), size=len(y), dtype=np.int32))
            else:
                counts = rng.multinomial(round(weights.sum()), weights / weights.sum())
            rows = np.flatnonzero(counts > 0)
            yield Bag(rows, counts[rows] if weights is None else as_whole(counts[rows])[0], seed)

    def _record(self, tree: Tree, rows: np.ndarray) -> None:
        gains = np.bincount(tree.column + 1, tree.gain, len(self.feature_importances_) + 1)[1:]
        self.feature_importances_ += gains / (gains.sum() or 1) / self.n_estimators


class ExtraTrees(RandomForest):
    """Each tree grows on all rows, and tries one random cut in each column that it draws."""

    _cuts_at_random = True

    def _bags(self, y: np.ndarray, weights: Weights, rng: np.random.RandomState) -> Iterator[Bag]:
        whole = as_whole(or_ones(weights, len(y)))[0]
        rows = np.flatnonzero(whole)
        while True:
            yield Bag(rows, whole[rows], rng.randint(_SEEDS))


class BalancedForest(RandomForest):
    """Each tree grows on both classes, drawn with replacement at the size of the smaller."""

    _order = "C"

    def fit(self, x: sparse.csr_matrix, y: np.ndarray, sample_weight: Weights = None) -> Self:
        self.votes_in_bag_ = np.zeros(len(y), np.float32)
        self.trees_in_bag_ = np.zeros(len(y), np.int32)
        return super().fit(x, y, sample_weight)

    def out_of_bag(self, x: sparse.csr_matrix, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For these training rows: the vote of the trees that left each out, and their number."""
        voters = self.n_estimators - self.trees_in_bag_[rows]
        votes = self.trees_.total(x[rows]) - self.votes_in_bag_[rows]
        return np.clip(votes / np.maximum(voters, 1), 0, 1), voters

    def __getstate__(self) -> dict[str, object]:
        """A stored forest keeps nothing about single training rows."""
        return {name: value for name, value in vars(self).items() if not name.endswith("_in_bag_")}

    def _bags(self, y: np.ndarray, weights: Weights, rng: np.random.RandomState) -> Iterator[Bag]:
        size = max(1, min(round(np.bincount(y, weights).min()), len(y)))
        classes = [np.flatnonzero(y == label) for label in (0, 1)]
        reached = [np.cumsum(or_ones(of_rows(weights, rows), len(rows))) for rows in classes]
        while True:
            drawn = []
            for rows, running in zip(classes, reached, strict=True):
                if weights is None:
                    drawn.append(rows[rng.randint(len(rows), size=size)])
                else:
                    drawn.append(rows[running.searchsorted(rng.random(size) * running[-1])])
            rows, counts = np.unique(np.concatenate(drawn), return_counts=True)
            yield Bag(rows, counts, rng.randint(_SEEDS))

    def _record(self, tree: Tree, rows: np.ndarray) -> None:
        super()._record(tree, rows)
        self.votes_in_bag_[rows] += np.repeat(tree.events / tree.weight, tree.rows * (tree.column < 0))
        self.trees_in_bag_[rows] += 1


def _columns_tried(max_features: str | float | None, width: int) -> int:
    if max_features in ("sqrt", "log2", None):
        return max(1, int({"sqrt": math.sqrt(width), "log2": math.log2(width), None: width}[max_features]))
    if isinstance(max_features, float) and 0 < max_features <= 1:
        return max(1, int(max_features * width))
    if isinstance(max_features, int | np.integer) and max_features >= 1:
        return int(max_features)
    raise ValueError('max_features must be "sqrt", "log2", a share or a count')
