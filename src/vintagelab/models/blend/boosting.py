"""Boosted trees, for the sharp steps and interactions that only many events can show."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit
from xgboost import XGBClassifier

from vintagelab.models.blend.members import Lesson, Scorer, stored_in_full
from vintagelab.models.boosting import for_scoring
from vintagelab.models.encoding import Term

_MANY_EVENTS = 2_000
_CHECKED_ROWS = 200
_RATIO = 5
_FEWEST_ROWS = 2_000
_MOST_ROWS = 100_000


@dataclass(frozen=True)
class _Boosted:
    trees: Any

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        chances = self.trees.predict_proba(stored_in_full(matrix))[:, 1].astype(float)
        return logit(chances.clip(1e-7, 1 - 1e-7))


def fit_boosting(lesson: Lesson) -> Scorer:
    rows, sample = lesson.thinned(_RATIO, _FEWEST_ROWS, _MOST_ROWS)
    events = sample.events / lesson.part
    trees = XGBClassifier(
        n_estimators=int(np.clip(2 * np.sqrt(events), 40, 200)),
        learning_rate=0.15,
        max_depth=4 if events < _MANY_EVENTS else 6,
        reg_lambda=2,
        colsample_bytree=0.7,
        max_bin=64 if events < _MANY_EVENTS else 256,
        n_jobs=1,
        random_state=int(lesson.rng.integers(2**31)),
    )
    matrix = stored_in_full(rows)
    trees.fit(matrix, sample.y, sample_weight=sample.evidence)
    return _Boosted(for_scoring(trees, matrix[:_CHECKED_ROWS], [Term("coordinate")] * matrix.shape[1]))
