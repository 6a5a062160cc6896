"""Tells two populations of loans apart by their features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from vintagelab.cohorts.rows import columns_of
from vintagelab.designs.sampling import number_groups, stratified_folds
from vintagelab.models.encoding import Encoder

_MOST_FITTING_ROWS = 8_000
_MOST_WEIGHT = 20
_ROUNDS = 40
_TREES = {
    "objective": "binary:logistic",
    "max_depth": 3,
    "eta": 0.25,
    "min_child_weight": 10,
    "gamma": 4,
    "base_score": 0.5,
    "max_bin": 64,
    "nthread": 1,
}


class Likeness(NamedTuple):
    shares: np.ndarray
    """Weights that make the earlier rows resemble the later. They sum to 1."""
    overlap: float
    """The area that the two populations' densities share."""


def likeness(earlier: pl.DataFrame, later: pl.DataFrame, features: Sequence[str], seed: int) -> Likeness:
    later = later.sample(min(len(later), 2 * _MOST_FITTING_ROWS), seed=seed)
    both = pl.concat([earlier, later])
    is_later = np.arange(len(both)) >= len(earlier)
    chance = _chance_of_later(both, is_later, features, seed)
    weights = both["weight"].to_numpy()
    error = np.minimum(chance, 1 - chance)
    overlap = sum(np.average(error[side], weights=weights[side]) for side in (is_later, ~is_later))
    shares = (weights * np.minimum(chance / np.maximum(1 - chance, 1e-9), _MOST_WEIGHT))[~is_later]
    return Likeness(shares / shares.sum(), float(overlap))


def _chance_of_later(
    both: pl.DataFrame, is_later: np.ndarray, features: Sequence[str], seed: int
) -> np.ndarray:
    """Each row's chance of being a later one, were the two populations equal in number.

    Boosted trees see a change of spread or shape as well as of mean. Each row is scored by trees that
    never saw its loan.
    """
    import xgboost

    x = columns_of(both, list(features))
    encoder = Encoder.learn(x, drop_reference=False)
    matrix = encoder.sparse(x)
    weights = both["weight"].to_numpy()
    half = stratified_folds(is_later, number_groups(both["loan_id"]), 2, seed)
    rng = np.random.default_rng(seed)
    chance = np.full(len(both), 0.5)
    for held in (0, 1) if encoder.terms else ():
        sides = [
            rng.permutation(np.flatnonzero((half != held) & side))[:_MOST_FITTING_ROWS]
            for side in (~is_later, is_later)
        ]
        if min(map(len, sides)) and (half == held).any():
            rows = np.concatenate(sides)
            balanced = np.concatenate([weights[side] / weights[side].sum() for side in sides]) * len(sides[0])
            fitting = xgboost.DMatrix(matrix[rows], is_later[rows], weight=balanced, nthread=1)
            booster = xgboost.train(_TREES, fitting, _ROUNDS)
            chance[half == held] = booster.inplace_predict(matrix[half == held])
    return chance
