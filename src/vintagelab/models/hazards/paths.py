"""Random run-offs. Each path draws coefficients, draws the common shocks, and flips a coin for every loan.

Each row stands for a `count` of loans like it, and all of those flip their own coins.
"""

import math

import numpy as np
import polars as pl

from vintagelab.models.hazards.competing import Hazards
from vintagelab.models.hazards.exits import TRANSFER
from vintagelab.models.hazards.projection import accumulated, tally, with_new_products
from vintagelab.models.weights import draw_counts
from vintagelab.sources.macro.economy import Economy

_NEW_PRODUCTS_A_MONTH = 30
_PATHS_AT_ONCE = 500


def simulate(
    groups: pl.DataFrame, hazards: Hazards, economy: Economy, horizon: int, paths: int, seed: list[int]
) -> np.ndarray:
    """Each of `MEASURES`, by month and path. One seed gives every scenario the same errors and shocks."""
    loans = hazards.primed(groups)
    batches = np.array_split(np.arange(paths), math.ceil(paths / _PATHS_AT_ONCE))
    runs = [
        _run(loans, hazards, economy, horizon, len(batch), np.random.default_rng([*seed, int(batch[0])]))
        for batch in batches
    ]
    return np.concatenate(runs, axis=-1)


def _run(
    loans: pl.DataFrame,
    hazards: Hazards,
    economy: Economy,
    horizon: int,
    paths: int,
    rng: np.random.Generator,
) -> np.ndarray:
    draws = hazards.draw(horizon, paths, rng)
    first_products = len(loans)
    alive = np.repeat(loans["count"].to_numpy()[:, None], paths, axis=1)
    months = []
    for _ in range(horizon):
        exits = _flip(alive, hazards.chances(loans, economy, draws), rng)
        alive = alive - exits.sum(axis=0)
        loans = hazards.motion.advanced(loans, economy)
        moved = exits[TRANSFER]
        if moved.any():
            # Each path's transfers are dealt out among a few of the loans that transferred in any path.
            shares = draw_counts(moved.sum(axis=1), _NEW_PRODUCTS_A_MONTH, rng)
            picks = np.flatnonzero(shares)
            loans = with_new_products(loans, picks, hazards, economy)
            alive = np.vstack([alive, rng.multinomial(moved.sum(axis=0), shares[picks] / shares.sum()).T])
        months.append(tally(loans, alive, exits, first_products, hazards.keeps_transfers))
    return accumulated(months)


def _flip(alive: np.ndarray, chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """How many of each group leave by each cause. In most groups, most months, none does."""
    total = np.minimum(chances.sum(axis=0), 1)
    leaving = rng.binomial(alive, total)
    rows, paths = np.nonzero(leaving)
    shares = chances[:, rows, paths].astype(float)
    exits = np.zeros(chances.shape, np.int32)
    exits[:, rows, paths] = rng.multinomial(leaving[rows, paths], (shares / shares.sum(axis=0)).T).T
    return exits
