"""Where each row that was read stands in its file, for messages."""

from dataclasses import dataclass, field

import polars as pl

from vintagelab.sources.tabular.table import Table


@dataclass
class Places:
    _batches: list[tuple[Table, pl.Series]] = field(default_factory=list)

    def add(self, table: Table, lines: pl.Series) -> "Places":
        self._batches.append((table, lines))
        return self

    def __len__(self) -> int:
        return sum(len(lines) for _, lines in self._batches)

    def of(self, row: int) -> str:
        """As in `loans.csv, line 12`."""
        for table, lines in self._batches:
            if row < len(lines):
                return f"{table.name}, {table.ledger.unit} {lines[row]:,}"
            row -= len(lines)
        raise IndexError(row)
