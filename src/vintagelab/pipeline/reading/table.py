"""From a lender's table to labelled rows in the cache."""

from pathlib import Path
from typing import Any

from vintagelab.cohorts.table import label_table
from vintagelab.designs.cohort import Cohort
from vintagelab.designs.row_files import write_rows
from vintagelab.designs.store import Store
from vintagelab.engine.keys import hash_file, key_of, stamp
from vintagelab.engine.runner import Job, Runner
from vintagelab.notes import Note
from vintagelab.sources.request import Request
from vintagelab.study.outcome import Outcome
from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Study


def simulate_table(obligors: int, seed: int, runner: Runner) -> list[Path]:
    step = "vintagelab.sources.simulator.snapshots:write_snapshots"
    entry = runner.run_one("Simulating", Job("simulated", key_of(obligors, seed), step, (obligors, seed)))
    return list(entry.folder.glob("*.parquet"))


def read_table(paths: list[Path], study: Study, request: Request, runner: Runner) -> Cohort:
    args = (paths, study.data, study.outcome, request)
    entry = runner.run_one("Reading", Job("labels", key_of(*map(stamp, paths), *args), _label_table, args))
    store, census = Store.of([entry], request.features, study.seed)
    notes = [Note(*note) for note in entry.meta["notes"]]
    return Cohort(
        store,
        census,
        entry.meta["numeric"],
        entry.meta["hashes"],
        notes,
        entry.meta["span"],
        is_snapshots=entry.meta["is_snapshots"],
    )


def _label_table(
    folder: Path, paths: list[Path], data: TableData, rule: Outcome, request: Request
) -> dict[str, Any]:
    table = label_table(paths, data, rule, request)
    return {
        **write_rows(folder, table.rows, request.features),
        "notes": table.notes,
        "span": table.date_span,
        "is_snapshots": table.is_snapshots,
        "hashes": {path.name: hash_file(path) for path in paths},
    }
