"""From a study's `[data]` to labelled rows in the cache."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from vintagelab import months
from vintagelab.designs.cohort import Cohort
from vintagelab.designs.histories import Histories, HistoryPart
from vintagelab.designs.store import Store
from vintagelab.engine.runner import Runner
from vintagelab.errors import StudyError
from vintagelab.pipeline.reading.agency_jobs import digest_agency_files
from vintagelab.pipeline.reading.book_notes import book_notes
from vintagelab.pipeline.reading.digests import Digested
from vintagelab.pipeline.reading.labelling import label_vintages
from vintagelab.pipeline.reading.panel_jobs import digest_panel
from vintagelab.pipeline.reading.series import read_economy
from vintagelab.pipeline.reading.simulated_jobs import digest_simulation
from vintagelab.pipeline.reading.table import read_table, simulate_table
from vintagelab.sources.files import MARKER, find_files
from vintagelab.sources.request import Request, request_of
from vintagelab.sources.simulator.formats import PANEL
from vintagelab.study.monthly_data import PanelData, SimulatedData
from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Study


def read_cohort(study: Study, folder: Path, runner: Runner) -> Cohort:
    """`folder` is what the study's paths are relative to."""
    data = study.data
    request = request_of(study)
    economy, hashes = read_economy(study, folder, runner)
    paths = find_files(data.path, folder) if data.path else []
    if not paths and isinstance(data, TableData) and data.simulate:
        paths = simulate_table(data.simulate, study.seed, runner)
    if not paths and not isinstance(data, SimulatedData):
        raise StudyError("data.path is missing. Name a file, a folder or a glob.")
    if isinstance(data, TableData):
        cohort = read_table(paths, study, request, runner)
    else:
        cohort = _label(_digest(paths, study, request, folder, runner), study, request, runner)
    can_do_without = not study.design and (study.loan_months or cohort.census.immature)
    if not (cohort.census.labelled or can_do_without):
        reasons = cohort.census.counts.group_by("excluded").agg(pl.sum("rows")).sort("rows", descending=True)
        counted = "; ".join(f"{reason}: {rows:,}" for reason, rows in reasons.iter_rows())
        raise StudyError(f"data.path: no loan has a label ({counted}). Check the files and the horizon.")
    cohort = replace(cohort, economy=economy, folder=folder, hashes=cohort.hashes | hashes)
    is_marked = any((parent / MARKER).exists() for parent in {path.parent for path in paths})
    return replace(cohort, is_simulated=cohort.is_simulated or is_marked or data.format == "simulated")


def _digest(paths: list[Path], study: Study, request: Request, folder: Path, runner: Runner) -> Digested:
    data = study.data
    assert not isinstance(data, TableData)
    if isinstance(data, SimulatedData) and not paths:
        return digest_simulation(data, study.seed, study.outcome, request, runner)
    if isinstance(data, SimulatedData) and data.transfers:
        folder = paths[0].parent
        paths = find_files(str(PANEL.path), folder)
        flagged = PANEL.columns.model_copy(update={"forbearance": "forbearance"})
        data = PANEL.model_copy(update={"columns": flagged}) if data.forbearance else PANEL
    if isinstance(data, PanelData):
        return digest_panel(paths, data, study.outcome, request, folder, runner)
    return digest_agency_files(paths, data, study.outcome, request, runner)


def _label(source: Digested, study: Study, request: Request, runner: Runner) -> Cohort:
    rule = study.outcome
    until = months.from_text(study.data.observed_until) if study.data.observed_until else None
    coverage = replace(source.coverage, until=until)
    vintages, orphans = label_vintages(source.entries, rule, request, coverage, runner)
    store, census = Store.of([*vintages.values(), orphans], request.features, study.seed)
    parts = (HistoryPart(year, entry.folder, entry.meta["histories"]) for year, entry in vintages.items())
    return Cohort(
        replace(store, every_history=Histories(tuple(parts), coverage.step)),
        census,
        next(iter(vintages.values())).meta["numeric"],
        dict(sorted(pair for entry in source.entries for pair in entry.meta["hashes"].items())),
        source.notes + book_notes([entry.meta for entry in vintages.values()], study.data.format, rule),
        coverage.step if rule.observed_in_life else source.date_span,
        source.is_simulated,
        [orphans.folder / "orphans.parquet"],
    )
