"""Tells two populations of loans apart by their features."""

import numpy as np
import polars as pl

from vintagelab.designs.sampling import stratified_folds
from vintagelab.models.encoding import Encoder

_MAX_FITTING_ROWS = 8_000


def chance_of_later(
    earlier: pl.DataFrame, later: pl.DataFrame, groups: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """For the rows of each, the chance of being from `later` were the two equal in number.

    Boosted trees see a change of spread or shape as well as of mean. Each row is scored by trees that
    never saw its loan.
    """
    import xgboost

    both = pl.concat([earlier, later])
    is_later = (np.arange(len(both)) >= len(earlier)).astype(np.int8)
    encoder, chance = Encoder.learn(both, drop_reference=False), np.full(len(both), 0.5)
    matrix, rng = encoder.sparse(both), np.random.default_rng(seed)
    half = stratified_folds(is_later, groups, 2, seed)
    settings = {
        "objective": "binary:logistic",
        "max_depth": 3,
        "eta": 0.25,
        "min_child_weight": 10,
        "gamma": 4,
    }
    for held in (0, 1) if encoder.terms else ():
        sides = [
            rng.permutation(np.flatnonzero((half != held) & (is_later == side)))[:_MAX_FITTING_ROWS]
            for side in (0, 1)
        ]
        rows = np.concatenate(sides)
        weights = np.where(is_later[rows], len(sides[0]) / max(len(sides[1]), 1), 1)
        fitting = xgboost.DMatrix(matrix[rows], is_later[rows], weight=weights, nthread=1)
        booster = xgboost.train(settings | {"base_score": 0.5, "nthread": 1, "max_bin": 64}, fitting, 40)
        chance[half == held] = booster.inplace_predict(matrix[half == held])
    return chance[: len(earlier)], chance[len(earlier) :]
