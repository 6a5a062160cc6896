"""AUC, its paired bootstrap, and DeLong's covariance."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np
from scipy import sparse

Z95 = 1.959963984540054
_WEIGHTS_AT_ONCE = 4_000_000


def auc(outcome: np.ndarray, score: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The chance that an event outscores a non-event, a tie counting half.

    >>> auc(np.array([0, 0, 1, 1]), np.array([0.1, 0.4, 0.4, 0.8]))
    0.875
    """
    if weights is not None:
        return weighted_auc(score, weights * outcome, weights * (1 - outcome))[0]
    # A sum of whole numbers, so that equal AUCs come out exactly equal and share a rank.
    goods = np.sort(score[outcome == 0])
    bads = score[outcome == 1]
    return float(_doubled_ranks(goods, bads).sum() / (2 * len(goods) * len(bads)))


def weighted_auc(score: np.ndarray, bad: np.ndarray, good: np.ndarray) -> tuple[float, np.ndarray]:
    """The AUC when each row is so much of an event and so much of a non-event, and each row's influence."""
    place = np.unique(score, return_inverse=True)[1]
    bads = np.bincount(place, bad) / bad.sum()
    goods = np.bincount(place, good) / good.sum()
    beats = goods.cumsum() - goods / 2
    beaten_by = 1 - bads.cumsum() + bads / 2
    value = float(np.sum(bads * beats))
    return value, bad / bad.sum() * (beats[place] - value) + good / good.sum() * (beaten_by[place] - value)


def auc_influence(outcome: np.ndarray, score: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Each row's part in the AUC's sampling error. The sum of their squares is DeLong's variance.

    Sum them within each loan first, where a loan has several rows.
    """
    is_event = outcome == 1
    size = np.where(is_event, is_event.sum(), len(outcome) - is_event.sum())
    if weights is None:
        shares = placements(outcome, score)
        influence = (shares - shares[is_event].mean()) / size
    else:
        influence = weighted_auc(score, weights * outcome, weights * (1 - outcome))[1]
    return influence * np.sqrt(size / np.maximum(size - 1, 1))


def _doubled_ranks(ordered: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Twice the number of `ordered` below each score, plus the number equal to it."""
    below = np.searchsorted(ordered, scores)
    ties = np.flatnonzero(ordered.take(below, mode="clip") == scores)
    doubled = 2 * below
    doubled[ties] += np.searchsorted(ordered, scores[ties], "right") - below[ties]
    return doubled


def placements(outcome: np.ndarray, score: np.ndarray) -> np.ndarray:
    """For each row, the share of the other class against which it is ranked rightly."""
    bad = outcome == 1
    goods = np.sort(score[~bad])
    bads = np.sort(score[bad])
    shares = np.empty(len(score))
    shares[bad] = _doubled_ranks(goods, score[bad]) / (2 * len(goods))
    shares[~bad] = 1 - _doubled_ranks(bads, score[~bad]) / (2 * len(bads))
    return shares


def delong_covariance(
    outcome: np.ndarray, scores: list[np.ndarray], groups: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """The covariance of several scores' AUCs (DeLong et al. 1988), with rows summed within loans.

    It needs two rows of each class.
    """
    deviations = [np.bincount(groups, auc_influence(outcome, score, weights)) for score in scores]
    return np.einsum("ar,br->ab", deviations, deviations)


def bootstrap_weights(
    outcome: np.ndarray, groups: np.ndarray, draws: int, seed: list[int]
) -> Iterator[np.ndarray]:
    """Blocks of draws: how often each row is drawn. Whole loans are drawn, stratified by having an event."""
    has_event = np.bincount(groups, outcome) > 0
    strata = [stratum for stratum in (np.flatnonzero(has_event), np.flatnonzero(~has_event)) if len(stratum)]
    place = np.argsort(np.concatenate(strata))[groups]
    sizes = tuple(map(len, strata))
    at_once = max(1, _WEIGHTS_AT_ONCE // len(outcome))
    for first in range(0, draws, at_once):
        yield _draw_counts(sizes, min(at_once, draws - first), (*seed, first))[place].astype(np.float32)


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
    draws: Iterator[np.ndarray],
    weights: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Each score's AUC in each draw. All that matters of a row is where it falls among the events' scores."""
    tallies = {}
    counts_for = np.ones(len(outcome), np.float32) if weights is None else weights.astype(np.float32)
    for name, score in scores.items():
        levels = np.unique(score[outcome == 1])
        below = np.searchsorted(levels, score)
        # Bins alternate: between two event scores, then equal to one. The events' own bins come after.
        bins = np.where(
            outcome == 1, 2 * len(levels) + 1 + below, 2 * below + (levels.take(below, mode="clip") == score)
        )
        shape = (3 * len(levels) + 1, len(score))
        tallies[name] = sparse.csc_array((counts_for, bins, np.arange(len(score) + 1)), shape=shape)
    aucs: dict[str, list[np.ndarray]] = {name: [] for name in scores}
    for block in draws:
        for name, tally in tallies.items():
            goods, bads = np.split((tally @ block).astype(float), [2 * (tally.shape[0] // 3) + 1])
            beaten = goods.cumsum(axis=0)[1::2] - goods[1::2] / 2
            with np.errstate(invalid="ignore"):  # a draw of a few many-rowed loans may hold no non-event
                aucs[name].append((bads * beaten).sum(axis=0) / (bads.sum(axis=0) * goods.sum(axis=0)))
    return {name: np.concatenate(parts) for name, parts in aucs.items()}
