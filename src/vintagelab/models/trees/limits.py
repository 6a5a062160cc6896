"""Reads the limits on a tree's size as scikit-learn does."""

import math

import numpy as np

_UNLIMITED = 2**31


def depth_limit(max_depth: int | None) -> int:
    if max_depth is None:
        return _UNLIMITED
    if isinstance(max_depth, int | np.integer) and max_depth >= 1:
        return int(max_depth)
    raise ValueError("max_depth must be a whole number, 1 or more")


def row_count(name: str, count_or_share: float, rows: float) -> int:
    if isinstance(count_or_share, float) and 0 < count_or_share <= 1:
        return math.ceil(count_or_share * rows)
    if isinstance(count_or_share, int | np.integer) and count_or_share >= 1:
        return int(count_or_share)
    raise ValueError(f"{name} must be a count of rows or a share of them")
