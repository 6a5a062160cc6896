"""Yes-or-no thresholds. A row is flagged when its score is at or above one."""

import numpy as np


def totals_flagged(score: np.ndarray, *amounts: np.ndarray) -> tuple[np.ndarray, ...]:
    """Every possible threshold, falling from "flag none", and each amount's total over the rows it flags."""
    levels, place = np.unique(-score, return_inverse=True)
    return np.append(np.inf, -levels), *(
        np.append(0, np.bincount(place, amount).cumsum()) for amount in amounts
    )


def best_class_threshold(
    outcome: np.ndarray, score: np.ndarray, maximise: str, weights: np.ndarray | None = None
) -> float:
    """
    >>> best_class_threshold(np.array([0, 1, 0, 1]), np.array([0.1, 0.2, 0.3, 0.4]), "f1")
    0.2
    """
    each = 1 if weights is None else weights
    thresholds, hits, false_alarms = totals_flagged(score, each * outcome, each * (1 - outcome))
    f1 = 2 * hits / (hits + false_alarms + hits[-1])
    youden = hits / hits[-1] - false_alarms / false_alarms[-1]
    return float(thresholds[np.argmax(f1 if maximise == "f1" else youden)])
