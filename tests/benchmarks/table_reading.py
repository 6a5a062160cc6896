"""Times the labelling of tables: a large one of snapshots, and a small frame.

    python tests/benchmarks/table_reading.py FOLDER [OBLIGORS]

Each case runs in a process of its own, so that its peak memory is its own.
"""

import resource
import subprocess
import sys
import time
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from vintagelab.engine.runner import Runner
from vintagelab.pipeline.reading.cohort import read_cohort
from vintagelab.pipeline.setup import set_up

SNAPSHOTS = 20
STUDY = {
    "data": {"format": "table", "id": "id", "date": "date", "observed_until": "2025-12"},
    "outcome": {"column": "default", "date": "default_date", "horizon_months": 12},
    "models": {"production": {"kind": "column", "column": "pd"}},
    "walk_forward": {},
}
STUDY["data"]["features"] = ["leverage", "rating", "sector"]


def snapshots(obligors):
    rng = np.random.default_rng(0)
    ids = "OB" + pl.int_range(obligors, eager=True).cast(pl.String).str.zfill(8)
    parts = []
    for day in pl.date_range(date(2020, 3, 1), date(2030, 1, 1), "3mo", eager=True).dt.month_end()[
        :SNAPSHOTS
    ]:
        risk = rng.beta(1, 40, obligors).round(6)
        part = {
            "id": ids,
            "pd": risk,
            "leverage": rng.normal(size=obligors).round(4),
            "rating": rng.choice(["AA", "A", "BBB", "BB", "B"], obligors),
            "sector": rng.choice(["retail", "energy", "property"], obligors),
            "default": (rng.random(obligors) < risk).astype(int),
        }
        when = pl.when(pl.col("default") == 1).then(pl.lit(day).dt.offset_by("5mo"))
        parts.append(pl.DataFrame(part).with_columns(date=day, default_date=when))
    return pl.concat(parts)


def label(source):
    """CPU seconds to label a path or a frame, from an empty cache."""
    with TemporaryDirectory() as cache, Runner(Path(cache), jobs=1, quiet=True) as runner:
        started = time.process_time()
        read_cohort(set_up(STUDY, source, None, runner.cache).study, Path.cwd(), runner)
        return time.process_time() - started


def write(folder, obligors):
    folder.mkdir(parents=True, exist_ok=True)
    book = snapshots(obligors)
    book.write_parquet(folder / "book.parquet")
    book.write_csv(folder / "book.csv")


def main(first, second="250000"):
    if first == "--write":
        write(Path(second), int(sys.argv[3]))
    elif first == "--label":
        seconds = label(second)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{Path(second).name}: {seconds:.1f} CPU seconds, peak {peak:.2f} GB")
    else:
        subprocess.run([sys.executable, __file__, "--write", first, second], check=True)
        for name in ("book.parquet", "book.csv"):
            subprocess.run([sys.executable, __file__, "--label", str(Path(first) / name)], check=True)
        small = snapshots(5_000 // SNAPSHOTS)
        print(f"a frame of 5,000 rows: {1000 * min(label(small) for _ in range(10)):.0f} CPU ms")


if __name__ == "__main__":
    main(*sys.argv[1:3])
