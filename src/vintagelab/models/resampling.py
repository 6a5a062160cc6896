"""Changes which training rows a model sees."""

import numpy as np
import polars as pl

from vintagelab.models.encoding import Encoder
from vintagelab.names import fold
from vintagelab.study.model import KeptSegment, ModelSpec

_RATIO_BEFORE_SMOTE = 0.1


def kept_rows(spec: ModelSpec, x: pl.DataFrame, y: np.ndarray, seed: int) -> np.ndarray:
    """Row numbers, after sampling outside the kept segment and then under-sampling."""
    rows = np.arange(len(y))
    if segment := spec.keep_segment:
        rows = rows[
            _in_segment(segment, x[segment.column])
            | (np.random.default_rng(seed).random(len(y)) < segment.rest_share)
        ]
    ratio = {"undersample": spec.ratio, "both": min(spec.ratio, _RATIO_BEFORE_SMOTE)}.get(spec.resample or "")
    if ratio and _is_below(y[rows], ratio):
        from imblearn.under_sampling import RandomUnderSampler

        sampler = RandomUnderSampler(sampling_strategy=ratio, random_state=seed)
        rows = np.sort(sampler.fit_resample(rows[:, None], y[rows])[0].ravel())
    return rows


def add_synthetic_rows(
    encoder: Encoder, matrix: np.ndarray, y: np.ndarray, ratio: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """SMOTE. A new row takes the categories of its nearer parent, since half a level would mark it out."""
    from imblearn.over_sampling import SMOTE

    neighbours = min(5, int(np.bincount(y, minlength=2).min()) - 1)
    if neighbours < 1 or not _is_below(y, ratio):
        return matrix, y
    matrix, y = SMOTE(sampling_strategy=ratio, k_neighbors=neighbours, random_state=seed).fit_resample(
        matrix, y
    )
    indicators = slice(len(encoder.medians), None)
    matrix[:, indicators] = matrix[:, indicators] > 0.5
    return matrix, y


def _is_below(y: np.ndarray, ratio: float) -> bool:
    fewer, more = sorted(np.bincount(y, minlength=2))
    return 0 < fewer < int(ratio * more)


def _in_segment(segment: KeptSegment, column: pl.Series) -> np.ndarray:
    if segment.between:
        return column.is_between(*segment.between).fill_null(False).to_numpy()
    wanted = {fold(value) for value in segment.values or ()}
    levels = [level for level in column.drop_nulls().unique() if fold(level) in wanted]
    return column.is_in(levels).fill_null(False).to_numpy()
