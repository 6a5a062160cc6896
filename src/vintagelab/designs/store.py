"""Labelled rows on disk, a file for each year, with a hash of every column's content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from vintagelab.cohorts.rows import columns_of
from vintagelab.designs.census import Census
from vintagelab.designs.histories import Histories
from vintagelab.designs.plan import Selection
from vintagelab.designs.row_files import COLUMNS, scan_rows
from vintagelab.designs.sampling import as_known, divide
from vintagelab.engine.cache import Entry
from vintagelab.engine.recent import RecentFrames

_OF_THE_LIFE = ("opens", "entry", "duration", "cause", "contract")
_LOADED = tuple(name for name in COLUMNS if name not in _OF_THE_LIFE)
_RECENT = RecentFrames(budget_bytes=20_000_000)


class Part(NamedTuple):
    year: int
    path: Path
    labels: str
    columns: dict[str, str]


@dataclass(frozen=True)
class Store:
    """Small enough to send to a worker, which then loads the rows that it needs."""

    parts: tuple[Part, ...]
    features: tuple[str, ...]
    seed: int
    every_history: Histories = field(default_factory=Histories)
    loans_recur: bool = False
    """Whether any loan has more than one row, in any years."""

    @classmethod
    def of(cls, entries: Sequence[Entry], features: tuple[str, ...], seed: int) -> tuple["Store", Census]:
        parts = [
            Part(year, entry.folder / f"{year}.parquet", *hashes)
            for entry in entries
            for year, *hashes in entry.meta["parts"]
        ]
        counts = pl.concat(pl.read_parquet(entry.folder / "census.parquet", glob=False) for entry in entries)
        in_order = tuple(sorted(parts, key=lambda part: part.year))
        loans_recur = any(entry.meta["loans_recur"] for entry in entries)
        return cls(in_order, features, seed, loans_recur=loans_recur), Census(counts)

    def narrowed(self, *selections: Selection) -> "Store":
        years = {year for selection in selections for year in selection.years}
        return replace(self, parts=tuple(part for part in self.parts if part.year in years))

    def histories(self, years: Sequence[int] | None = None) -> Histories:
        """The monthly histories of the loans that originated in these years, or of every loan."""
        return self.every_history if years is None else self.every_history.of_years(years)

    def identity(self, selection: Selection, columns: Sequence[str] = ()) -> list[Any]:
        """What decides the selected rows, their features and these other columns."""
        names = [*self.features, *columns]
        parts = [
            (part.labels, [part.columns[name] for name in names]) for part in self.narrowed(selection).parts
        ]
        return [selection, names, self.seed, self.loans_recur, parts]

    def paths(self, selection: Selection) -> tuple[Path, ...]:
        return tuple(part.path for part in self.narrowed(selection).parts)

    def scan(self, *columns: str) -> pl.LazyFrame:
        """These columns of every row."""
        return scan_rows([part.path for part in self.parts], *columns)

    def load(self, selection: Selection) -> pl.DataFrame:
        """The selected rows, without the columns that only following a loan through time needs."""
        if selection == selection.undivided:
            return self._remember("rows", selection, lambda: self._read(selection))
        return self._remember(
            "rows",
            selection,
            lambda: divide(self.load(selection.undivided), selection, list(self.features), self.seed),
        )

    def load_features(self, selection: Selection) -> pl.DataFrame:
        """The same rows' features. Text comes as categories, which every model and fold then reads faster."""

        def load() -> pl.DataFrame:
            return columns_of(self.load(selection), self.features).cast({pl.String: pl.Categorical}).rechunk()

        return self._remember("features", selection, load)

    def _read(self, selection: Selection) -> pl.DataFrame:
        rows = scan_rows(self.paths(selection), *_LOADED)
        return as_known(rows, selection).drop("excluded").collect()

    def _remember(self, kind: str, selection: Selection, load: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        return _RECENT.get((kind, self.paths(selection), selection, self.features, self.seed), load)
