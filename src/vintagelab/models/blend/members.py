"""What the blend's members learn from, and what each gives back."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import logit

from vintagelab.models.blend.sample import Sample

Scorer = Callable[[np.ndarray], np.ndarray]
"""From coordinates to something like log-odds."""
_BENEFIT_OF_THE_DOUBT = 0.2


@dataclass(frozen=True)
class Lesson:
    matrix: np.ndarray
    """The training rows' coordinates."""
    sample: Sample
    shares: np.ndarray
    strengths: np.ndarray
    part: float
    """Their share of all training rows. Limits shrink with it, so that a fold's fit is like the whole."""
    rng: np.random.Generator

    def attention(self, emphasis: float) -> np.ndarray:
        """A share for each coordinate. An `emphasis` of 0 treats all features alike, however strong."""
        floor = _BENEFIT_OF_THE_DOUBT * self.strengths.mean() + 1e-9
        attention = self.shares * (self.strengths + floor) ** emphasis
        return attention / attention.sum()

    def thinned(self, ratio: float, fewest: int, most: int) -> tuple[np.ndarray, Sample]:
        rows, sample = self.sample.thinned(ratio, fewest * self.part, most * self.part, self.rng)
        return self.matrix[rows], sample


def soft_log_odds(shares: np.ndarray, margin: float) -> np.ndarray:
    """Finite at 0 and 1, and for a least-squares fit that strays a little beyond them."""
    return logit(np.clip(margin + (1 - 2 * margin) * shares, margin / 2, 1 - margin / 2))


def stored_in_full(matrix: np.ndarray) -> csr_matrix:
    """The trees' sparse form, with zeros kept, since XGBoost reads an absent entry as missing."""
    height, width = matrix.shape
    columns = np.tile(np.arange(width, dtype=np.int32), height)
    return csr_matrix((matrix.ravel(), columns, np.arange(height + 1) * width), shape=matrix.shape)
