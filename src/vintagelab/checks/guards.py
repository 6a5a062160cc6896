"""Two jobs that describe the data and warn of what would make a study's numbers misleading."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from vintagelab.checks import counts, obligors, profile
from vintagelab.checks.repeats import repeated_rows
from vintagelab.cohorts.rows import IS_LABELLED, columns_of
from vintagelab.designs.census import Census
from vintagelab.designs.cohort import Cohort
from vintagelab.designs.plan import Selection, Split
from vintagelab.designs.row_files import scan_rows
from vintagelab.designs.store import Store
from vintagelab.engine.keys import key_of
from vintagelab.engine.runner import Job
from vintagelab.errors import StudyError
from vintagelab.models.existing import existing_score
from vintagelab.notes import Note, warning
from vintagelab.sources.request import BEHAVIOUR_FEATURES
from vintagelab.study.monthly_data import PanelData
from vintagelab.study.own_data import OwnData
from vintagelab.study.schema import Study
from vintagelab.tables import save_tables

SAMPLE_ROWS = 100_000


class _Subject(NamedTuple):
    study: Study
    store: Store
    census: Census
    splits: list[Split]
    further: list[Split]
    is_snapshots: bool

    @property
    def main(self) -> list[Split]:
        return [split for split in self.splits if split.design == self.study.design]

    @property
    def years(self) -> set[int]:
        trained = {year for split in self.splits for year in split.training.years}
        tested = {year for split in self.splits for test in split.tests for year in test.rows.years}
        return trained | tested or {*self.census.labelled, *self.census.immature}


def guard_jobs(study: Study, cohort: Cohort, splits: list[Split], further: list[Split]) -> list[Job]:
    """`splits` are the designs' own, and `further` are those that analyses ask for."""
    study = study.model_copy(update={"title": "", "sections": {}})
    is_snapshots = cohort.is_snapshots or study.outcome.observe_every_months is not None
    key = key_of(study, cohort.store.parts, cohort.orphans, splits, further, is_snapshots)
    subject = _Subject(study, cohort.store, cohort.census, splits, further, is_snapshots)
    return [Job("tables", key, step, (subject,)) for step in (_guard_features, _guard_counts)]


def _guard_features(folder: Path, subject: _Subject) -> dict[str, Any]:
    study, store, census, *_ = subject
    paths = store.paths(Selection(tuple(subject.years)))
    sample = _even_sample(paths, sum(census.labelled.get(year, 0) for year in subject.years))
    if store.features and len(sample):
        x = columns_of(sample, store.features)
        save_tables(folder, profile.describe_features(x, sample["weight"].to_numpy()))
    notes = [*_check_existing_scores(study, paths), *_leaks(study, store, sample)]
    if subject.main:
        notes += repeated_rows(store, sample, subject.main, subject.is_snapshots)
    return {"notes": notes}


def _guard_counts(folder: Path, subject: _Subject) -> dict[str, Any]:
    study, store, census, splits, further, is_snapshots = subject
    main = subject.main
    tables = {
        "periods": profile.compute_periods(census, study.period),
        "accounting": profile.compute_accounting(census, splits),
        "windows": profile.compute_windows(census, [*splits, *further]),
    }
    if isinstance(study.data, OwnData) and study.data.weight:
        tables["periods"] = profile.with_weighted_rates(tables["periods"], store, study.period)
    notes = []
    tally: counts.Tally = census.tally
    if is_snapshots:
        seen = obligors.Obligors.of(store, study.period, profile.fate_of_rows(census, splits))
        tables["periods"] = seen.beside(tables["periods"], "period")
        tables["accounting"] = seen.beside(tables["accounting"], "fate")
        notes += [seen.described(study), *(seen.sharing(study, main) if main else ())]
        tally = seen.tally
    if main:
        notes += counts.few_events(study, tally, main)
    notes += counts.many_excluded(census, needs_labels=bool(study.design) or not study.loan_months)
    notes += counts.partly_mature(study, census, subject.years)
    save_tables(folder, tables)
    return {"notes": notes}


def _even_sample(paths: tuple[Path, ...], labelled_rows: int) -> pl.DataFrame:
    step = labelled_rows // SAMPLE_ROWS + 1
    is_drawn = IS_LABELLED & ((IS_LABELLED.cum_sum() - 1) % step == 0)
    return scan_rows(paths, "outcome", "weight", "x", keep=is_drawn).collect().rechunk()


def _check_existing_scores(study: Study, paths: tuple[Path, ...]) -> Iterator[Note]:
    for name, spec in study.models.items():
        if not spec.column:
            continue
        rows = scan_rows(paths, "x", keep=IS_LABELLED)
        column = rows.select(pl.col("x").struct.field(spec.column)).collect().to_series()
        scores = existing_score(name, spec, column)
        if len(scores) and not scores.count():
            raise StudyError(f"models.{name}: '{spec.column}' is empty for every labelled loan.")
        if missing := scores.null_count():
            text = (
                f"{missing:,} loans ({missing / len(scores):.1%}) have no '{spec.column}'. They are "
                "left out of every model's test, so that all are judged on the same loans."
            )
            yield warning("missing scores", text)


def _leaks(study: Study, store: Store, sample: pl.DataFrame) -> Iterator[Note]:
    from vintagelab.checks.leaks import leak_reason

    if not isinstance(study.data, OwnData):
        return  # the agencies' fields from the future are known, and refused
    # These are built here from past months only, and arrears honestly predict next month's default very well.
    is_behavioural = isinstance(study.data, PanelData) and study.outcome.observed_in_life
    trusted = BEHAVIOUR_FEATURES if is_behavioural else ()
    for column in columns_of(sample, [name for name in store.features if name not in trusted]):
        if reason := leak_reason(column, sample["outcome"].to_numpy()):
            yield warning(
                "leak",
                f"The feature '{column.name}' may give the outcome away: {reason}. Check that it was known "
                "when the loan was scored.",
            )
