"""A plan is a list of splits, and a split says: fit on these rows, and score those."""

from dataclasses import dataclass, replace
from typing import NamedTuple

MIN_EVENTS = 2
"""A fit needs this many of each class."""
MIN_FITS = 4
"""With fewer separate fits, their results cannot show how much a fit varies."""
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


class Fifth(NamedTuple):
    """One of five stratified parts of a training set, for measuring how much a fit varies."""

    repeat: int
    is_alone: bool
    """Whether the rows are this part, or the other four."""


@dataclass(frozen=True)
class Selection:
    years: tuple[int, ...]
    as_of: int | None = None
    """Only rows whose label was known by this month, with the label as it stood then."""
    held_out: HeldOut | None = None
    sample: Sample | None = None
    with_immature: bool = False
    """Also the rows whose window is still open, which can be scored though not judged."""
    fifth: Fifth | None = None
    most_non_events: int | None = None
    """Keep every event but only about this many other rows, weighted to stand for the rest."""

    @property
    def whole(self) -> "Selection":
        """The rows that its sample is drawn from."""
        return replace(self, sample=None)

    @property
    def undivided(self) -> "Selection":
        """The rows before any random part of them is taken."""
        return Selection(self.years, self.as_of, with_immature=self.with_immature)


@dataclass(frozen=True)
class Test:
    rows: Selection
    gap: int | None = None
    period: str | None = None
    """One name for all the rows. By default they are split by the study's period."""


@dataclass(frozen=True)
class Split:
    design: str
    """The design that planned it."""
    training: Selection
    tests: tuple[Test, ...]
    window: str | None = None
    """Names the training window, where a design tries several for one vintage."""

    @property
    def vintage(self) -> int:
        return self.training.years[-1]

    @property
    def repeat(self) -> int | None:
        """Which of several random draws of the training rows this is."""
        drawn = self.training.sample or self.training.held_out
        return drawn.repeat if drawn else None

    @property
    def label(self) -> int:
        """What the tables show under `train`."""
        return self.repeat or self.vintage

    @property
    def size(self) -> int | None:
        return self.training.sample.size if self.training.sample else None

    @property
    def name(self) -> str:
        return f"part of {self._whole_name}" if self.training.fifth else self._whole_name

    @property
    def _whole_name(self) -> str:
        if self.design == "learning_curve":
            return f"{self.size:,} rows (repeat {self.repeat})"
        if self.design == "holdout":
            return f"split {self.repeat}"
        first = self.training.years[0]
        return f"vintage {first}" if first == self.vintage else f"vintages {first}-{self.vintage}"


def cells_of(splits: list[Split]) -> list[tuple[Split, Test]]:
    return [(split, test) for split in splits for test in split.tests]
