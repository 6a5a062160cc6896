"""One job that describes the data and warns of what would make a study's numbers misleading."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from vintagelab.cohorts.rows import IMMATURE, columns_of
from vintagelab.designs.census import Census
from vintagelab.designs.plan import Selection, Split
from vintagelab.designs.sampling import features_identify_rows
from vintagelab.engine.keys import key_of
from vintagelab.engine.reading import Cohort
from vintagelab.engine.runner import Job
from vintagelab.engine.store import Store
from vintagelab.errors import StudyError
from vintagelab.months import period_name
from vintagelab.sources.notes import Note, warning
from vintagelab.sources.request import BEHAVIOUR_FEATURES
from vintagelab.study.data import OwnData, PanelData
from vintagelab.study.schema import Study
from vintagelab.workflow.tables import save_tables

SAMPLE_ROWS = 100_000
_REPEATED_SHARE = 0.005
_FEW_EVENTS = 10
_TOO_FEW_TEST_EVENTS = 30


def guard_job(study: Study, cohort: Cohort, splits: list[Split]) -> Job:
    key = key_of("guards", study, cohort.store.parts, cohort.orphans, splits)
    return Job("tables", key, _guard, (study, cohort.store, cohort.census, splits))


def _guard(folder: Path, study: Study, store: Store, census: Census, splits: list[Split]) -> dict[str, Any]:
    from vintagelab.analysis import profile

    years = {
        year
        for split in splits
        for rows in (split.training, *(test.rows for test in split.tests))
        for year in rows.years
    }
    paths = store.paths(Selection(tuple(years)))
    step = sum(census.labelled.get(year, 0) for year in years) // SAMPLE_ROWS + 1
    labelled = pl.col("outcome").is_not_null()
    sample = pl.concat(
        pl.read_parquet(path, columns=["outcome", "x"], glob=False).filter(labelled).gather_every(step)
        for path in paths
    )
    tables = profile.describe_features(columns_of(sample, store.features)) if store.features else {}
    tables |= {
        "periods": profile.compute_periods(census, study.period),
        "accounting": profile.compute_accounting(census, splits),
        "windows": profile.compute_windows(census, splits),
    }
    save_tables(folder, tables)
    main = [split for split in splits if split.design == study.design]
    notes = [
        *_check_existing_scores(study, paths),
        *_leaks(study, store, sample),
        *_repeats(store, sample, main),
        *_few_events(study, census, main),
        *_many_excluded(census),
        *_partly_mature(study, census, years),
    ]
    return {"notes": notes}


def _check_existing_scores(study: Study, paths: tuple[Path, ...]) -> Iterator[Note]:
    for name, spec in study.models.items():
        if spec.column:
            rows = pl.scan_parquet(list(paths), glob=False).filter(pl.col("outcome").is_not_null())
            scores = rows.select(pl.col("x").struct.field(spec.column)).collect().to_series()
            if not scores.count():
                raise StudyError(f"models.{name}: '{spec.column}' is empty for every labelled loan.")
            if spec.is_probability and not scores.is_between(0, 1).all():
                raise StudyError(
                    f"models.{name}: '{spec.column}' runs from {scores.min()!s} to {scores.max()!s}, so it "
                    "is no probability. "
                    'Set higher_is to "riskier" or "safer"; or, if it holds percentages, write them as '
                    "1.5% or 0.015."
                )
            if missing := scores.null_count():
                yield warning(
                    "missing scores",
                    f"{missing:,} loans have no '{spec.column}'. They get its median in the training rows.",
                )


def _leaks(study: Study, store: Store, sample: pl.DataFrame) -> Iterator[Note]:
    from vintagelab.analysis.leaks import leak_reason

    if not isinstance(study.data, OwnData):
        return  # the agencies' fields from the future are known, and refused
    # These are built here from past months only, and arrears honestly predict next month's default very well.
    trusted = (
        BEHAVIOUR_FEATURES if isinstance(study.data, PanelData) and study.outcome.observed_in_life else ()
    )
    for column in columns_of(sample, [name for name in store.features if name not in trusted]):
        if reason := leak_reason(column, sample["outcome"].to_numpy()):
            yield warning(
                "leak",
                f"The feature '{column.name}' may give the outcome away: {reason}. Check that it was known "
                "when the loan was scored.",
            )


def _repeats(store: Store, sample: pl.DataFrame, splits: list[Split]) -> Iterator[Note]:
    if not features_identify_rows(sample, list(store.features)):
        return

    def fingerprints(rows: Selection) -> pl.DataFrame:
        scan = pl.scan_parquet(list(store.paths(rows)), glob=False)
        return scan.filter(pl.col("outcome").is_not_null()).select("fingerprint").collect()

    if splits[0].training.held_out:
        rows = fingerprints(splits[0].training)
        if (copies := len(rows) - rows.n_unique()) >= _REPEATED_SHARE * len(rows):
            text = (
                f"{copies:,} rows repeat an earlier row's features exactly. Repeated rows are kept on one "
                "side of each split, but they count twice."
            )
            yield warning("repeated rows", text)
        return
    shares = {}
    for training, test in dict.fromkeys(
        (split.training.years, test.rows) for split in splits for test in split.tests if test.is_main
    ):
        if len(later := fingerprints(test)):
            repeated = later.join(fingerprints(Selection(training)), on="fingerprint", how="semi")
            shares[training[-1], test.years[0]] = len(repeated) / len(later)
    (vintage, year), share = max(shares.items(), key=lambda entry: entry[1])
    if share >= _REPEATED_SHARE:
        text = (
            f"Rows are repeated between training and test: {share:.1%} of {year}'s rows have exactly the "
            f"features of a row from {vintage}. That flatters flexible models."
        )
        yield warning("repeated rows", text)


def _few_events(study: Study, census: Census, splits: list[Split]) -> Iterator[Note]:
    tested = dict.fromkeys(
        test.rows
        for split in (splits if study.walk_forward else splits[:1])
        for test in split.tests
        if test.is_main
    )
    if (events := sum(census.tally(rows)[1] for rows in tested)) < _TOO_FEW_TEST_EVENTS:
        yield warning(
            "few events",
            f"The test loans hold {events} events, which is too few events to conclude anything.",
        )
    if study.walk_forward and any(spec.is_fitted for spec in study.models.values()):
        thin = [
            f"{split.train} ({events})"
            for split in splits
            if (events := census.tally(split.training)[1]) < _FEW_EVENTS
        ]
        if thin:
            yield warning(
                "few events",
                f"These vintages have under {_FEW_EVENTS} events to learn from, so their fits are mostly "
                f"noise: {', '.join(thin)}.",
            )


def _partly_mature(study: Study, census: Census, years: set[int]) -> Iterator[Note]:
    rows = census.counts.filter((pl.col("month") // 12).is_in(years)).group_by(
        period=period_name(pl.col("month"), study.period)
    )
    mixed = rows.agg(pl.col("outcome").count(), is_open=(pl.col("excluded") == IMMATURE).any()).filter(
        "is_open", pl.col("outcome") > 0
    )
    if study.walk_forward and len(mixed):
        yield Note(
            "periods",
            f"Only the earlier loans of {', '.join(mixed['period'].sort())} are old enough to have labels.",
        )


def _many_excluded(census: Census) -> Iterator[Note]:
    expected = (
        pl.col("excluded").is_null()
        | (pl.col("excluded") == IMMATURE)
        | pl.col("excluded").str.starts_with("never")
    )
    lost, total = census.counts.filter(~expected), census.counts["rows"].sum()
    if (share := lost["rows"].sum() / total) > 0.05:  # type: ignore[operator]
        reason = lost.group_by("excluded").agg(pl.sum("rows")).sort("rows", "excluded")["excluded"][-1]
        yield warning(
            "many excluded",
            f"{share:.0%} of the rows read have no label, most often for this reason: {reason}. The rest "
            "may not be typical.",
        )
