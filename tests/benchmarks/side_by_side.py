"""Times `vintagelab run` against a baseline script on the same simulated files, in one run.

    python tests/benchmarks/side_by_side.py WORK_FOLDER sample large

The baseline is careful_script.py, or any script that can be called as `SCRIPT FOLDER FIRST_YEAR LAST_YEAR
OUT.csv` and writes `model` and `auc_mean` columns. With `--alone` there is none. Each contender starts just
after the files have been read once, so that both meet the same page cache.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import polars as pl
import psutil

import vintagelab

BASELINE = Path(__file__).with_name("careful_script.py")
STUDY = Path(__file__).parents[2] / "studies" / "long-time-frame.toml"
# Each size: the simulator's settings, and the vintages to train on.
SIZES = {
    "tiny": ({"loans_per_year": 2_000, "years": (2005, 2010)}, (2005, 2005)),
    "sample": ({"loans_per_year": 50_000, "until": 2025}, (2000, 2010)),
    "tenth": ({"loans_per_year": 50_000, "years": (2002, 2007), "until": 2030}, (2002, 2002)),
    "large": ({"loans_per_year": 500_000, "years": (2002, 2007), "until": 2030}, (2002, 2002)),
    "short": ({"loans_per_year": 500_000, "years": (2002, 2007), "follow_years": 3}, (2002, 2002)),
    "full-year": ({"loans_per_year": 2_000_000, "years": (2005, 2008), "follow_years": 3}, (2005, 2005)),
}


def measure(*words):
    """Seconds, and the peak of the resident memory summed over all of the command's processes, in GB."""
    started = time.perf_counter()
    peak = 0
    process = psutil.Popen([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(True))))
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{words} failed")
    return time.perf_counter() - started, peak / 1e9


def read_once(folder):
    lines = 0
    for path in folder.glob("*.txt"):
        with path.open("rb") as stream:
            while block := stream.read(1 << 24):
                lines += block.count(b"\n") if "svcg" in path.name else 0
    return lines


def mean_aucs(path):
    return dict(pl.read_csv(path).group_by("model").agg(pl.mean("auc_mean")).sort("model").rows())


def benchmark(work, size, baseline, seed):
    book, (first, last) = SIZES[size]
    raw, cache, out, study = (work / f"{size}{end}" for end in (f"-{seed}", "-cache", "-out", ".toml"))
    if not (raw / "SIMULATED.md").exists():
        vintagelab.simulate(raw, seed=seed, **book)
    study.write_text(STUDY.read_text().replace("[2000, 2010]", f"[{first}, {last}]"))
    shutil.rmtree(cache, ignore_errors=True)
    command = ("-m", "vintagelab", "run", study, "--data", raw, "--out", out, "--cache", cache, "--quiet")

    print(f"\n{size}: {read_once(raw):,} monthly rows")
    seconds, memory = measure(*command)
    stages = json.loads((out / "manifest.json").read_text())["timings"]
    again = measure(*command)[0]
    print(f"  vintagelab  {seconds:6.1f} s  {memory:.2f} GB  unchanged rerun {again:.2f} s")
    print("  " + ", ".join(f"{stage} {timing['seconds']:.1f}" for stage, timing in stages.items()))
    if baseline:
        read_once(raw)
        theirs, their_memory = measure(baseline, raw, first, last, work / "baseline.csv")
        print(f"  baseline    {theirs:6.1f} s  {their_memory:.2f} GB")
        print(
            f"  {theirs / seconds:.1f}x as fast, {memory / their_memory:.0%} of the memory, rerun "
            f"1/{theirs / again:.0f}"
        )
        ours = mean_aucs(out / "tables" / "auc.csv")
        for model, auc in mean_aucs(work / "baseline.csv").items():
            print(f"  {model:28} AUC {ours[model]:.4f} against {auc:.4f} ({ours[model] - auc:+.4f})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work", type=Path, help="a folder for the files; the large size needs 16 GB")
    parser.add_argument("sizes", nargs="+", choices=SIZES)
    parser.add_argument("--baseline", type=Path, default=BASELINE)
    parser.add_argument("--alone", dest="baseline", action="store_const", const=None)
    parser.add_argument("--seed", type=int, default=7)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for each in options.sizes:
        benchmark(options.work, each, options.baseline, options.seed)
