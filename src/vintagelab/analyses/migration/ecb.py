"""The measures of section 2.5.5 of the ECB's validation instructions (February 2019).

A matrix has a row and a column for each grade, safest first. It leaves out defaults and exits, which
still count in each row's total.
"""

import numpy as np
from scipy.special import ndtr


def bandwidths(moves: np.ndarray) -> tuple[float, float]:
    """The upper and lower matrix weighted bandwidths: how far loans moved, against how far they could.

    >>> bandwidths(np.array([[8, 1, 1], [0, 9, 1], [0, 2, 8]]))
    (0.8, 0.5)
    """
    place = np.arange(len(moves))
    distance = np.abs(place - place[:, None])
    sides = []
    for moved in (np.triu(moves, 1), np.tril(moves, -1)):
        furthest = distance.max(axis=1) @ moved.sum(axis=1)
        sides.append(float((distance * moved).sum() / furthest) if furthest else np.nan)
    return sides[0], sides[1]


def nearer(matrix: np.ndarray) -> np.ndarray:
    """In each cell, the value of its neighbour towards the diagonal."""
    place = np.arange(len(matrix))
    return np.take_along_axis(matrix, place - np.sign(place - place[:, None]), axis=1)


def z_tests(moves: np.ndarray, squares: np.ndarray, loans: np.ndarray, row_squares: np.ndarray) -> np.ndarray:
    """Each cell's z, which is negative where it is fuller than its nearer neighbour. NaN where undefined.

    `squares` are sums of squared weights. With no weights they are the counts, and this is the ECB's formula.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        lead = (nearer(moves) - moves) / loans[:, None]
        near = nearer(squares)
        spread = near + squares - 2 * lead * (near - squares) + lead**2 * row_squares[:, None]
        z = np.where(spread > 1e-9 * row_squares[:, None], lead * loans[:, None] / np.sqrt(spread), np.nan)
    np.fill_diagonal(z, np.nan)
    return z


def variation(amounts: np.ndarray) -> float:
    """The coefficient of variation of the grades' shares."""
    count = len(amounts)
    return float(np.sqrt(count * np.sum((amounts / amounts.sum() - 1 / count) ** 2)))


def herfindahl(variation: float, grades: int) -> float:
    """0 where the grades are equally full, and 1 where one holds everything.

    >>> round(herfindahl(variation(np.array([5, 5, 0, 0])), grades=4), 9)
    0.5
    """
    return float(np.log1p(variation**2) / np.log(grades))


def variation_at(herfindahl: float, grades: int) -> float:
    return float(np.sqrt(grades**herfindahl - 1))


def concentration_test(current: float, initial: float, grades: int) -> float:
    """The p-value for two coefficients of variation. It is small where concentration has risen."""
    if not current:
        return np.nan
    return float(ndtr(-np.sqrt(grades - 1) * (current - initial) / np.sqrt(current**2 * (0.5 + current**2))))
