"""AUC, and DeLong's covariance."""

import numpy as np

Z95 = 1.959963984540054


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
