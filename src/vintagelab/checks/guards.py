"""One job that describes the data and warns of what would make a study's numbers misleading."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from vintagelab.cohorts.rows import IMMATURE, YEAR, columns_of
from vintagelab.designs.census import Census
from vintagelab.designs.cohort import Cohort
from vintagelab.designs.plan import MIN_EVENTS_FOR_INTERVAL, Selection, Split
from vintagelab.designs.sampling import features_identify_rows
from vintagelab.designs.store import Store
from vintagelab.engine.keys import key_of
from vintagelab.engine.runner import Job
from vintagelab.errors import StudyError
from vintagelab.models.existing import existing_score
from vintagelab.months import period_name
from vintagelab.notes import Note, warning
from vintagelab.sources.request import BEHAVIOUR_FEATURES
from vintagelab.study.monthly_data import PanelData
from vintagelab.study.own_data import OwnData
from vintagelab.study.schema import Study
from vintagelab.tables import save_tables

SAMPLE_ROWS = 100_000
_REPEATED_SHARE = 0.005
_TOO_FEW_TEST_EVENTS = 30


def guard_job(study: Study, cohort: Cohort, splits: list[Split], further: list[Split]) -> Job:
    """`splits` are the designs' own, and `further` are those that analyses ask for."""
    study = study.model_copy(update={"title": "", "sections": {}})
    key = key_of(study, cohort.store.parts, cohort.orphans, splits, further)
    return Job("tables", key, _guard, (study, cohort.store, cohort.census, splits, further))


def _guard(
    folder: Path, study: Study, store: Store, census: Census, splits: list[Split], further: list[Split]
) -> dict[str, Any]:
    from vintagelab.checks import profile

    years = {
        year
        for split in splits
        for rows in (split.training, *(test.rows for test in split.tests))
        for year in rows.years
    } or set(census.labelled)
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
        "windows": profile.compute_windows(census, [*splits, *further]),
    }
    save_tables(folder, tables)
    main = [split for split in splits if split.design == study.design]
    notes = [
        *_check_existing_scores(study, paths),
        *_leaks(study, store, sample),
        *(_repeats(store, sample, main) if main else ()),
        *(_few_events(study, census, main) if main else ()),
        *_many_excluded(census),
        *_partly_mature(study, census, years),
    ]
    return {"notes": notes}


def _check_existing_scores(study: Study, paths: tuple[Path, ...]) -> Iterator[Note]:
    for name, spec in study.models.items():
        if spec.column:
            rows = pl.scan_parquet(list(paths), glob=False).filter(pl.col("outcome").is_not_null())
            scores = existing_score(
                name, spec, rows.select(pl.col("x").struct.field(spec.column)).collect().to_series()
            )
            if not scores.count():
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
        (split.training.years, test.rows) for split in splits for test in split.tests
    ):
        if test.years[0] not in training and len(later := fingerprints(test)):
            repeated = later.join(fingerprints(Selection(training)), on="fingerprint", how="semi")
            shares[training[-1], test.years[0]] = len(repeated) / len(later)
    (vintage, year), share = max(shares.items(), key=lambda entry: entry[1], default=((0, 0), 0))
    if share >= _REPEATED_SHARE:
        text = (
            f"Rows are repeated between training and test: {share:.1%} of {year}'s rows have exactly the "
            f"features of a row from {vintage}. That flatters flexible models."
        )
        yield warning("repeated rows", text)


def _few_events(study: Study, census: Census, splits: list[Split]) -> Iterator[Note]:
    tested = dict.fromkeys(
        test.rows for split in (splits if study.walk_forward else splits[:1]) for test in split.tests
    )
    loans = sum(census.tally(rows)[0] for rows in tested)
    events = sum(census.tally(rows)[1] for rows in tested)
    if min(events, loans - events) < _TOO_FEW_TEST_EVENTS:
        fewer = "events" if 2 * events <= loans else "non-events"
        yield warning(
            "few events",
            f"The test loans hold {min(events, loans - events)} {fewer}, which is too few {fewer} to "
            "conclude anything.",
        )
    if study.walk_forward and any(spec.is_fitted for spec in study.models.values()):
        thin = [
            f"{split.vintage} ({events})"
            for split in splits
            if (events := census.tally(split.training)[1]) < MIN_EVENTS_FOR_INTERVAL
        ]
        if thin:
            yield warning(
                "few events",
                f"These vintages have under {MIN_EVENTS_FOR_INTERVAL} events to learn from, so their fits "
                "are mostly "
                f"noise: {', '.join(thin)}.",
            )


def _partly_mature(study: Study, census: Census, years: set[int]) -> Iterator[Note]:
    rows = census.counts.filter(YEAR.is_in(years)).group_by(period=period_name(pl.col("month"), study.period))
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
    lost = census.counts.filter(~expected)
    everyone, thinned = census.by_year(pl.lit(True)), Census(lost).by_year(pl.lit(True))
    # Judged year by year, since one missing or cut-off file empties one vintage.
    years = [
        year
        for year, rows in thinned.items()
        if rows > 0.05 * (everyone[year] if year else sum(everyone.values()))
    ]
    if years:
        reason = (
            lost.filter(YEAR.is_in(years))
            .group_by("excluded")
            .agg(pl.sum("rows"))
            .sort("rows", "excluded")["excluded"][-1]
        )
        where = ", ".join(
            f"{thinned[year] / everyone[year]:.0%} of {year}'s" if year else f"{thinned[year]:,} undated"
            for year in years[:8]
        )
        cause = {"no monthly history": "performance", "no origination record": "origination"}.get(reason)
        mend = (
            f"Check that the {cause} files are all there, and whole."
            if cause
            else "The rest may not be typical."
        )
        yield warning(
            "many excluded",
            f"Many rows have no label ({where}), most often for this reason: {reason}. {mend}",
        )
