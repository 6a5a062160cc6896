"""Writes a run's folder: tables, loan-level files, figures, the report and the manifest."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from vintagelab.designs.plan import Split, Test, cells_of
from vintagelab.engine.cache import Entry
from vintagelab.engine.keys import key_of
from vintagelab.engine.runner import Job, Runner
from vintagelab.errors import StudyError
from vintagelab.pipeline.execution import Execution, cell_job
from vintagelab.pipeline.fits import Fits
from vintagelab.pipeline.manifest import FILE_KEYS, sections_naming_files
from vintagelab.pipeline.planning import Plan
from vintagelab.pipeline.setup import Setup
from vintagelab.report import appendix, page
from vintagelab.report.context import Context
from vintagelab.report.document import Document
from vintagelab.report.latex import to_latex
from vintagelab.report.parts import FIGURE_FORMATS, Figure
from vintagelab.results import stored
from vintagelab.results.document import compose
from vintagelab.results.output import Output
from vintagelab.sources.files import find_files
from vintagelab.study.schema import Study
from vintagelab.tables import Tables

_LOAN_LEVEL = "vintagelab.pipeline.loan_level"


def output_of(folder: Path, setup: Setup) -> Output:
    """Where a run publishes, checked as far as it can be before the work."""
    output = Output(folder, lambda name: name.startswith(stored.WRITTEN), tuple(_inputs(setup)))
    output.check()
    return output


def _inputs(setup: Setup) -> Iterator[Path]:
    for section in sections_naming_files(setup.study.model_dump(include={"data", "macro"})):
        for written in filter(None, map(section.get, FILE_KEYS)):
            with suppress(StudyError):  # reading will say what is missing
                yield from (path.resolve() for path in find_files(written, setup.folder))


def offer_early_work(plan: Plan, manifest: dict[str, Any], runner: Runner) -> None:
    """What depends on no fit can be done by a worker that would otherwise wait for the last one."""
    context = Context(manifest, plan.described)
    runner.when_idle([*_figure_jobs(appendix.figures(context)).values(), _loans_job(plan)])


def publish(
    output: Output, plan: Plan, execution: Execution, manifest: dict[str, Any], runner: Runner
) -> None:
    document = compose(manifest, execution.tables)
    loan_level = {"loan_level/loans.parquet": _loans_job(plan), **_prediction_jobs(plan, execution.fits)}
    drawn = runner.run("Drawing", _figure_jobs(document.figures) | loan_level)
    with output.publishing() as scratch:
        (scratch / "loan_level").mkdir()
        (scratch / "loan_level" / ".gitignore").write_text("*\n")  # so that committing the folder is safe
        for name in loan_level:
            if (source := drawn[name].folder / "rows.parquet").exists():
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, scratch / name)
        _write_report(scratch, document, drawn)
        stored.write_results(scratch, manifest, execution.tables)


def redraw(folder: Path, manifest: dict[str, Any], tables: Tables, runner: Runner) -> None:
    output = Output(folder, lambda name: name.startswith(stored.DRAWN))
    output.check(["report.html"])
    document = compose(manifest, tables)
    drawn = runner.run("Drawing", _figure_jobs(document.figures))
    with output.publishing(mixes_tables=False) as scratch:
        _write_report(scratch, document, drawn)


def _loans_job(plan: Plan) -> Job:
    study = plan.setup.study
    paths = [part.path for part in plan.cohort.store.parts] + plan.cohort.orphans
    args = (paths, study.period, study.outcome.observed_in_life)
    return Job("tables", key_of(*args), f"{_LOAN_LEVEL}:write_loans", args)


def _prediction_jobs(plan: Plan, fits: Fits) -> dict[str, Job]:
    """By each file's place in the results folder."""
    study = plan.setup.study.model_copy(update={"title": "", "sections": {}, "columns": ()})
    step = f"{_LOAN_LEVEL}:write_predictions"
    return {
        _prediction_path(study, split, test): cell_job(plan, fits, study, split, test, order.needs, step)
        for order in plan.orders
        if not order.analysis
        for split, test in cells_of(order.splits)
    }


def _prediction_path(study: Study, split: Split, test: Test) -> str:
    folder = "predictions" if split.design == study.design else split.design
    size = f"size-{split.size}_" if split.size else ""
    return f"loan_level/{folder}/{size}train-{split.label}_test-{test.period or test.rows.years[0]}.parquet"


def _figure_jobs(figures: Iterable[Figure]) -> dict[str, Job]:
    return {
        figure.name: Job(
            "figures",
            key_of(figure.chart, figure.options, figure.data.write_csv()),
            "vintagelab.report.drawing:save",
            (figure,),
            effort=len(figure.data),
            calls=(f"{figure.module}:draw",),
        )
        for figure in figures
    }


def _write_report(scratch: Path, document: Document, drawn: dict[str, Entry]) -> None:
    for folder in ("figures", "latex"):
        (scratch / folder).mkdir()
    for figure in document.figures:
        for suffix in FIGURE_FORMATS:
            source = drawn[figure.name].folder / f"figure.{suffix}"
            shutil.copyfile(source, scratch / "figures" / f"{figure.name}.{suffix}")
    for table in document.tables:
        (scratch / "latex" / f"{table.name}.tex").write_text(to_latex(table), encoding="utf-8")
    (scratch / "report.html").write_text(page.render(document, scratch / "figures"), encoding="utf-8")
