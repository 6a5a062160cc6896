"""Changes which training rows a model sees."""

import numpy as np
import polars as pl

from vintagelab.models.encoding import Encoder
from vintagelab.models.training import Training
from vintagelab.models.weights import Weights, draw_counts, of_rows, or_ones, tidied
from vintagelab.names import fold
from vintagelab.study.model import KeptSegment, ModelSpec

_RATIO_BEFORE_SMOTE = 0.1


def kept_rows(spec: ModelSpec, training: Training, seed: int) -> tuple[np.ndarray, Weights]:
    """Row numbers and their weights, after sampling outside the kept segment and then under-sampling."""
    rows = np.arange(len(training.y))
    if segment := spec.keep_segment:
        is_drawn = np.random.default_rng(seed).random(len(rows)) < segment.rest_share
        rows = rows[_in_segment(segment, training.x[segment.column]) | is_drawn]
    y = training.y[rows]
    weights = of_rows(training.weights, rows)
    ratio = {"undersample": spec.ratio, "both": min(spec.ratio, _RATIO_BEFORE_SMOTE)}.get(spec.resample or "")
    if not (ratio and _is_below(y, weights, ratio)):
        return rows, weights
    totals = np.bincount(y, weights)
    larger = np.flatnonzero(y == totals.argmax())
    size = int(totals.min() / ratio)
    counts = or_ones(weights, len(y)).copy()
    if weights is None:
        counts[larger] = 0
        counts[np.random.RandomState(seed).choice(larger, size, replace=False)] = 1
    else:
        counts[larger] = draw_counts(weights[larger], size, np.random.default_rng(seed))
    return rows[counts > 0], tidied(counts[counts > 0])


def with_synthetic_rows(
    encoder: Encoder, x: pl.DataFrame, y: np.ndarray, weights: Weights, ratio: float, seed: int
) -> tuple[np.ndarray, np.ndarray, Weights]:
    """SMOTE. A new row takes the categories of its nearer parent, since half a level would mark it out."""
    from imblearn.over_sampling import SMOTE

    matrix = encoder.dense(x)
    totals = np.bincount(y, weights, minlength=2)
    smaller = int(totals.argmin())
    parents = int(np.sum(y == smaller))
    if parents < 2 or not _is_below(y, weights, ratio):
        return matrix, y, weights
    lacking = int(ratio * totals.max() - totals.min())
    added = min(lacking, len(y))
    sampler = SMOTE(
        sampling_strategy={smaller: parents + added}, k_neighbors=min(5, parents - 1), random_state=seed
    )
    weights = np.append(or_ones(weights, len(y)), np.full(added, lacking / max(added, 1)))
    matrix, y = sampler.fit_resample(matrix, y)
    indicators = slice(len(encoder.medians), None)
    matrix[:, indicators] = matrix[:, indicators] > 0.5
    return matrix, y, tidied(weights)


def _is_below(y: np.ndarray, weights: Weights, ratio: float) -> bool:
    fewer, more = sorted(np.bincount(y, weights, minlength=2))
    return 0 < fewer < int(ratio * more)


def _in_segment(segment: KeptSegment, column: pl.Series) -> np.ndarray:
    if segment.between:
        return column.is_between(*segment.between).fill_null(False).to_numpy()
    wanted = {fold(value) for value in segment.values or ()}
    levels = [level for level in column.drop_nulls().unique() if fold(level) in wanted]
    return column.is_in(levels).fill_null(False).to_numpy()
