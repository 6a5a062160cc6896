"""The paired bootstrap of AUC."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vintagelab.compiled import kernel

_COUNTS_AT_ONCE = 4_000_000


class Draws(NamedTuple):
    """Some bootstrap draws. Row r is drawn `counts[place[r], d]` times in draw d."""

    counts: np.ndarray
    place: np.ndarray


def draw_loans(outcome: np.ndarray, groups: np.ndarray, draws: int, seed: list[int]) -> Iterator[Draws]:
    """The draws, a block at a time. Whole loans are drawn, stratified by having an event."""
    has_event = np.bincount(groups, outcome) > 0
    strata = [stratum for stratum in (np.flatnonzero(has_event), np.flatnonzero(~has_event)) if len(stratum)]
    place = np.argsort(np.concatenate(strata))[groups]
    sizes = tuple(map(len, strata))
    at_once = max(1, _COUNTS_AT_ONCE // len(outcome))
    for first in range(0, draws, at_once):
        yield Draws(_draw_counts(sizes, min(at_once, draws - first), (*seed, first)), place)


@lru_cache(maxsize=16)
def _draw_counts(sizes: tuple[int, ...], draws: int, seed: tuple[int, ...]) -> np.ndarray:
    """Remembered, because every fit that is tested on the same loans meets the same draws."""
    rng = np.random.default_rng(seed)
    counts = np.empty((draws, sum(sizes)), np.uint8)
    for draw in counts:
        draw[:] = np.concatenate(
            [np.bincount(rng.integers(size, size=size), minlength=size) for size in sizes]
        )
    return counts.T.copy()


def bootstrap_aucs(
    outcome: np.ndarray,
    scores: Mapping[str, np.ndarray],
    draws: Iterator[Draws],
    weights: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Each score's AUC in each draw. A draw of a few many-rowed loans may lack a class, and gives NaN."""
    weights = np.ones(len(outcome)) if weights is None else weights
    orders = {name: np.argsort(score) for name, score in scores.items()}
    ranked = {
        name: (scores[name][order].astype(float), outcome[order] == 1, weights[order].astype(float))
        for name, order in orders.items()
    }
    aucs: dict[str, list[np.ndarray]] = {name: [] for name in scores}
    for counts, place in draws:
        for name, order in orders.items():
            aucs[name].append(_aucs(*ranked[name], place[order], counts))
    return {name: np.concatenate(parts) for name, parts in aucs.items()}


@kernel(error_model="numpy")
def _aucs(
    score: np.ndarray, is_event: np.ndarray, weights: np.ndarray, place: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """One pass up the scores serves every draw."""
    goods = np.zeros(counts.shape[1])
    bads = np.zeros_like(goods)
    wins = np.zeros_like(goods)
    tied_goods = np.zeros_like(goods)
    tied_bads = np.zeros_like(goods)
    for row in range(len(score)):
        ends_tie = row + 1 == len(score) or score[row + 1] != score[row]
        is_alone = ends_tie and (row == 0 or score[row - 1] != score[row])
        if is_alone and not is_event[row]:
            _add(goods, weights[row], counts[place[row]])
            continue
        _add(tied_bads if is_event[row] else tied_goods, weights[row], counts[place[row]])
        if ends_tie:
            for draw in range(len(goods)):
                wins[draw] += tied_bads[draw] * (goods[draw] + tied_goods[draw] / 2)
                goods[draw] += tied_goods[draw]
                bads[draw] += tied_bads[draw]
                tied_goods[draw] = 0
                tied_bads[draw] = 0
    return wins / (bads * goods)


@kernel()
def _add(totals: np.ndarray, weight: float, counts: np.ndarray) -> None:
    for draw in range(len(totals)):
        totals[draw] += weight * counts[draw]
