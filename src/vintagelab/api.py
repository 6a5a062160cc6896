"""The Python API. Each command of the CLI is one function here."""

import os
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from vintagelab.engine import upkeep
from vintagelab.engine.runner import Runner
from vintagelab.errors import StudyError
from vintagelab.notes import notes_table
from vintagelab.pipeline import publication
from vintagelab.pipeline.execution import execute
from vintagelab.pipeline.manifest import make_manifest
from vintagelab.pipeline.model_checks import check_models
from vintagelab.pipeline.planning import make_plan
from vintagelab.pipeline.preloading import modules_for, modules_for_labels
from vintagelab.pipeline.setup import StudyLike, set_up
from vintagelab.results import changes
from vintagelab.results.named_tables import NamedTables, Results
from vintagelab.results.output import claimed
from vintagelab.results.stored import read_results
from vintagelab.sources.tabular.frames import to_polars

if TYPE_CHECKING:
    from vintagelab.analyses.public import Comparison

PathLike = str | os.PathLike[str]


def _cache_folder(given: PathLike | None) -> Path:
    return Path(given or os.environ.get("VINTAGELAB_CACHE") or ".vintagelab-cache")


def _runner(cache: PathLike | None, jobs: int | None, scheduler: str | None, quiet: bool) -> Runner:
    return Runner(_cache_folder(cache), jobs, scheduler, quiet)


def run(
    study: StudyLike,
    out: PathLike | None = None,
    *,
    data: Any = None,
    models: Mapping[str, Any] | None = None,
    against: PathLike | Results | None = None,
    cache: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
) -> Results:
    """Run a study, and return its tables, findings and figures.

    Args:
        study: A study file, or a dict with the same keys.
        out: The folder for the report. Without it, nothing is written but the cache.
        data: Replaces `data.path` with a path, or with a polars or pandas frame.
        models: Adds to `[models]`, or replaces an entry of the same name. Each value is a scikit-learn
            estimator, or a model's keys with an optional `estimator`.
        against: An earlier run's folder, which may be `out`, or its results. Adds the table `changes`.
        cache: Where finished work is kept. By default `VINTAGELAB_CACHE`, or else `.vintagelab-cache`.
        jobs: Worker processes. By default, one for each core.
        scheduler: The address of a Dask cluster to run on.
        quiet: Show no progress.
    """
    folder = None if out is None else Path(out)
    with claimed(folder) if folder else nullcontext(), _runner(cache, jobs, scheduler, quiet) as runner:
        earlier = None if against is None else _earlier_run(against)
        setup = set_up(study, data, models, runner.cache)
        output = folder and publication.output_of(folder, setup)
        with runner.preparing_for(modules_for(setup, draws=bool(output))):
            planned = make_plan(setup, runner)
        manifest = make_manifest(planned, runner)
        if output:
            publication.offer_early_work(planned, manifest, runner)
        execution = execute(planned, runner)
        if earlier:
            manifest["against"] = changes.describe_run(earlier[0])
            table = changes.compare_runs(earlier, (manifest, execution.tables))
            execution = replace(execution, tables={**execution.tables, "changes": table})
        if output:
            publication.publish(output, planned, execution, manifest, runner)
    return Results(manifest, execution.tables, folder)


def _earlier_run(against: PathLike | Results) -> changes.Run:
    if isinstance(against, Results):
        return against.manifest, against.tables
    try:
        return read_results(Path(against))
    except StudyError as error:
        raise StudyError(f"--against: {error}") from None


def plan(
    study: StudyLike,
    *,
    data: Any = None,
    cache: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
) -> NamedTables:
    """Read and check the data, and fit nothing. The parameters are those of `run`.

    Returns the tables `windows` (with `fits` for each), `accounting`, `periods`, `features` and `notes`.
    """
    with _runner(cache, jobs, scheduler, quiet) as runner:
        setup = set_up(study, data, None, runner.cache)
        with runner.preparing_for(modules_for_labels(setup)):
            planned = make_plan(setup, runner)
        check_models(setup, planned.cohort, runner)
    tables = dict(planned.described)
    windows = tables.get("windows", pl.DataFrame({"design": []}, {"design": pl.String}))
    tables["windows"] = windows.with_columns(fits=len(planned.setup.recipes))
    return NamedTables(tables | {"notes": notes_table(planned.notes)})


def load(folder: PathLike) -> Results:
    """Open the results that a run of this or an earlier release wrote to `folder`."""
    return Results(*read_results(Path(folder)), Path(folder))


def redraw(
    folder: PathLike, *, cache: PathLike | None = None, jobs: int | None = None, quiet: bool = False
) -> Results:
    """Draw the report, figures and LaTeX in `folder` again from its tables. The rest is as in `run`."""
    results = load(folder)
    with claimed(Path(folder)), _runner(cache, jobs, None, quiet) as runner:
        publication.redraw(Path(folder), results.manifest, results.tables, runner)
    return results


def cache(
    folder: PathLike | None = None, *, limit: str | int | None = None, clear: bool = False
) -> upkeep.Usage:
    """Say what a cache holds. Nothing that a live run is using is ever dropped.

    Args:
        folder: As `cache` in `run`.
        limit: The size that it keeps to from now on, in bytes or as in "20GB".
        clear: Drop everything.

    Returns its `folder`, `size` and `limit` in bytes, its `live_runs`, and `kinds`, which has the entries
    and bytes of each kind of work.
    """
    return upkeep.manage(_cache_folder(folder), limit, clear)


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
