"""Groups a large book, so that the cost of its paths does not grow with it."""

import numpy as np
import polars as pl

GROUPED_BY = ("weight", "balance", "arrears", "matures", "opens", "rate")
MOST_GROUPS = 4_000
_SHARE_FOR_ARREARS = 0.2
_TAILS = (0.05, 0.95)


def grouped(book: pl.DataFrame, rng: np.random.Generator, groups: int = MOST_GROUPS) -> np.ndarray:
    """How many loans each stands for; 0 for all but about `groups`. Large and late loans are favoured."""
    if len(book) <= groups:
        return np.ones(len(book), np.int64)
    weight = book["weight"].to_numpy()
    exposure = weight * np.nan_to_num(book["balance"].to_numpy())
    late = weight * (book["arrears"] > 0).to_numpy()
    share = np.max([_shares(weight), _shares(exposure), _SHARE_FOR_ARREARS * _shares(late)], axis=0)
    count = np.maximum(np.floor(share.sum() / (groups * share)), 1).astype(np.int64)
    order = book.select(pl.arg_sort_by(GROUPED_BY[2:], maintain_order=True)).to_series().to_numpy()
    reached = np.floor(np.cumsum(1 / count[order]) + rng.uniform(1e-6, 1 - 1e-6))
    count[order] *= np.diff(reached, prepend=0) > 0
    return count


def _shares(sizes: np.ndarray) -> np.ndarray:
    return sizes / (sizes.sum() or 1)


def band(paths: np.ndarray, expected: np.ndarray, is_grouped: bool) -> tuple[np.ndarray, np.ndarray]:
    """The limits that hold 90% of paths. A grouped book's are first scaled to the exact expectation."""
    if is_grouped:
        mean = paths.mean(axis=-1)
        paths = paths * np.divide(expected, mean, out=np.ones_like(mean), where=mean > 0)[..., None]
    # This rule leaves exactly 5% beyond each limit, on average, however few the paths.
    low, high = np.quantile(paths, _TAILS, axis=-1, method="weibull")
    return np.minimum(low, expected), np.maximum(high, expected)
