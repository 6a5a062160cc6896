"""Numbers the lines of a text table, and refuses those that would hide or garble a loan."""

import csv
from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from vintagelab.errors import StudyError
from vintagelab.sources.tabular.ledger import CAPTION, CONTINUED, EMPTY, Ledger
from vintagelab.sources.tabular.table import Batch

if TYPE_CHECKING:
    import pyarrow as pa

SEPARATORS = ",;\t|"
_BREAK = r"\r\n|\r|\n"


@dataclass
class LineKeeper:
    header: list[str]
    separator: str
    last_line: int
    """The last line that has been accounted for."""
    ledger: Ledger
    _ragged: deque[Any] = field(default_factory=deque)
    _continued: int = 0
    """The parser numbers records, which lag this far behind lines."""
    _first_cells: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))

    @property
    def records_read(self) -> int:
        return self.last_line - self._continued

    def restart_records(self) -> None:
        """The parser will start at the next line, and call that its first record."""
        self._continued = self.last_line

    def next_lines(self, count: int) -> np.ndarray:
        return np.arange(self.last_line + 1, self.last_line + 1 + count, dtype=np.uint32)

    def place_plain(self, cells: pl.DataFrame, is_kept: np.ndarray | None = None) -> Batch:
        """Rows that were read without the parser, and are known to be a whole line each.

        `is_kept` marks them among the next lines, if they are not all of those.
        """
        self._first_cells = cells.to_series(0)
        passed = self.next_lines(len(cells if is_kept is None else is_kept))
        lines = passed if is_kept is None else passed[is_kept]
        self._check_unnamed(cells, lines)
        self.last_line += len(passed)
        self.restart_records()
        return Batch(cells, pl.Series(lines))

    def set_aside(self, row: Any) -> str:
        """The parser's handler for a row with too few or too many fields. It runs ahead of `place`."""
        self._ragged.append(row)
        return "skip"

    def place(self, parsed: "pa.RecordBatch") -> Batch:
        """Give each parsed row its line, and judge the ragged lines among them."""
        cells = pl.DataFrame(parsed)
        self._first_cells = cells.to_series(0) if len(cells) else self._first_cells
        records = np.arange(len(cells)) + (self.records_read + 1)
        ragged = self._take_ragged(records)
        broken = [at for at, column in enumerate(parsed.columns) if _holds_breaks(column)]
        breaks = np.zeros(len(cells), np.int64)
        for at in broken:
            breaks += cells.to_series(at).str.count_matches(_BREAK).to_numpy()
        lines = records + self._continued + breaks.cumsum() - breaks
        for at in broken:
            self._check_quotes(cells.to_series(at), at, lines)
        for row in ragged:
            self._judge(row, row.number + self._continued + int(breaks[records < row.number].sum()))
        self._check_unnamed(cells, lines)
        for row in breaks.nonzero()[0]:
            self.ledger.skip(CONTINUED, range(lines[row] + 1, lines[row] + breaks[row] + 1))
        self._continued += int(breaks.sum())
        self.last_line += len(cells) + len(ragged) + int(breaks.sum())
        return Batch(cells, pl.Series(lines, dtype=pl.UInt32))

    def finish(self) -> None:
        for row in self._ragged:
            self._judge(row, row.number + self._continued)

    def _take_ragged(self, records: np.ndarray) -> list[Any]:
        """The ragged rows before the last of these records, which are renumbered to make room for them."""
        taken: list[Any] = []
        while self._ragged and len(records) and self._ragged[0].number <= records[-1] + len(taken):
            taken.append(self._ragged.popleft())
        gaps = [row.number - earlier for earlier, row in enumerate(taken)]
        records += np.searchsorted(gaps, records, side="right")
        return taken

    def _judge(self, row: Any, line: int) -> None:
        """A ragged line is skipped only if it cannot be part of a loan."""
        text = row.text
        if "\n" in text.strip() or "\r" in text.strip():
            raise self._stray_quote(line)
        if not text.strip(f" \t\r\n\x1a{self.separator}"):
            self.ledger.skip(EMPTY, [line])
        elif self._is_caption(text):
            self.ledger.skip(CAPTION, [line])
        else:
            raise StudyError(
                f"{self.ledger.name}, line {line:,}: {row.actual_columns} fields where the header has "
                f"{len(self.header)}. The file is cut off, or the line is not a loan. Mend the line, or "
                "export again."
            )

    def _is_caption(self, text: str) -> bool:
        fields = next(csv.reader([text[:10_000]], delimiter=self.separator))
        is_short = len(fields) <= max(1, len(self.header) / 2)
        holds_a_row = max(map(text.count, SEPARATORS)) >= max(2, len(self.header) - 1)
        return is_short and not holds_a_row and not self._starts_like_a_loan(fields[0].strip())

    def _starts_like_a_loan(self, cell: str) -> bool:
        """Whether some loan's first cell starts so, or starts with the same run of words and codes."""
        known = self._first_cells.tail(1_000).str.strip_chars()
        shape = _shapes(pl.Series([cell]))[0]
        return bool(known.str.starts_with(cell).any() or _shapes(known).str.starts_with(shape).any())

    def _check_quotes(self, column: pl.Series, at: int, lines: np.ndarray) -> None:
        """A stray quote makes one cell of the rest of its own row, and of the rows that follow."""
        for row in column.str.contains(_BREAK).arg_true():
            first, *later = column[row].splitlines()
            later = [text for text in later if text.strip()]
            ends_its_row = first.count(self.separator) == len(self.header) - 1 - at
            if ends_its_row and later and later[0].count(self.separator) >= max(at, 1):
                raise self._stray_quote(lines[row])

    def _check_unnamed(self, cells: pl.DataFrame, lines: np.ndarray) -> None:
        """Where rows end with a separator, one with a separator too many spills past the last name."""
        if not self.header[-1]:
            spilled = (cells.to_series(-1).str.strip_chars() != "").arg_true()
            if 0 < len(spilled) < len(cells) / 2:
                raise StudyError(
                    f"{self.ledger.name}, line {lines[spilled[0]]:,}: there is a field after the last named "
                    f"column, so a '{self.separator}' inside a cell may have shifted the rest. Put that cell "
                    "in quotes, or name the last column."
                )

    def _stray_quote(self, line: int) -> StudyError:
        return StudyError(
            f"{self.ledger.name}, line {line:,}: a quote opens here and swallows the lines after it. "
            "Close it, or remove it."
        )


def _holds_breaks(column: "pa.StringArray") -> bool:
    content = column.buffers()[2]
    return content is not None and any(map(content.to_pybytes().__contains__, (b"\n", b"\r")))


def _shapes(cells: pl.Series) -> pl.Series:
    """`Firm 12` is `w9`: a word, then something with a digit."""
    return cells.str.replace_all(r"\S*\d\S*", "9").str.replace_all(r"[^9\s]+", "w").str.replace_all(r"\s", "")
