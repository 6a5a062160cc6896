"""Row weights. A row of weight 3 counts as three rows, and None means that every weight is 1."""

import numpy as np

Weights = np.ndarray | None
_FEWEST_AFTER_THINNING = 10_000


def tidied(weights: Weights) -> Weights:
    """Weights that average under 1 are shares and not counts, so they are scaled up to average 1."""
    if weights is None:
        return None
    counts = np.asarray(weights, float)
    if counts.mean() < 1:
        counts = counts / counts.mean()
    return None if np.allclose(counts, 1, rtol=0, atol=1e-12) else counts


def of_rows(weights: Weights, rows: np.ndarray) -> Weights:
    return None if weights is None else weights[rows]


def or_ones(weights: Weights, count: int) -> np.ndarray:
    return np.ones(count) if weights is None else weights


def median(values: np.ndarray, weights: Weights) -> float:
    if weights is None:
        return float(np.median(values))
    order = np.argsort(values)
    reached = np.cumsum(weights[order])
    middle = [reached[:-1].searchsorted(reached[-1] / 2, side) for side in ("left", "right")]
    return float(values[order[middle]].mean())


def mean_and_spread(values: np.ndarray, weights: Weights) -> tuple[float, float]:
    if weights is None:
        return float(values.mean()), float(values.std())
    mean = np.average(values, weights=weights)
    return float(mean), float(np.sqrt(np.average((values - mean) ** 2, weights=weights)))


def draw_counts(weights: np.ndarray, total: float, rng: np.random.Generator) -> np.ndarray:
    """How often each row is drawn, in `total` draws by weight. Each count is its expectation, rounded."""
    order = rng.permutation(len(weights))
    reached = np.cumsum(weights[order] * (total / weights.sum()))
    counts = np.empty(len(weights), np.int64)
    counts[order] = np.diff(np.floor(reached + rng.uniform(1e-6, 1 - 1e-6)), prepend=0)
    return counts


def thinned(y: np.ndarray, weights: Weights, per_rare_row: float, seed: int) -> tuple[np.ndarray, Weights]:
    """The rarer class and a sample of the other, with weights that make up for the rest.

    Beyond a few dozen of the common class for each of the rare, more say almost nothing. Where under a
    third of them would go, all stay.
    """
    is_common = y == (y.mean() > 0.5)
    common = np.flatnonzero(is_common)
    size = int(max(_FEWEST_AFTER_THINNING, per_rare_row * (len(y) - len(common))))
    if 3 * size > 2 * len(common):
        return np.arange(len(y)), weights
    drawn = np.random.default_rng(seed).choice(common, size, replace=False)
    counts = or_ones(weights, len(y))
    kept = np.where(is_common, 0, counts)
    kept[drawn] = counts[drawn] * counts[common].sum() / counts[drawn].sum()
    rows = np.flatnonzero(kept > 0)
    return rows, kept[rows]
