"""Writes a run's folder: tables, loan-level files, figures, the report and the manifest."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from vintagelab import months
from vintagelab.engine.keys import key_of, versions
from vintagelab.engine.runner import Job, Runner
from vintagelab.pipeline.execution import Execution
from vintagelab.pipeline.planning import Plan
from vintagelab.report import page
from vintagelab.report.latex import to_latex
from vintagelab.report.parts import Figure
from vintagelab.results import output
from vintagelab.study.own_data import TableData
from vintagelab.tables import Tables

_DRAWN = ("figures/", "latex/", "report.html")


def make_manifest(plan: Plan, runner: Runner) -> dict[str, Any]:
    study = plan.setup.study
    resolved = study.model_dump(mode="json", exclude_none=True, fallback=repr)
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
        "design": study.design,
        "benchmark": study.benchmark,
        "event": "event"
        if is_table and "event" not in study.outcome.model_fields_set
        else study.outcome.event,
        "study": resolved,
        "input_hashes": plan.cohort.hashes,
        "hash_function": "XXH3-128",
        "versions": versions(),
        "timings": runner.timings,
    }


def _write_loans(folder: Path, paths: list[Path], period: str, by_month: bool) -> None:
    names = {"period": period} | ({"month": "month"} if by_month else {})
    dates = [months.period_name(pl.col("month"), span).alias(name) for name, span in names.items()]
    scans = [
        pl.scan_parquet(path, glob=False).select("loan_id", *dates, "outcome", "excluded") for path in paths
    ]
    pl.concat(scans).sink_parquet(folder / "loans.parquet")


def _draw(folder: Path, figure: Figure) -> None:
    from vintagelab.report.drawing import save

    save(figure, folder)


def _figure_jobs(document: page.Document) -> dict[str, Job]:
    return {
        figure.name: Job(
            "figures",
            key_of(figure.chart, figure.options, figure.data.write_csv()),
            _draw,
            (figure,),
            effort=len(figure.data),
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
    study, document = plan.setup.study, page.compose(manifest, execution.tables)
    args = (
        [part.path for part in plan.cohort.store.parts] + plan.cohort.orphans,
        study.period,
        study.outcome.observed_in_life,
    )
    drawn = runner.run(
        "Drawing",
        _figure_jobs(document) | {"": Job("tables", key_of("loans", *args), _write_loans, args, effort=1e9)},
    )
    with output.publishing(out) as scratch:
        for name, source in (
            execution.predictions | {"loans.parquet": drawn[""].folder / "loans.parquet"}
        ).items():
            (scratch / "loan_level" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, scratch / "loan_level" / name)
        manifest["tables"] = output.write_tables(scratch / "tables", execution.tables)
        _write_report(scratch, document, drawn)
        manifest["files"] = [*output.files_in(scratch), "manifest.json"]
        (scratch / "manifest.json").write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def redraw(out: Path, manifest: dict[str, Any], tables: Tables, runner: Runner) -> None:
    document = page.compose(manifest, tables)
    drawn = runner.run("Drawing", _figure_jobs(document))
    with output.publishing(out, replaces=_DRAWN) as scratch:
        _write_report(scratch, document, drawn)
