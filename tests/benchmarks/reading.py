"""Times `plan` on an empty cache, and the part of it that reads and labels. The rest checks the data.

python tests/benchmarks/reading.py WORK_FOLDER [--loans 50000] [--against OTHER_CHECKOUT] [--only NAME ...]

Each case runs in a process of its own, after a warm-up that leaves imports and compiling out of the figure.
Two checkouts take turns, so that a busy spell slows both, and each one's best round counts.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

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
    """The seconds that reading and labelling take, and those of the whole."""
    from vintagelab import api

    planning = sys.modules[api.make_plan.__module__]  # release 0.1.0 has it in another package
    seconds = []

    def timed(function, *args, **options):
        started = time.perf_counter()
        result = function(*args, **options)
        seconds.append(time.perf_counter() - started)
        return result

    study = {"data": data, "outcome": outcome, "models": {"logistic": {}}, "walk_forward": {}}
    with (
        TemporaryDirectory() as cache,
        patch.object(planning, "read_cohort", partial(timed, planning.read_cohort)),
    ):
        timed(api.plan, study, cache=cache, jobs=jobs, quiet=True)
    return seconds


def measure(work, loans, name, jobs):
    if name == "unskimmed":
        from vintagelab.sources.agency import blocks

        blocks.SKIM_AFTER_LINES = sys.maxsize
    case = cases(work / str(loans), loans)[name]
    plan(*case, jobs)
    print(*plan(*case, jobs))


def in_checkout(checkout, name, jobs):
    environment = {**os.environ, "PYTHONPATH": str(checkout / "src"), "POLARS_MAX_THREADS": str(jobs)}
    words = [sys.executable, __file__, *sys.argv[1:], "--measure", name]
    printed = subprocess.run(words, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return [float(word) for word in printed.split()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--loans", type=int, default=50_000, help="in each of four vintages")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="with more, the workers' start counts too")
    parser.add_argument("--against", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    work = options.work.resolve()
    if options.measure:
        measure(work, options.loans, options.measure, options.jobs)
        return
    write_books(work / str(options.loans), options.loans)
    checkouts = [CHECKOUT, options.against] if options.against else [CHECKOUT]
    for name in options.only or cases(work, options.loans):
        rounds = [
            [in_checkout(each, name, options.jobs) for each in checkouts] for _ in range(options.rounds)
        ]
        for part, (ours, *theirs) in zip(("read and label", "plan"), np.min(rounds, axis=0).T, strict=True):
            against = (f"    against{each:7.2f} s: {each / ours:.1f} times as fast" for each in theirs)
            print(f"{name:12}{part:16}{ours:7.2f} s", *against, flush=True)


if __name__ == "__main__":
    main()
