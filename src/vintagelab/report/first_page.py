"""What goes on the first page: a board of findings, worst first, and whatever else fits one printed sheet.

Heights are counted in lines of the print style's small text.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from vintagelab.report.parts import Figure, Finding, Section, Table

STATUSES = {"problem": "Problem", "open": "Open", "clear": "Clear", "fact": "Fact"}
"""Worst first. Each has a word and a shape of its own, besides its colour."""

_PAGE_LINES = 62
_WARNING_LINES = 9
_FIGURE_LINES = 15
"""The least that a figure can be shrunk to."""
_LINE_CHARACTERS = 115
_BOARD_CHARACTERS = (32, 21, 47)
"""The widths of the question, the answer and the deciding figure."""

Part = TypeVar("Part")


class Row(NamedTuple):
    finding: Finding
    anchor: str


@dataclass(frozen=True)
class FirstPage:
    board: list[Row]
    warnings: list[str]
    further_warnings: list[str]
    """They follow at once, at the top of the second sheet."""
    tables: list[Table]
    figure: Figure | None
    figure_lines: float
    """The height that is left for it."""

    @classmethod
    def of(cls, sections: list[Section], warnings: list[str]) -> "FirstPage":
        """A table or figure that may lead, but does not fit, stays in its section."""
        rows = [Row(finding, section.anchor) for section in sections for finding in section.headline]
        board = sorted(rows, key=lambda row: list(STATUSES).index(row.finding.status))
        room = _PAGE_LINES - sum(_row_lines(row.finding) for row in board)
        shown, used = _fitting([(text, _lines(text)) for text in warnings], min(room, _WARNING_LINES))
        room -= used + 2 * bool(warnings)
        leading = [
            block
            for section in sections
            for block in section.blocks
            if not isinstance(block, str) and block.may_lead
        ]
        wanted = [
            (block, _table_lines(block)) for block in leading if isinstance(block, Table) and block.rows
        ]
        tables, used = _fitting(wanted, room)
        figure = next((block for block in leading if isinstance(block, Figure) and len(block.data)), None)
        room -= used + (_lines(f"Figure 1. {figure.title}. {figure.caption}") + 1 if figure else 0)
        further = [text for text in warnings if text not in shown]
        return cls(board, shown, further, tables, figure if room >= _FIGURE_LINES else None, room)

    def holds(self, block: object) -> bool:
        return any(block is own for own in (*self.tables, self.figure))


def _fitting(parts: list[tuple[Part, float]], room: float) -> tuple[list[Part], float]:
    """The parts that fit, in order, and the lines that they take."""
    taken = []
    used = 0.0
    for part, lines in parts:
        if used + lines <= room:
            taken.append(part)
            used += lines
    return taken, used


def _lines(text: str, width: int = _LINE_CHARACTERS) -> int:
    return math.ceil(len(text) / width)


def _row_lines(finding: Finding) -> float:
    cells = (finding.question, finding.answer, finding.figure or finding.text)
    return 0.4 + 0.94 * max(map(_lines, cells, _BOARD_CHARACTERS))


def _table_lines(table: Table) -> float:
    widths = [max(map(len, column)) + 3 for column in zip(*table.rows, strict=True)]
    wrapping = math.ceil(sum(widths) / _LINE_CHARACTERS)
    return 4 + len(table.rows) * (wrapping + 0.1) + _lines(table.caption)
