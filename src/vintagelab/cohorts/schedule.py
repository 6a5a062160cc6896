"""The balance of a loan that pays the same amount each month."""

import numpy as np


def amortised(balance: np.ndarray, rate: np.ndarray, left: np.ndarray, paid: np.ndarray | int) -> np.ndarray:
    """What is owed after `paid` of the `left` payments, at `rate` per cent a year.

    A loan with no rate repays in equal parts. One with no term, or past it, keeps its balance.

    >>> amortised(np.array([1000.0]), np.array([12.0]), np.array([2.0]), 1).round(2)
    array([502.49])
    """
    is_due = left > 0
    left = np.where(is_due, left, 1)
    growth = np.log1p(np.fmax(rate / 1200, 1e-12))
    repaid = np.expm1(growth * np.clip(paid, 0, left)) / np.expm1(growth * left)
    return balance * (1 - repaid * is_due)
