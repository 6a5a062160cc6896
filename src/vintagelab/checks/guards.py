"""One job that describes the data and warns of what would make a study's numbers misleading."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from vintagelab.checks import counts, obligors, profile
from vintagelab.checks.repeats import repeated_rows
from vintagelab.cohorts.rows import columns_of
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
_IS_LABELLED = pl.col("outcome").is_not_null()


def guard_job(study: Study, cohort: Cohort, splits: list[Split], further: list[Split]) -> Job:
    """`splits` are the designs' own, and `further` are those that analyses ask for."""
    study = study.model_copy(update={"title": "", "sections": {}})
    is_snapshots = cohort.is_snapshots or study.outcome.observe_every_months is not None
    key = key_of(study, cohort.store.parts, cohort.orphans, splits, further, is_snapshots)
    return Job("tables", key, _guard, (study, cohort.store, cohort.census, splits, further, is_snapshots))


def _guard(
    folder: Path,
    study: Study,
    store: Store,
    census: Census,
    splits: list[Split],
    further: list[Split],
    is_snapshots: bool,
) -> dict[str, Any]:
    selections = [rows for split in splits for rows in (split.training, *(test.rows for test in split.tests))]
    years = {year for rows in selections for year in rows.years} or {*census.labelled, *census.immature}
    paths = store.paths(Selection(tuple(years)))
    sample = _even_sample(paths, sum(census.labelled.get(year, 0) for year in years))
    tables = {
        "periods": profile.compute_periods(census, study.period),
        "accounting": profile.compute_accounting(census, splits),
        "windows": profile.compute_windows(census, [*splits, *further]),
    }
    if store.features and len(sample):
        tables |= profile.describe_features(columns_of(sample, store.features), sample["weight"].to_numpy())
    if isinstance(study.data, OwnData) and study.data.weight:
        tables["periods"] = profile.with_weighted_rates(tables["periods"], store, study.period)
    main = [split for split in splits if split.design == study.design]
    notes = [*_check_existing_scores(study, paths), *_leaks(study, store, sample)]
    tally: counts.Tally = census.tally
    if is_snapshots:
        seen = obligors.Obligors.of(store, study.period, profile.fate_of_rows(census, splits))
        tables["periods"] = seen.beside(tables["periods"], "period")
        tables["accounting"] = seen.beside(tables["accounting"], "fate")
        notes += [seen.described(study), *(seen.sharing(study, main) if main else ())]
        tally = seen.tally
    if main:
        notes += repeated_rows(store, sample, main, is_snapshots)
        notes += counts.few_events(study, tally, main)
    notes += counts.many_excluded(census, needs_labels=bool(study.design) or not study.loan_months)
    notes += counts.partly_mature(study, census, years)
    save_tables(folder, tables)
    return {"notes": notes}


def _even_sample(paths: tuple[Path, ...], labelled_rows: int) -> pl.DataFrame:
    step = labelled_rows // SAMPLE_ROWS + 1
    is_drawn = _IS_LABELLED & ((_IS_LABELLED.cum_sum() - 1) % step == 0)
    return scan_rows(paths, "outcome", "weight", "x", keep=is_drawn).collect().rechunk()


def _check_existing_scores(study: Study, paths: tuple[Path, ...]) -> Iterator[Note]:
    for name, spec in study.models.items():
        if not spec.column:
            continue
        rows = scan_rows(paths, "x", keep=_IS_LABELLED)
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
