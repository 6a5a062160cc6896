"""Reads a study's economic series, and joins them to the rows that its designs use."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from vintagelab.checks.series import series_notes
from vintagelab.cohorts.rows import IMMATURE
from vintagelab.designs.cohort import Cohort
from vintagelab.designs.histories import Histories
from vintagelab.designs.plan import Split
from vintagelab.designs.row_files import hash_frame, scan_rows, write_part
from vintagelab.designs.store import Part
from vintagelab.engine.keys import hash_file, key_of
from vintagelab.engine.runner import Job, Runner
from vintagelab.errors import StudyError
from vintagelab.sources.files import find_files
from vintagelab.sources.macro.economy import Economy
from vintagelab.sources.macro.reading import read_series
from vintagelab.sources.simulator.series import write_series
from vintagelab.study.macro import macro_features
from vintagelab.study.monthly_data import SimulatedData
from vintagelab.study.schema import Study

_LAST_SIMULATED_YEAR = 2030


def read_economy(study: Study, folder: Path, runner: Runner) -> tuple[Economy, dict[str, str]]:
    """The series, and the hashes of the user's files."""
    series = []
    hashes: dict[str, str] = {}
    for name, spec in study.macro.items():
        if spec.path:
            paths = find_files(spec.path, folder, f"macro.{name}.path")
            hashes |= {path.name: hash_file(path) for path in paths}
        else:
            assert isinstance(study.data, SimulatedData)
            until = _LAST_SIMULATED_YEAR if study.data.path else study.data.until
            job = Job("simulated", key_of("series", until), write_series, (until,))
            paths = [runner.run_one("Simulating", job).folder / f"{name}.csv"]
        series.append(read_series(name, spec, paths))
    return Economy(tuple(series)), hashes


def join_series(study: Study, cohort: Cohort, splits: Collection[Split], runner: Runner) -> Cohort:
    """The series need to cover only the years that the splits use."""
    names = macro_features(study.macro, study.data.features or ())
    if not (names and splits):
        return cohort
    store = cohort.store
    economy = cohort.economy
    years = {
        year
        for split in splits
        for rows in (split.training, *(t.rows for t in split.tests))
        for year in rows.years
    }
    histories = store.histories() if study.outcome.observed_in_life else Histories()
    jobs = {
        at: Job(
            "labels",
            key_of(
                part.labels, part.columns, histories.identity, economy.identity, names, part.year in years
            ),
            _write_joined,
            (part.path, histories, economy, names, part.year in years),
        )
        for at, part in enumerate(store.parts)
    }
    joined = runner.run("Joining series", jobs)
    parts = tuple(
        Part(
            part.year,
            joined[at].folder / "rows.parquet",
            part.labels,
            part.columns | joined[at].meta["hashes"],
        )
        for at, part in enumerate(store.parts)
    )
    store = replace(store, parts=parts, features=(*store.features, *names))
    notes = list(series_notes(study, economy, store, splits, names))
    return replace(cohort, store=store, numeric=[*cohort.numeric, *names], notes=cohort.notes + notes)


def _write_joined(
    folder: Path, path: Path, histories: Histories, economy: Economy, names: list[str], is_used: bool
) -> dict[str, Any]:
    rows = scan_rows([path]).collect()
    if taken := set(names) & set(rows["x"].struct.fields):
        raise StudyError(
            f"macro: the loans already have a column '{taken.pop()}'. Give the series another name."
        )
    is_needed = (
        (rows["excluded"].is_null() | (rows["excluded"] == IMMATURE)) & rows["month"].is_not_null() & is_used
    )
    found = economy.features(_as_loans(rows.filter(is_needed), histories), names) if is_needed.any() else {}
    columns = []
    for name in names:
        values = np.full(len(rows), np.nan)
        values[is_needed.to_numpy()] = found.get(name, np.nan)
        columns.append(pl.Series(name, values, nan_to_null=True))
    x = rows["x"].struct.unnest().with_columns(columns).to_struct()
    write_part(rows.with_columns(x=x), folder / "rows.parquet")
    return {"hashes": {column.name: hash_frame(column.to_frame("value")) for column in columns}}


def _as_loans(rows: pl.DataFrame, histories: Histories) -> pl.DataFrame:
    """Rows at origination, or with `histories` rows that observe a loan later on."""
    lent = pl.col("contract").struct.field("balance")
    first_rate = pl.col("contract").struct.field("rate")
    if not histories:
        return rows.select("month", "x", originated="month", lent=lent, balance=lent, rate=first_rate)
    loans = rows.lazy().join(
        histories.loans().select("loan_id", "originated"), on="loan_id", how="left", maintain_order="left"
    )
    rate = first_rate
    if "months" in histories.parts[0].hashes:
        rates = histories.months().filter(
            pl.col("month").is_between(rows["month"].min(), rows["month"].max())
        )
        loans = loans.join(
            rates.select("loan_id", "month", "current_rate"),
            on=["loan_id", "month"],
            how="left",
            maintain_order="left",
        )
        rate = pl.coalesce("current_rate", first_rate)
    balance = pl.col("x").struct.field("current_balance")
    return loans.select(
        "month", "x", pl.coalesce("originated", "month"), lent=lent, balance=balance, rate=rate
    ).collect()
