"""Counts every line of a table that is no loan, so that the counts add up to the file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from vintagelab.notes import Note

TITLE = "above the header"
EMPTY = "empty"
REPEATED_HEADER = "repeating the header"
CAPTION = "with only a caption or a footer"
TOTAL = "of totals"
CONTINUED = "continuing a cell from the line before"
_PLACES_SHOWN = 5
_MANY = 20


@dataclass
class Ledger:
    name: str
    unit: str = "line"
    """What the file has: lines, or rows."""
    rows: int = 0
    """The rows that were handed on as loans."""
    header_lines: int = 1
    skipped: Counter[str] = field(default_factory=Counter)
    places: dict[str, list[int]] = field(default_factory=dict)
    """The first lines that were skipped for each reason."""
    unread: list[Note] = field(default_factory=list)
    """Files and sheets beside this table that were not read."""

    def skip(self, reason: str, lines: Sequence[int]) -> None:
        if lines:
            self.skipped[reason] += len(lines)
            self.places[reason] = sorted([*self.places.get(reason, []), *lines])[:_PLACES_SHOWN]

    def notes(self) -> list[Note]:
        """What was not read, once the table has been. A line's text is never quoted: notes get published."""
        if not self.skipped:
            return self.unread
        counts = [f"{self.rows:,} of data", f"{self.header_lines} of header"]
        for reason, count in sorted(self.skipped.items()):
            places = ", ".join(map(str, self.places[reason]))
            more = ", ..." if count > _PLACES_SHOWN else ""
            counts.append(f"{count:,} {reason} ({self.unit} {places}{more})")
        total = self.rows + self.header_lines + self.skipped.total()
        text = f"{self.name} has {total:,} {self.unit}s: {'; '.join(counts)}."
        level = "warning" if self.skipped[CAPTION] + self.skipped[TOTAL] > _MANY else "note"
        return [*self.unread, Note("lines", text, level)]
