"""The command line. It parses options, calls the API and prints."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import vintagelab
from vintagelab import terminal
from vintagelab.engine.garbage import collect_garbage_seldom
from vintagelab.errors import StudyError

app = typer.Typer(
    help="Temporal drift and back-testing studies of credit models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

StudyFile = Annotated[Path, Argument(help="The study file.")]
Data = Annotated[
    str | None, Option(metavar="PATH", help="Use this file, folder or glob in place of data.path.")
]
Cache = Annotated[Path | None, Option(help="Where finished work is kept. [default: .vintagelab-cache]")]
Jobs = Annotated[int | None, Option(help="Worker processes. [default: one for each core]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print only warnings and errors.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"vintagelab {vintagelab.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def _warn(warnings: list[str]) -> None:
    for text in warnings:
        print(f"Warning: {text}", file=sys.stderr)


def _say(quiet: bool, *lines: str) -> None:
    if not quiet:
        print(*lines, sep="\n")


@app.command()
def run(
    study: StudyFile,
    out: Annotated[Path | None, Option(help="The results folder. [default: results/STUDY]")] = None,
    data: Data = None,
    against: Annotated[
        Path | None, Option(metavar="DIR", help="Say what has changed since the run in this folder.")
    ] = None,
    cache: Cache = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Run a study and write its report."""
    out = out or Path("results") / study.stem
    results = vintagelab.run(
        study, out, data=data, against=against, cache=cache, jobs=jobs, scheduler=scheduler, quiet=quiet
    )
    _warn(results.warnings)
    if not quiet:
        terminal.print_findings(results)
        print(f"Report: {out / 'report.html'}")


@app.command()
def plan(
    study: StudyFile,
    data: Data = None,
    cache: Cache = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Show the windows, loans, events and fits, and fit nothing."""
    planned = vintagelab.plan(study, data=data, cache=cache, jobs=jobs, scheduler=scheduler, quiet=quiet)
    _warn(planned.warnings)
    if not quiet:
        terminal.print_plan(planned)


@app.command()
def init(
    data: Annotated[Path, Argument(help="A file or folder of loans.")],
    out: Annotated[Path, Option(help="The study file to write.")] = Path("study.toml"),
    date_format: Annotated[str | None, Option(help="Settles ambiguous dates, as in %d/%m/%Y.")] = None,
    decimal: Annotated[str | None, Option(help="Settles ambiguous numbers: . or ,")] = None,
    encoding: Annotated[str | None, Option(help="A text file's encoding, if not UTF-8.")] = None,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook that has several.")] = None,
    cache: Cache = None,
    quiet: Quiet = False,
) -> None:
    """Draft a commented study file from the data."""
    reading = {"date_format": date_format, "decimal": decimal, "encoding": encoding, "sheet": sheet}
    written = vintagelab.init(
        data, out, cache=cache, quiet=quiet, **{key: value for key, value in reading.items() if value}
    )
    _say(quiet, f"Wrote {written}. Check its outcome and features, then: vintagelab run {written}")


@app.command()
def simulate(
    folder: Annotated[Path, Argument(help="Where to write the files.")],
    loans_per_year: Annotated[int, Option(help="Loans in each vintage.")] = 20_000,
    years: Annotated[tuple[int, int], Option(help="First and last vintage.")] = (2000, 2013),
    until: Annotated[int, Option(help="Histories end in December of this year.")] = 2016,
    layout: Annotated[
        str, Option(help="freddie, freddie-2016, -2017, -2020, -2021, -r47, fannie, fannie-pair or panel.")
    ] = "freddie",
    risk: Annotated[str, Option(help="linear, nonlinear or interactions.")] = "nonlinear",
    forbearance: Annotated[float, Option(help="The share of loans offered a pause in their payments.")] = 0,
    bought_late: Annotated[float, Option(help="The share of loans first seen at 18 months old.")] = 0,
    seed: Annotated[int, Option(min=0, help="Seeds every draw.")] = 1,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Write raw Freddie-format files of simulated loans."""
    vintagelab.simulate(
        folder,
        loans_per_year=loans_per_year,
        years=years,
        until=until,
        layout=layout,
        risk=risk,
        forbearance=forbearance,
        bought_late=bought_late,
        seed=seed,
        jobs=jobs,
        quiet=quiet,
    )
    drawn = loans_per_year * (years[1] - years[0] + 1)
    unseen = ", less those that had left or fallen behind before they were bought" if bought_late else ""
    _say(quiet, f"Wrote {drawn:,} simulated loans{unseen}. Next: vintagelab init {folder}")


@app.command()
def report(
    folder: Annotated[Path, Argument(help="A run's results folder.")],
    cache: Cache = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Draw a run's report again from its tables."""
    vintagelab.redraw(folder, cache=cache, jobs=jobs, quiet=quiet)
    _say(quiet, f"Report: {folder / 'report.html'}")


@app.command(name="cache")
def manage_cache(
    cache: Cache = None,
    limit: Annotated[
        str | None, Option(metavar="SIZE", help="Keep to this size from now on, as in 500MB or 20GB.")
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Drop everything that no live run is using.")] = False,
) -> None:
    """Show what the cache holds, limit its size, or clear it."""
    terminal.print_usage(vintagelab.cache(cache, limit=limit, clear=clear))


@app.command()
def schema() -> None:
    """Print the JSON Schema of study files, for editors."""
    from vintagelab.analyses.reference import json_schema

    print(json.dumps(json_schema(), indent=1))


def main() -> None:
    terminal.survive_narrow_encodings()
    collect_garbage_seldom()
    try:
        app()
    except StudyError as error:
        print("Error:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(
            f"Error: {error}. Finished work is kept: mend this, and run the command again.", file=sys.stderr
        )
        sys.exit(2)
