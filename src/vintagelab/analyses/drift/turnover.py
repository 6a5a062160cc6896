"""How the fitted models change between vintages."""

from itertools import pairwise

import numpy as np
import polars as pl

from vintagelab.tables import Tables, stack, table

_WEIGHTS = {"coefficients": ("term", "standardised"), "importances": ("feature", "importance")}


def turnover(described: Tables) -> Tables:
    """The cosine between each vintage's coefficients, or importances, and those of the one before."""
    return stack(
        {"turnover": _of_model(fits, *columns)}
        for name, columns in _WEIGHTS.items()
        if name in described
        for fits in described[name].partition_by("model", maintain_order=True)
    )


def _of_model(fits: pl.DataFrame, key: str, value: str) -> pl.DataFrame:
    rows = []
    for before, after in pairwise(fits.partition_by("train", maintain_order=True)):
        both = [dict(fit.select(key, value).iter_rows()) for fit in (before, after)]
        old, new = (np.array([side.get(name, 0.0) for name in both[0] | both[1]]) for side in both)
        size = np.linalg.norm(old) * np.linalg.norm(new)
        similarity = float(old @ new / size) if size else np.nan
        rows.append({"model": after["model"][0], "train": after["train"][0], "similarity": similarity})
    return table(rows)
