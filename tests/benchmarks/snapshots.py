"""Times a validation of an existing score on twenty snapshots, with every section that suits one.

python tests/benchmarks/snapshots.py [OBLIGORS]

The snapshots are simulated first, and that is not timed. The run starts from an empty cache.
"""

import argparse
import json
import resource
from pathlib import Path
from tempfile import TemporaryDirectory

from side_by_side import measure

from vintagelab.sources.simulator.snapshots import draw_snapshots

STUDY = Path(__file__).parents[2] / "studies" / "validation.toml"
FURTHER_SECTIONS = """
[costs]
exposure = "exposure"

[classification]

[refitting]
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("obligors", type=int, nargs="?", default=250_000)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--csv", action="store_true", help="read a CSV file, and not Parquet")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        work = Path(folder)
        data = work / ("book.csv" if options.csv else "book.parquet")
        rows = draw_snapshots(options.obligors, seed=1)
        (rows.write_csv if options.csv else rows.write_parquet)(data)
        print(f"{len(rows):,} rows, {data.stat().st_size / 1e6:,.0f} MB")
        del rows
        study = work / "study.toml"
        study.write_text(STUDY.read_text(encoding="utf-8") + FURTHER_SECTIONS, encoding="utf-8")
        places = ("--data", data, "--out", work / "out", "--cache", work / "cache")
        seconds, gigabytes, _ = measure(
            "-m", "vintagelab", "run", study, *places, "--jobs", options.jobs, "-q"
        )
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"{seconds:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of CPU, {gigabytes:.2f} GB")
        for stage, timing in json.loads((work / "out/manifest.json").read_text())["timings"].items():
            print(f"  {stage:20}{timing['seconds']:6.1f} s")


if __name__ == "__main__":
    main()
