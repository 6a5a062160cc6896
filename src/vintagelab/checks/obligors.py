"""Counts the obligors behind a book's snapshots, and how far training and test share them."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from vintagelab.designs.plan import Selection, Split
from vintagelab.designs.store import Store
from vintagelab.months import MONTHS_IN, period_name
from vintagelab.notes import Note
from vintagelab.study.event_name import event_name
from vintagelab.study.schema import Study

_ID = pl.col("id")
_NEVER = 10**6
_IS_LABELLED = pl.col("known").is_not_null()
_HAD_EVENT = pl.col("event_known").is_not_null()
_COUNTS = {"obligors": _ID.n_unique(), "defaulters": _ID.filter(_HAD_EVENT).n_unique()}


@dataclass(frozen=True)
class Obligors:
    by_fate: pl.DataFrame
    """A row for each `id`, `year` and `fate`, with when a label and an event were first known."""
    by_period: pl.DataFrame

    @classmethod
    def of(cls, store: Store, period: str, fate: pl.Expr) -> "Obligors":
        fates = []
        periods = []
        for year in sorted({part.year for part in store.parts}):
            scan = store.narrowed(Selection((year,))).scan(
                "loan_id", "month", "outcome", "excluded", "known", "event_known"
            )
            rows = scan.select(
                "known",
                period=pl.col("month") // MONTHS_IN[period] * MONTHS_IN[period],
                id=pl.col("loan_id").hash(),
                fate=fate.cast(pl.Categorical),
                event_known=pl.when(pl.col("outcome") == 1).then(pl.max_horizontal("known", "event_known")),
            ).collect()
            # One number is a much quicker key than two.
            by_fate = rows.group_by(key=_ID ^ pl.col("fate").to_physical())
            firsts = by_fate.agg(pl.first("id", "fate"), pl.min("known", "event_known"))
            fates.append(firsts.drop("key").with_columns(year=year))
            periods.append(rows.filter(_IS_LABELLED).group_by("period").agg(**_COUNTS))
        return cls(
            pl.concat(fates), pl.concat(periods).with_columns(period=period_name(pl.col("period"), period))
        )

    def beside(self, table: pl.DataFrame, key: str) -> pl.DataFrame:
        """The table of periods or of fates, with the distinct `obligors` and `defaulters` in each row."""
        counted = self.by_period if key == "period" else self.by_fate.group_by(key).agg(**_COUNTS)
        counted = counted.cast({key: pl.String} | dict.fromkeys(_COUNTS, pl.Int64))  # type: ignore[arg-type]
        return table.join(counted, on=key, how="left", maintain_order="left").with_columns(
            pl.col(*_COUNTS).fill_null(0)
        )

    def tally(self, selection: Selection) -> tuple[int, int]:
        """Obligors and defaulters. For a random part of the data, the counts are those expected."""
        rows = self._of(selection)
        defaulters = rows.filter(pl.col("event_known") <= (selection.as_of or _NEVER))
        share = 1.0
        if held := selection.held_out:
            share = held.share if held.is_test else 1 - held.share
        return round(share * rows["id"].n_unique()), round(share * defaulters["id"].n_unique())

    def described(self, study: Study) -> Note:
        obligors, defaulters = self.by_fate.filter(fate="used").select(**_COUNTS).row(0)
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
            trained = self._of(Selection(years, as_of))["id"].implode()
            tests = {
                test.rows.years for split in splits if split.training.years == years for test in split.tests
            }
            tested = (self._of(Selection(later))["id"].unique() for later in tests)
            shares += [ids.is_in(trained).sum() / len(ids) for ids in tested if len(ids)]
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

    def _of(self, selection: Selection) -> pl.DataFrame:
        is_known = pl.col("known") <= (selection.as_of or _NEVER)
        return self.by_fate.filter(pl.col("year").is_in(selection.years), is_known)
