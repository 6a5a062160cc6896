"""The Python API. Each command of the CLI is one function here."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from vintagelab.engine.runner import Runner
from vintagelab.notes import notes_table
from vintagelab.pipeline import publication
from vintagelab.pipeline.execution import execute
from vintagelab.pipeline.model_checks import check_models
from vintagelab.pipeline.planning import make_plan
from vintagelab.pipeline.setup import StudyLike, set_up
from vintagelab.results import output
from vintagelab.results.named_tables import NamedTables, Results
from vintagelab.sources.tabular.frames import to_polars
from vintagelab.tables import load_tables

if TYPE_CHECKING:
    from vintagelab.analyses.public import Comparison

PathLike = str | os.PathLike[str]


def _runner(cache: PathLike | None, jobs: int | None, scheduler: str | None, quiet: bool) -> Runner:
    return Runner(
        Path(cache or os.environ.get("VINTAGELAB_CACHE") or ".vintagelab-cache"), jobs, scheduler, quiet
    )


def run(
    study: StudyLike,
    out: PathLike | None = None,
    *,
    data: Any = None,
    models: Mapping[str, Any] | None = None,
    cache: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
) -> Results:
    """Run a study, given as a file or as a dict with the same keys.

    `out` is the folder for the report; without it, only the tables are returned. `data` replaces
    `data.path` with a path, or a polars or pandas frame. `models` adds to `[models]`, or replaces
    an entry of the same name: each value is a
    scikit-learn estimator, or a model's keys with an optional `estimator`.
    """
    folder = None if out is None else Path(out)
    if folder:
        output.check_writable(folder)
    with _runner(cache, jobs, scheduler, quiet) as runner:
        planned = make_plan(set_up(study, data, models, runner.cache), runner)
        execution, manifest = execute(planned, runner), publication.make_manifest(planned, runner)
        if folder:
            publication.publish(folder, planned, execution, manifest, runner)
    return Results(manifest, execution.tables, folder)


def plan(
    study: StudyLike,
    *,
    data: Any = None,
    cache: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
) -> NamedTables:
    """Read and check the data, and fit nothing. See the tables `windows`, `accounting` and `notes`."""
    with _runner(cache, jobs, scheduler, quiet) as runner:
        planned = make_plan(set_up(study, data, None, runner.cache), runner)
        check_models(planned, runner)
    tables = load_tables(planned.guards.folder)
    windows = tables.get("windows", pl.DataFrame({"design": []}, {"design": pl.String}))
    tables["windows"] = windows.with_columns(fits=len(planned.setup.recipes))
    return NamedTables(tables | {"notes": notes_table(planned.notes)})


def load(folder: PathLike) -> Results:
    """Open the results that an earlier run wrote."""
    return Results(*output.read_results(Path(folder)), Path(folder))


def redraw(
    folder: PathLike, *, cache: PathLike | None = None, jobs: int | None = None, quiet: bool = False
) -> Results:
    """Draw a run's report, figures and LaTeX again from its tables."""
    results = load(folder)
    with _runner(cache, jobs, None, quiet) as runner:
        publication.redraw(Path(folder), results.manifest, results.tables, runner)
    return results


def compare(frame: Any, *, test_share: float | None = None, seed: int = 1) -> "Comparison":
    """Rank and test the models in any long table of `train, period, model, auc`, polars or pandas.

    Each `gap` is compared apart, if there is such a column. For repeated holdout splits, pass
    `test_share`, so that the test allows for their overlap.
    """
    from vintagelab.analyses.public import compare

    return compare(pl.DataFrame(to_polars(frame)), test_share, seed)


def simulate(
    folder: PathLike,
    *,
    layout: str = "freddie",
    seed: int = 1,
    jobs: int | None = None,
    quiet: bool = False,
    **book: Any,
) -> Path:
    """Write raw files of simulated loans.

    `book` takes the keys of `format = "simulated"`, such as `loans_per_year`.
    """
    from vintagelab.pipeline.simulation import write_book

    return write_book(Path(folder), book, layout, seed, jobs, quiet)


def init(
    data: PathLike,
    out: PathLike = "study.toml",
    *,
    cache: PathLike | None = None,
    quiet: bool = False,
    **reading: str,
) -> Path:
    """Draft a commented study file from the data, and never overwrite one.

    `reading` takes the keys that settle an unusual table: `date_format`, `decimal`, `encoding` and `sheet`.
    """
    from vintagelab.drafting.draft import write_draft

    with _runner(cache, None, None, quiet) as runner:
        return write_draft(Path(data), Path(out), reading, runner)
