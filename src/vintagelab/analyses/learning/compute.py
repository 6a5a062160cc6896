"""Learning curves: AUC against training size, where each flattens, and what it takes to match a rival."""

from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import polars as pl

from vintagelab.analyses.cell import Cell
from vintagelab.analyses.ranking.periods import bootstrap_auc
from vintagelab.tables import Tables, labelled_with, table

_DRAWS = 400


def measure(cell: Cell) -> Tables:
    if not len(cell.test.rows):
        return {}
    aucs = labelled_with(
        bootstrap_auc(cell, cell.test, _DRAWS),
        size=cell.split.size,
        train=cell.split.repeat,
        period=cell.target.period,
        training_events=int(cell.store.load(cell.split.training)["outcome"].sum()),
    )
    return {"fits": aucs}


@dataclass(frozen=True)
class Point:
    """One model at one size, over the repeats."""

    auc: float
    events: float
    repeats: int
    test_draws: np.ndarray
    """The mean AUC in each bootstrap draw of the test loans."""
    draws: np.ndarray
    """The same, with the repeats resampled too."""


Curve = dict[int, Point]


def curves_of(fits: pl.DataFrame, seed: int) -> dict[str, Curve]:
    """`fits` has a row for each size, repeat and model, with the same bootstrap draws of the one test set."""
    picks = np.random.default_rng(seed).random((fits["train"].n_unique(), _DRAWS))
    curves: dict[str, Curve] = {}
    for (model, size), repeats in fits.sort("size", "train", maintain_order=True).group_by(
        "model", "size", maintain_order=True
    ):
        draws = np.array(repeats["draws"].to_list(), float)
        chosen = (picks[: len(draws)] * len(draws)).astype(int)
        curves.setdefault(model, {})[size] = Point(
            repeats["auc"].to_numpy().mean(),
            repeats["training_events"].to_numpy().mean(),
            len(repeats),
            draws.mean(axis=0),
            draws[chosen, np.arange(_DRAWS)].mean(axis=0),
        )
    return curves


def curve_table(curves: dict[str, Curve], has_interval: bool) -> pl.DataFrame:
    rows = []
    for model, curve in curves.items():
        for size, point in curve.items():
            low, high = np.nanquantile(point.draws, [0.025, 0.975]) if has_interval else (np.nan, np.nan)
            row = {"size": size, "model": model, "events": point.events, "auc": point.auc}
            rows.append(row | {"auc_low": low, "auc_high": high, "repeats": point.repeats})
    return table(rows).sort("size", maintain_order=True)


def flat_from(curve: Curve, within: float) -> int | None:
    sizes = sorted(curve)
    is_near = [abs(curve[size].auc - curve[sizes[-1]].auc) <= within for size in sizes]
    return next((size for at, size in enumerate(sizes[:-1]) if all(is_near[at:])), None)


def crossing(sizes: np.ndarray, leads: np.ndarray) -> float:
    """The size from which the lead stays positive, interpolated on a log scale. Infinite if there is none.

    >>> round(crossing(np.array([100, 400]), np.array([-0.01, 0.01])))
    200
    """
    behind = np.flatnonzero(~(leads > 0))
    if not len(behind):
        return float(sizes[0])
    if behind[-1] == len(sizes) - 1:
        return np.inf
    around = slice(behind[-1], behind[-1] + 2)
    return float(np.exp(np.interp(0, leads[around], np.log(sizes[around]))))


def matching_table(curves: dict[str, Curve]) -> pl.DataFrame:
    """For each model and size, the training rows from which each rival's mean AUC stays above the model's."""
    rows: list[dict[str, Any]] = []
    for model, rival in permutations(curves, 2):
        sizes = np.array(list(curves[rival]))
        aucs = np.array([point.auc for point in curves[rival].values()])
        for size, point in curves[model].items():
            needed = crossing(sizes, aucs - point.auc)
            bound = "at most" if needed == sizes[0] else "about" if np.isfinite(needed) else "over"
            row = {"model": model, "size": size, "auc": point.auc, "rival": rival}
            rows.append(row | {"bound": bound, "rival_size": round(min(needed, sizes[-1]))})
    return table(rows)
