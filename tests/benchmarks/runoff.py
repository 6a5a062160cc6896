"""Times a run-off of a million live loans after fitting, against a plain numpy loop over months and paths.

python tests/benchmarks/runoff.py --jobs 2
"""

import argparse
import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1]))
from known_books import AS_OF, Book, runoff

import vintagelab

MONTHS, PATHS, FEATURES = 60, 200, 12
LIVE_SHARE = 0.567
AFTER_FITTING = ("Finding the books", "Following the books", "Forecasting")


def write_book(folder, live):
    book = Book(round(live / LIVE_SHARE), until=AS_OF)
    rng = np.random.default_rng(0)
    noise = {f"noise_{at}": rng.standard_normal(book.size, np.float32).round(2) for at in range(FEATURES - 2)}
    state = pl.Series([f"state {at}" for at in range(50)]).gather(rng.integers(0, 50, book.size))
    book.table().with_columns(**noise, state=state).write_parquet(folder / "loans.parquet")
    book.series().write_csv(folder / "jobless.csv")
    macro = {"jobless": {"path": str(folder / "jobless.csv"), "lag_months": 0}}
    study = book.study(
        "table", [*noise, "state"], macro=macro, **runoff(months=MONTHS, paths=PATHS, sample=100_000)
    )
    study["data"]["path"] = str(folder / "loans.parquet")
    return study


def plain_path(loans, rng):
    """One path as anyone would write it, with each loan's fixed log-odds worked out once."""
    fixed = (loans["x"] @ rng.normal(0, 0.05, (FEATURES, 2))).T + np.array([[-5.4], [-4.5]])
    by_age = rng.normal(0, 0.1, (2, 200))
    alive = np.ones(len(loans["age"]), bool)
    balance = loans["balance"].copy()
    totals = []
    for month in range(1, MONTHS + 1):
        odds = np.exp(fixed + by_age[:, loans["age"] + month] + rng.normal(0, 0.1, (2, 1)))
        drawn = rng.random(len(alive)) * (1 + odds.sum(axis=0))
        defaults = alive & (drawn < odds[0])
        prepayments = alive & ~defaults & (drawn < odds.sum(axis=0))
        alive &= ~(defaults | prepayments) & (loans["age"] + month < loans["term"])
        balance = balance * loans["growth"] - loans["payment"]
        totals.append((alive.sum(), balance @ alive, defaults.sum(), prepayments.sum()))
    return totals


def plain_seconds(live, paths):
    rng = np.random.default_rng(0)
    loans = {
        "x": rng.standard_normal((live, FEATURES)),
        "age": rng.integers(0, 48, live),
        "term": rng.choice([60, 120], live),
        "balance": rng.uniform(5e3, 4e4, live),
        "growth": 1 + rng.uniform(3, 12, live) / 1200,
        "payment": rng.uniform(100, 200, live),
    }
    started = time.perf_counter()
    for _ in range(paths):
        plain_path(loans, rng)
    return (time.perf_counter() - started) * PATHS / paths


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--live", type=int, default=1_000_000)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--scheduler", help="a Dask scheduler's address")
    parser.add_argument(
        "--plain-paths", type=int, default=4, help="paths of the plain loop to time, and scale up"
    )
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        study = write_book(Path(folder), options.live)
        results = vintagelab.run(
            study, cache=Path(folder, "cache"), jobs=options.jobs, scheduler=options.scheduler
        )
    stages = {
        stage: timing["seconds"] for stage, timing in results.manifest["timings"].items() if timing["jobs"]
    }
    ours = sum(stages[stage] for stage in AFTER_FITTING)
    here, worker = (
        resource.getrusage(who).ru_maxrss / 2**20 for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    plain = plain_seconds(options.live, options.plain_paths)
    print(f"{results.tables['runoff_books']['loans'].item():,.0f} live loans, {MONTHS} months, {PATHS} paths")
    print(", ".join(f"{stage} {seconds:.1f} s" for stage, seconds in stages.items()))
    print(f"after fitting: {ours:.1f} s; the plain loop on one core: {plain:.0f} s; ratio {ours / plain:.3f}")
    print(
        f"peak memory: {here:.2f} GB in this process, which also makes the book; {worker:.2f} GB in a worker"
    )


if __name__ == "__main__":
    main()
