"""Stepwise selection by cross-validation."""

import numpy as np
import polars as pl

from vintagelab.designs.sampling import stratified_folds
from vintagelab.models.encoding import Encoder
from vintagelab.models.linear import Logistic
from vintagelab.models.steps import learn_steps
from vintagelab.study.model import ModelSpec

_MIN_GAIN = 1e-3
"""A step must cut the log loss by this share."""


def choose_features(
    spec: ModelSpec, x: pl.DataFrame, y: np.ndarray, groups: np.ndarray, candidates: list[str], seed: int
) -> list[str]:
    """Add or drop one feature at a time, while that helps. The earlier steps are learned anew in each fold."""
    fold_of, folds = stratified_folds(y, groups, 3, seed), []
    for fold in np.unique(fold_of):
        inside = fold_of != fold
        transforms, training = learn_steps(spec, x.filter(inside), y[inside])
        held = x.filter(~inside)
        for transform in transforms:
            held = transform(held)
        encoder = Encoder.learn(training, drop_reference=True)
        owners = np.array([term.feature for term in encoder.terms])
        folds.append((owners, encoder.sparse(training), y[inside], encoder.sparse(held), y[~inside]))

    def loss(names: list[str]) -> float:
        total = 0.0
        for owners, training, known, held, truth in folds:
            columns = np.isin(owners, names)
            # A slight ridge keeps one level with no events from vetoing its whole feature.
            log_odds = (
                Logistic(ridge=1.0).fit(training[:, columns], known).decision_function(held[:, columns])
            )
            total += float(np.sum(np.logaddexp(0, log_odds) - truth * log_odds))
        return total

    chosen: list[str] = []
    best = np.inf
    while True:
        moves = [
            [name for name in candidates if (name in chosen) != (name == toggled)] for toggled in candidates
        ]
        losses = [loss(move) if move else np.inf for move in moves]
        if min(losses) >= best * (1 - _MIN_GAIN):
            return chosen
        chosen, best = moves[int(np.argmin(losses))], min(losses)
