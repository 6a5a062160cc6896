"""Writes a run's folder: tables, loan-level files, figures, the report and the manifest."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from vintagelab.designs.plan import Split, Test, cells_of
from vintagelab.engine.keys import key_of, versions
from vintagelab.engine.runner import Job, Runner
from vintagelab.pipeline.execution import Execution, cell_job
from vintagelab.pipeline.fits import Fits
from vintagelab.pipeline.planning import Plan
from vintagelab.report import page
from vintagelab.report.latex import to_latex
from vintagelab.results import output
from vintagelab.results.document import compose
from vintagelab.study.event_name import event_name
from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Study
from vintagelab.tables import Tables

_LOAN_LEVEL = "vintagelab.pipeline.loan_level"
_DRAWN = ("figures/", "latex/", "report.html")


def make_manifest(plan: Plan, runner: Runner) -> dict[str, Any]:
    study = plan.setup.study
    resolved = study.model_dump(mode="json", exclude_none=True, exclude={"columns"}, fallback=repr)
    resolved |= resolved.pop("sections")
    resolved["models"] = {
        name: spec.model_dump(mode="json", exclude_defaults=True, fallback=repr)
        for name, spec in study.models.items()
    }
    for key in {"path", "loans"} & set(resolved["data"]):
        # The manifest is meant to be published, and a full path names people and machines.
        if Path(resolved["data"][key]).is_absolute():
            resolved["data"][key] = Path(resolved["data"][key]).name
    is_table = isinstance(study.data, TableData)
    if not is_table:
        resolved["outcome"]["horizon_months"] = study.outcome.horizon
    resolved["data"]["features"] = list(plan.cohort.store.features)
    return {
        "tool": "vintagelab",
        "format_version": output.FORMAT_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "simulated": plan.cohort.is_simulated,
        "snapshots": plan.cohort.is_snapshots,
        "design": study.design,
        "benchmark": study.benchmark,
        "event": event_name(study),
        "study": resolved,
        "input_hashes": plan.cohort.hashes,
        "hash_function": "XXH3-128",
        "versions": versions(),
        "timings": runner.timings,
    }


def _loan_level_jobs(plan: Plan, fits: Fits) -> dict[str, Job]:
    """By each file's place in the results folder."""
    study = plan.setup.study.model_copy(update={"title": "", "sections": {}, "columns": ()})
    paths = [part.path for part in plan.cohort.store.parts] + plan.cohort.orphans
    args = (paths, study.period, study.outcome.observed_in_life)
    jobs = {"loan_level/loans.parquet": Job("tables", key_of(*args), f"{_LOAN_LEVEL}:write_loans", args)}
    for _, needs, splits in (order for order in plan.orders if not order.analysis):
        for split, test in cells_of(splits):
            job = cell_job(plan, fits, study, split, test, needs, f"{_LOAN_LEVEL}:write_predictions")
            jobs[_prediction_path(study, split, test)] = job
    return jobs


def _prediction_path(study: Study, split: Split, test: Test) -> str:
    folder = "predictions" if split.design == study.design else split.design
    size = f"size-{split.size}_" if split.size else ""
    return f"loan_level/{folder}/{size}train-{split.label}_test-{test.period or test.rows.years[0]}.parquet"


def _figure_jobs(document: page.Document) -> dict[str, Job]:
    return {
        figure.name: Job(
            "figures",
            key_of(figure.chart, figure.options, figure.data.write_csv()),
            "vintagelab.report.drawing:save",
            (figure,),
            effort=len(figure.data),
            calls=(f"{figure.module}:draw",),
        )
        for figure in document.figures
    }


def _write_report(scratch: Path, document: page.Document, drawn: dict[str, Any]) -> None:
    for folder in ("figures", "latex"):
        (scratch / folder).mkdir()
    for figure in document.figures:
        for suffix in ("svg", "png"):
            shutil.copyfile(
                drawn[figure.name].folder / f"figure.{suffix}",
                scratch / "figures" / f"{figure.name}.{suffix}",
            )
    for table in document.tables:
        (scratch / "latex" / f"{table.name}.tex").write_text(to_latex(table), encoding="utf-8")
    (scratch / "report.html").write_text(page.render(document, scratch / "figures"), encoding="utf-8")


def publish(out: Path, plan: Plan, execution: Execution, manifest: dict[str, Any], runner: Runner) -> None:
    document = compose(manifest, execution.tables)
    loan_level = _loan_level_jobs(plan, execution.fits)
    drawn = runner.run("Drawing", _figure_jobs(document) | loan_level)
    with output.publishing(out) as scratch:
        for name in loan_level:
            if (source := drawn[name].folder / "rows.parquet").exists():
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, scratch / name)
        manifest["tables"] = output.write_tables(scratch / "tables", execution.tables)
        _write_report(scratch, document, drawn)
        manifest["files"] = [*output.files_in(scratch), "manifest.json"]
        (scratch / "manifest.json").write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def redraw(out: Path, manifest: dict[str, Any], tables: Tables, runner: Runner) -> None:
    document = compose(manifest, tables)
    drawn = runner.run("Drawing", _figure_jobs(document))
    with output.publishing(out, replaces=_DRAWN) as scratch:
        _write_report(scratch, document, drawn)
