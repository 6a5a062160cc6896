"""From a study's `[data]` to labelled rows in the cache."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from vintagelab import months
from vintagelab.designs.cohort import Cohort
from vintagelab.designs.histories import Histories, HistoryPart
from vintagelab.designs.store import Store
from vintagelab.engine.cache import Entry
from vintagelab.engine.keys import hash_file, key_of, stamp
from vintagelab.engine.runner import Job, Runner
from vintagelab.errors import StudyError
from vintagelab.notes import Note, warning
from vintagelab.pipeline.reading import agency_jobs, digests
from vintagelab.pipeline.reading.labelling import label_vintages
from vintagelab.pipeline.reading.table import read_table
from vintagelab.sources.files import MARKER, find_files
from vintagelab.sources.request import BEHAVIOUR_FEATURES, Request, request_of
from vintagelab.sources.simulator import formats, writing
from vintagelab.sources.spells import Coverage, Watch
from vintagelab.sources.tabular.panel import read_panel
from vintagelab.study.monthly_data import Book, PanelData, SimulatedData
from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Study


def read_cohort(study: Study, folder: Path, runner: Runner) -> Cohort:
    """`folder` is what the study's paths are relative to."""
    data, request = study.data, request_of(study)
    if isinstance(data, SimulatedData) and not data.path:
        paths = _simulate(data, study.seed, runner)
    elif data.path:
        paths = find_files(data.path, folder)
    else:
        raise StudyError("data.path is missing. Name a file, a folder or a glob.")
    if isinstance(data, TableData):
        cohort = read_table(paths, study, request, runner)
    else:
        cohort = _read_monthly(paths, study, request, folder, runner)
    if not cohort.census.labelled:
        reasons = cohort.census.counts.group_by("excluded").agg(pl.sum("rows")).sort("rows", descending=True)
        counted = "; ".join(f"{reason}: {rows:,}" for reason, rows in reasons.iter_rows())
        raise StudyError(f"data.path: no loan has a label ({counted}). Check the files and the horizon.")
    is_marked = any((parent / MARKER).exists() for parent in {path.parent for path in paths})
    return replace(cohort, is_simulated=cohort.is_simulated or is_marked or data.format == "simulated")


def _simulate(data: SimulatedData, seed: int, runner: Runner) -> list[Path]:
    book, form = (
        Book(**{key: getattr(data, key) for key in Book.model_fields}),
        "panel" if data.transfers else "freddie",
    )
    settings = book.model_dump(exclude={"years"})
    jobs = {
        year: Job(
            "simulated",
            key_of(year, settings, seed),
            writing.write_vintage,
            (year, book, seed, form),
            effort=-year,
        )
        for year in writing.vintage_years(book, form)
    }
    return [
        path
        for entry in runner.run("Simulating", jobs).values()
        for path in sorted(entry.folder.glob("*_*.*"))
    ]


def _hashes(paths: list[Path]) -> dict[str, str]:
    return {path.name: hash_file(path) for path in paths}


def _digest_panel(
    folder: Path,
    paths: list[Path],
    loan_paths: list[Path],
    data: PanelData,
    request: Request,
    watch: Watch,
    in_life: bool,
) -> dict[str, Any]:
    loans, history, notes = read_panel(paths, loan_paths, data, request, watch, in_life)
    return digests.write_digest(folder, loans, history) | {
        "notes": notes,
        "hashes": _hashes(paths + loan_paths),
    }


def _read_monthly(paths: list[Path], study: Study, request: Request, folder: Path, runner: Runner) -> Cohort:
    data, rule = study.data, study.outcome
    watch = Watch(rule.observe_every_months, rule.default_status if rule.event == "cure" else None)
    watch = Watch(every_months=1) if request.monthly else watch
    loan_paths = (
        find_files(data.loans, folder, "data.loans") if isinstance(data, PanelData) and data.loans else []
    )
    if isinstance(data, SimulatedData) and data.transfers:
        data, loan_paths = formats.PANEL, [path for path in paths if path.match(str(formats.PANEL.loans))]
    agency, is_simulated, starts = "fannie" if data.format == "fannie" else "freddie", False, None
    if isinstance(data, PanelData):
        args = (
            [path for path in paths if path not in loan_paths],
            loan_paths,
            data,
            request,
            watch,
            rule.observed_in_life,
        )
        key = key_of(*map(stamp, paths + loan_paths), *args)
        entries = [runner.run_one("Reading", Job("files", key, _digest_panel, args))]
        notes, starts = [Note(*note) for note in entries[0].meta["notes"]], entries[0].meta["starts"]
    else:
        found = agency_jobs.survey(paths, runner)
        fields = tuple(name for name in request.columns if name not in BEHAVIOUR_FEATURES)
        entries, notes = agency_jobs.read_agency(found, agency, fields, watch, runner)
        is_simulated = agency_jobs.is_simulated(found)
    until = months.from_text(study.data.observed_until) if study.data.observed_until else None
    grace = 2 if isinstance(data, PanelData) and not data.columns.first_payment else 0
    coverage = Coverage(starts, until, months_to_first_payment=grace)
    vintages, orphans = label_vintages(entries, rule, request, coverage, runner)
    store, census = Store.of([*vintages.values(), orphans], request.features, study.seed)
    parts = (HistoryPart(year, entry.folder, entry.meta["histories"]) for year, entry in vintages.items())
    knows_only_quarters = data.format in ("freddie", "simulated") and not rule.observed_in_life
    return Cohort(
        replace(store, every_history=Histories(tuple(parts), coverage.step)),
        census,
        next(iter(vintages.values())).meta["numeric"],
        dict(sorted(pair for entry in entries for pair in entry.meta["hashes"].items())),
        notes + _book_notes(list(vintages.values())),
        3 if knows_only_quarters else 1,
        is_simulated,
        [orphans.folder / "orphans.parquet"],
    )


def _book_notes(vintages: list[Entry]) -> list[Note]:
    loans, repeated, closed = (
        sum(entry.meta[name] for entry in vintages) for name in ("loans", "repeated", "closed")
    )
    notes = (
        [Note("repeated", f"{repeated:,} origination records repeat a loan, which is counted once.")]
        if repeated
        else []
    )
    if loans >= 200 and closed == loans:
        text = (
            "The sample seems to hold resolved loans only: every loan has left the book. If open loans "
            "were filtered out, rates and AUCs are biased."
        )
        notes.append(warning("resolved only", text))
    return notes
