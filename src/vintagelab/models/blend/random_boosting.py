"""Slow boosting on random cuts, which is smooth enough to learn interactions from few events."""

from dataclasses import dataclass

import lightgbm
import numpy as np

from vintagelab.models.blend.members import Lesson, Scorer

_ROUNDS = 200
_EMPHASIS = 0.5
_RATIO = 10
_FEWEST_ROWS = 4_000
_MOST_ROWS = 40_000
_SETTINGS = {
    "objective": "binary",
    "extra_trees": True,
    "learning_rate": 0.04,
    "num_leaves": 8,
    "min_data_in_leaf": 6,
    "lambda_l2": 5,
    "feature_fraction": 0.25,
    "bagging_fraction": 0.6,
    "bagging_freq": 1,
    "max_bin": 63,
    "feature_pre_filter": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}


@dataclass(frozen=True)
class _Boosted:
    trees: lightgbm.Booster

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        return np.asarray(self.trees.predict(matrix, raw_score=True, num_threads=1))


def fit_random_boosting(lesson: Lesson) -> Scorer:
    rows, sample = lesson.thinned(_RATIO, _FEWEST_ROWS, _MOST_ROWS)
    favour = lesson.attention(_EMPHASIS) / lesson.attention(0)
    settings = _SETTINGS | {
        "feature_contri": (favour / favour.max()).tolist(),  # it scales the gain of each column's cuts
        "seed": int(lesson.rng.integers(2**31)),
    }
    loans = lightgbm.Dataset(rows, sample.y, weight=sample.evidence, params=settings)
    return _Boosted(lightgbm.train(settings, loans, _ROUNDS))
