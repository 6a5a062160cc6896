"""Counts the obligors behind a book's snapshots, and how far training and test share them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from vintagelab.cohorts.rows import period_names
from vintagelab.designs.plan import Selection, Split
from vintagelab.designs.store import Store
from vintagelab.notes import Note
from vintagelab.study.event_name import event_name
from vintagelab.study.schema import Study

_NEVER = 10**6
_READ = ("loan_id", "month", "outcome", "excluded", "known", "event_known")
_COUNTS = ("obligors", "defaulters")


class _Firsts(NamedTuple):
    """A year's labelled obligors, and when a label and an event of each were first known."""

    ids: np.ndarray
    known: np.ndarray
    event_known: np.ndarray


class _Sets(defaultdict[str, np.ndarray]):
    """Two rows of flags for each name, by the obligor's number: who was seen, and who had the event."""

    def __init__(self) -> None:
        super().__init__(lambda: np.zeros((2, 0), bool))

    def add(self, names: pl.Series, ids: np.ndarray, had_event: np.ndarray) -> None:
        for name in names.unique().drop_nulls():
            rows = names.eq_missing(name).to_numpy()
            flags = np.pad(self[name], ((0, 0), (0, max(0, ids.max() + 1 - self[name].shape[1]))))
            flags[0, ids[rows]] = True
            flags[1, ids[rows & had_event]] = True
            self[name] = flags

    def counts(self) -> dict[str, list[int]]:
        return {name: [int(np.count_nonzero(row)) for row in flags] for name, flags in self.items()}


@dataclass(frozen=True)
class Obligors:
    by_year: dict[int, _Firsts]
    counts: dict[str, dict[str, list[int]]]
    """The obligors and defaulters of each `period`, and of each `fate`."""

    @classmethod
    def of(cls, store: Store, period: str, fate: pl.Expr) -> "Obligors":
        # The numbers hold only as long as some column uses them.
        numbering = pl.Series(dtype=pl.Categorical(pl.Categories.random()))
        by_year = {}
        fates = _Sets()
        by_period: dict[str, list[int]] = {}
        for year in sorted({part.year for part in store.parts}):
            rows = (
                store.narrowed(Selection((year,)))
                .scan(*_READ)
                .select(
                    pl.col("loan_id").fill_null("").cast(numbering.dtype),
                    pl.col("known").fill_null(_NEVER),
                    month=pl.when(pl.col("known").is_not_null()).then("month"),
                    fate=fate.cast(pl.Categorical),
                    event_known=pl.when(outcome=1)
                    .then(pl.max_horizontal("known", "event_known"))
                    .otherwise(_NEVER),
                )
                .collect()
            )
            ids = rows["loan_id"].to_physical().to_numpy().astype(np.intp)
            had_event = (rows["event_known"] < _NEVER).to_numpy()
            fates.add(rows["fate"], ids, had_event)
            periods = _Sets()
            periods.add(period_names(rows["month"], period, pl.Categorical), ids, had_event)
            by_period |= periods.counts()
            by_year[year] = _firsts(ids, rows)
        return cls(by_year, {"period": by_period, "fate": fates.counts()})

    def beside(self, table: pl.DataFrame, key: str) -> pl.DataFrame:
        """The table of periods or of fates, with the distinct `obligors` and `defaulters` in each row."""
        counted = [self.counts[key].get(name, [0, 0]) for name in table[key]]
        return table.hstack(pl.DataFrame(counted, dict.fromkeys(_COUNTS, pl.Int64), orient="row"))

    def tally(self, selection: Selection) -> tuple[int, int]:
        """Obligors and defaulters. For a random part of the data, the counts are those expected."""
        share = 1.0
        if held := selection.held_out:
            share = held.share if held.is_test else 1 - held.share
        obligors, defaulters = (len(self._of(selection, when)) for when in ("known", "event_known"))
        return round(share * obligors), round(share * defaulters)

    def described(self, study: Study) -> Note:
        obligors, defaulters = self.counts["fate"].get("used", [0, 0])
        return Note(
            "obligors",
            f"The rows used show {obligors:,} obligors, of whom {defaulters:,} had the {event_name(study)}. "
            "One obligor can be in several snapshots, and one event inside several of their windows.",
        )

    def sharing(self, study: Study, splits: list[Split]) -> Iterator[Note]:
        if not any(spec.is_fitted for spec in study.models.values()):
            return
        if splits[0].training.held_out:
            yield Note(
                "obligors", "Training and test share no obligor: each one's rows fall on one side of a split."
            )
            return
        shares = []
        for years, as_of in dict.fromkeys((split.training.years, split.training.as_of) for split in splits):
            trained = self._of(Selection(years, as_of))
            tests = {
                test.rows.years for split in splits if split.training.years == years for test in split.tests
            }
            tested = (self._of(Selection(later)) for later in tests)
            shares += [np.isin(ids, trained, kind="table").mean() for ids in tested if len(ids)]
        if not any(shares):
            yield Note("obligors", "Training and test share no obligor.")
            return
        extent = " to ".join(dict.fromkeys(f"{share:.0%}" for share in (min(shares), max(shares))))
        yield Note(
            "obligors",
            f"Training and test share obligors: {extent} of a test's obligors are also in its training "
            "years, at earlier dates. That is how a live book is scored, but it says less about new "
            "borrowers.",
        )

    def _of(self, selection: Selection, when: str = "known") -> np.ndarray:
        """The obligors with a label, or with an event, that the selection could know of."""
        latest = selection.as_of or _NEVER - 1
        years = (self.by_year[year] for year in selection.years if year in self.by_year)
        ids = [firsts.ids[getattr(firsts, when) <= latest] for firsts in years]
        return np.flatnonzero(np.bincount(np.concatenate([np.zeros(0, np.int32), *ids])))


def _firsts(ids: np.ndarray, rows: pl.DataFrame) -> _Firsts:
    months = np.full((2, ids.max() + 1), _NEVER, np.int32)
    for first, column in zip(months, rows.select("known", "event_known"), strict=True):
        np.minimum.at(first, ids, column.to_numpy())
    labelled = np.flatnonzero(months[0] < _NEVER)
    return _Firsts(labelled.astype(np.int32), *months[:, labelled])
