"""Times reading and labelling on an empty cache, in seconds on the clock, best of a few runs.

python tests/benchmarks/reading.py WORK_FOLDER [--loans 50000] [--against OTHER_CHECKOUT] [--only NAME ...]

Each case runs in a process of its own, after a warm-up that leaves imports and compiling out of the figure.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

CHECKOUT = Path(__file__).parents[2]
BOOK = {"years": (2005, 2008), "until": 2011}
FEATURES = ["credit_score", "ltv", "dti", "balance", "rate", "state", "purpose", "seller"]
PANEL_COLUMNS = {
    "status": "status",
    "exit": "exit",
    "balance": "current_balance",
    "rate": "current_rate",
    "originated": "originated",
    "first_payment": "first_payment",
}
PANEL_EXITS = {"default": ["short sale", "repossessed"], "prepayment": ["redeemed"], "other": ["sold"]}
BEHAVIOUR = {"observe_every_months": 3, "horizon_months": 3}


def cases(book, loans):
    """Each case's `[data]` and `[outcome]`."""
    text = {"format": "freddie", "path": str(book / "freddie")}
    panel = {
        "format": "panel",
        "path": str(book / "panel/panel_*"),
        "loans": str(book / "panel/loans_*"),
        "features": FEATURES,
        "columns": PANEL_COLUMNS,
        "exits": PANEL_EXITS,
    }
    return {
        "text": (text, {}),
        "unskimmed": (text, {}),
        "zips": ({**text, "path": str(book / "freddie.zip")}, {}),
        "fannie": ({"format": "fannie", "path": str(book / "fannie")}, {}),
        "panel": (panel, {}),
        "behaviour": (text, BEHAVIOUR),
        "simulated": ({"format": "simulated", "loans_per_year": loans, **BOOK}, {}),
    }


def write_books(book, loans):
    import vintagelab

    if not (book / "freddie.zip").exists():
        for layout in ("freddie", "fannie", "panel"):
            vintagelab.simulate(book / layout, layout=layout, loans_per_year=loans, seed=11, **BOOK)
        shutil.make_archive(str(book / "freddie"), "zip", book / "freddie")


def plan(data, outcome, jobs=1):
    import vintagelab

    study = {"data": data, "outcome": outcome, "models": {"logistic": {}}, "walk_forward": {}}
    with TemporaryDirectory() as cache:
        vintagelab.plan(study, cache=cache, jobs=jobs, quiet=True)


def measure(work, loans, name, repeats, jobs):
    if name == "unskimmed":
        from vintagelab.sources.agency import blocks

        blocks.SKIM_AFTER_LINES = sys.maxsize
    plan(*cases(work / "2000", 2000)[name])
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        plan(*cases(work / str(loans), loans)[name], jobs)
        seconds.append(time.perf_counter() - started)
    print(min(seconds))


def in_checkout(checkout, name, jobs):
    environment = {**os.environ, "PYTHONPATH": str(checkout / "src"), "POLARS_MAX_THREADS": str(jobs)}
    words = [sys.executable, __file__, *sys.argv[1:], "--measure", name]
    return float(subprocess.run(words, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--loans", type=int, default=50_000, help="in each of four vintages")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=1, help="with more, the workers' start counts too")
    parser.add_argument("--against", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    work = options.work.resolve()
    if options.measure:
        measure(work, options.loans, options.measure, options.repeats, options.jobs)
        return
    for loans in (2000, options.loans):
        write_books(work / str(loans), loans)
    for name in options.only or cases(work, options.loans):
        seconds = in_checkout(CHECKOUT, name, options.jobs)
        line = f"{name:12}{seconds:7.2f} s"
        if options.against:
            theirs = in_checkout(options.against, name, options.jobs)
            line += f"    against{theirs:7.2f} s: {theirs / seconds:.1f} times as fast"
        print(line, flush=True)


if __name__ == "__main__":
    main()
