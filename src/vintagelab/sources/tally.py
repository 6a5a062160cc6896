"""Counts what a reader passes over or cannot read, so that many files give one line for each kind."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from vintagelab.notes import Note


class Count(NamedTuple):
    topic: str
    what: str
    number: int
    first_place: str


@dataclass
class Tally:
    counts: dict[str, Count] = field(default_factory=dict)

    @classmethod
    def of(cls, counts: Iterable[Count]) -> "Tally":
        tally = cls()
        for count in counts:
            tally.add(*count)
        return tally

    def add(self, topic: str, what: str, number: int, first_place: str) -> None:
        """`what` heads the count, as in "Lines that hold no loan, and were skipped".

        Notes get published, so the place names no loan and quotes no cell.
        """
        earlier = self.counts.get(what, Count(topic, what, 0, first_place))
        self.counts[what] = earlier._replace(number=earlier.number + number)

    def notes(self) -> list[Note]:
        return [
            Note(count.topic, f"{count.what}: {count.number:,}. The first found is in {count.first_place}.")
            for count in self.counts.values()
            if count.number
        ]
