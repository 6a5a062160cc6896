"""How a table's rows resemble the ones above them, which is what decides whether they are worth reading."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from vintagelab.sources.distinct import numbered


class Likeness(NamedTuple):
    is_alike: np.ndarray
    """Whether a row has the cells of the row above, in the columns that must be alike."""
    spellings: pl.Series
    """The different cells of the column that dates the rows, untidied."""
    spelling: np.ndarray
    """Each row's place among them."""


@dataclass(frozen=True)
class Sieve:
    """The columns are given by their positions."""

    alike: list[int]
    dating: int
    keep: Callable[[Likeness | None, np.ndarray], np.ndarray]
    """Marks the rows to keep, given also their lines. These may include lines that hold no loan."""
    skims: bool
    """Whether there is enough text to pay for loading the compiled pass."""

    def likeness_of(self, stored: pl.DataFrame) -> Likeness | None:
        """None if too few rows are alike for it to be worth going on."""
        same = pl.repeat(True, len(stored), eager=True)
        for column in stored.select(map(str, self.alike)):
            same &= column.eq_missing(column.shift())
            if 2 * same.sum() <= len(stored):
                return None
        spellings, spelling = numbered(stored[str(self.dating)])
        return Likeness(same.to_numpy(), spellings, spelling.to_numpy())
