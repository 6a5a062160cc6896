"""A plan is a list of splits, and a split says: fit on these rows, and score those."""

from dataclasses import dataclass
from typing import NamedTuple

MIN_EVENTS = 2
"""A fit needs this many of each class."""
MIN_EVENTS_FOR_INTERVAL = 10
"""With fewer of either class, a 95% interval covers far less often than that."""


class HeldOut(NamedTuple):
    """One side of a random split."""

    share: float
    repeat: int
    is_test: bool


class Sample(NamedTuple):
    """The first `size` rows of a stratified shuffle, so that samples of one repeat are nested."""

    size: int
    repeat: int


@dataclass(frozen=True)
class Selection:
    years: tuple[int, ...]
    as_of: int | None = None
    """Only rows whose label was known by this month, with the label as it stood then."""
    held_out: HeldOut | None = None
    sample: Sample | None = None
    with_immature: bool = False
    """Also the rows whose window is still open, which can be scored though not judged."""


@dataclass(frozen=True)
class Test:
    rows: Selection
    gap: int | None = None
    period: str | None = None
    """One name for all the rows. By default they are split by the study's period."""
    is_main: bool = True
    """False for the further years that only the drift and refitting analyses need."""


@dataclass(frozen=True)
class Split:
    design: str
    train: int
    """The vintage year, or the repeat's number."""
    training: Selection
    tests: tuple[Test, ...]
    window: str | None = None
    """Which of the refitting windows this is."""

    @property
    def size(self) -> int | None:
        return self.training.sample.size if self.training.sample else None

    @property
    def name(self) -> str:
        if self.design == "learning_curve":
            return f"{self.size:,} rows, repeat {self.train}"
        if self.design == "holdout":
            return f"split {self.train}"
        first, last = self.training.years[0], self.training.years[-1]
        return f"vintage {last}" if first == last else f"vintages {first}-{last}"
