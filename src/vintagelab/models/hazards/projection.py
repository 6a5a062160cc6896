"""The expected run-off: each loan's chance of still being there, carried forward month by month."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from vintagelab.designs.vintage import UNKNOWN
from vintagelab.models.hazards.competing import Hazards
from vintagelab.models.hazards.exits import CAUSES, EXITS, MEASURES, TRANSFER
from vintagelab.models.weights import draw_counts
from vintagelab.sources.macro.economy import Economy

_NEW_PRODUCTS_A_MONTH = 300


def expect(
    book: pl.DataFrame, hazards: Hazards, economy: Economy, horizon: int, seed: list[int]
) -> np.ndarray:
    """The expectation of each of `MEASURES` in each month, for loans as `Vintage.live` gives them.

    It is exact for the products that the loans have now. Where more than 300 loans may transfer in a month, a
    sample of them stands for the rest on their new products.
    """
    rng = np.random.default_rng(seed)
    loans = hazards.primed(book)
    alive = np.ones((len(loans), 1))
    months = []
    for _ in range(horizon):
        exits = alive * hazards.chances(loans, economy)
        alive = alive - exits.sum(axis=0)
        loans = hazards.motion.advanced(loans, economy)
        weight = loans["weight"].to_numpy()
        moved = exits[TRANSFER, :, 0] * weight
        if len(picks := np.flatnonzero(moved)):
            if len(picks) > _NEW_PRODUCTS_A_MONTH:
                moved = draw_counts(moved, _NEW_PRODUCTS_A_MONTH, rng) * (moved.sum() / _NEW_PRODUCTS_A_MONTH)
                picks = np.flatnonzero(moved)
            loans = with_new_products(loans, picks, hazards, economy)
            alive = np.vstack([alive, (moved / weight)[picks, None]])
        months.append(tally(loans, alive, exits, len(book), hazards.keeps_transfers))
    return accumulated(months)[..., 0]


def with_new_products(
    loans: pl.DataFrame, picks: np.ndarray, hazards: Hazards, economy: Economy
) -> pl.DataFrame:
    renewed = hazards.motion.renewed(loans[picks], economy).with_columns(arrears=UNKNOWN)
    return pl.concat([loans, renewed.cast(loans.schema)], rechunk=True)


def tally(
    loans: pl.DataFrame, alive: np.ndarray, exits: np.ndarray, first_products: int, keeps_transfers: bool
) -> np.ndarray:
    """One month's measures in each path. The rows after `first_products` are the new products."""
    weight = loans["weight"].to_numpy()
    sizes = np.array([weight, weight * np.nan_to_num(loans["balance"].to_numpy())])
    held = slice(None if keeps_transfers else first_products)
    new = slice(first_products, None)
    left = weight[: exits.shape[1]][held] @ exits[:, held]
    return np.vstack([sizes[:, held] @ alive[held], left, sizes[:, new] @ alive[new]])


def accumulated(months: list[np.ndarray]) -> np.ndarray:
    """Monthly tallies as one array of (measures, months, paths), with the exits as running counts."""
    measures = np.stack(months, axis=1)
    counts = [MEASURES.index(name) for name in EXITS]
    measures[counts] = measures[counts].cumsum(axis=1)
    return measures


def incidence(
    new_loans: pl.DataFrame, hazards: Hazards, economy: Economy, horizon: int
) -> Iterator[np.ndarray]:
    """Each loan's chance of having left by each cause, month after month. It is safe until it `enters`."""
    loans = hazards.primed(new_loans)
    gone = np.zeros((len(CAUSES), len(loans)))
    for _ in range(horizon):
        alive = (1 - gone.sum(axis=0)) * (loans["month"] >= loans["enters"]).to_numpy()
        gone = gone + alive * hazards.chances(loans, economy)[..., 0]
        loans = hazards.motion.advanced(loans, economy)
        yield gone
