"""Times `vintagelab run` against a baseline script on the same simulated files, in one run.

    python tests/benchmarks/side_by_side.py WORK_FOLDER sample large

The baseline is careful_script.py, or any script that can be called as `SCRIPT FOLDER FIRST_YEAR LAST_YEAR
OUT.csv` and writes `model` and `auc_mean` columns. With `--alone` there is none. Each contender starts just
after the files have been read, so that both meet the same page cache. `--files text zips` also times
vintagelab on a zip for each year, and `--files zips` keeps no text.
"""

import argparse
import compileall
import json
import shutil
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import polars as pl
import psutil
from isal import isal_zlib

import vintagelab
from vintagelab.sources.files import MARKER

BASELINE = Path(__file__).with_name("careful_script.py")
STUDY = Path(__file__).parents[2] / "studies" / "long-time-frame.toml"
TABLES_ONLY = """
import sys, vintagelab
vintagelab.run(sys.argv[1], data=sys.argv[2], cache=sys.argv[3], quiet=True)
"""
# Each size: the simulator's settings, and the vintages to train on.
SIZES = {
    "tiny": ({"loans_per_year": 2_000, "years": (2005, 2010)}, (2005, 2005)),
    "sample": ({"loans_per_year": 50_000, "until": 2025}, (2000, 2010)),
    "tenth": ({"loans_per_year": 50_000, "years": (2002, 2007), "until": 2030}, (2002, 2002)),
    "large": ({"loans_per_year": 500_000, "years": (2002, 2007), "until": 2030}, (2002, 2002)),
    "short": ({"loans_per_year": 500_000, "years": (2002, 2007), "follow_years": 3}, (2002, 2002)),
    "full-year": ({"loans_per_year": 2_000_000, "years": (2005, 2008), "follow_years": 3}, (2005, 2005)),
    "ten-million": ({"loans_per_year": 720_000, "follow_years": 3}, (2000, 2010)),
}


class Used(NamedTuple):
    seconds: float
    resident: float
    """The peak in GB, summed over the processes, which counts a library once for each."""
    shared_once: float
    """The same, with the pages of libraries and other files counted only where they are most."""

    def __str__(self):
        return f"{self.seconds:6.1f} s  {self.resident:.2f} GB ({self.shared_once:.2f} with libraries once)"


def measure(*words):
    started = time.perf_counter()
    resident = shared_once = 0
    process = psutil.Popen([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL)
    for look in count():
        if process.poll() is not None:
            break
        with suppress(psutil.NoSuchProcess):
            # Finding the children is slow, and would take time from a contender that uses every core.
            if look % 10 == 0:
                family = (process, *process.children(True))
            held = [each.memory_info() for each in family]
            private = sum(each.rss - each.shared for each in held)
            resident = max(resident, sum(each.rss for each in held))
            shared_once = max(shared_once, private + max(each.shared for each in held))
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{words} failed")
    return Used(time.perf_counter() - started, resident / 1e9, shared_once / 1e9)


def warm(folder):
    """Reads the files twice, since once leaves some out of the page cache. Gives the monthly rows of text."""
    for _ in range(2):
        lines = 0
        for path in (*folder.glob("*.txt"), *folder.glob("*.zip")):
            with path.open("rb") as stream:
                while block := stream.read(1 << 24):
                    lines += (
                        np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
                        if "svcg" in path.name
                        else 0
                    )
    return lines


def write_zips(text, zips):
    zips.mkdir(exist_ok=True)
    with patch("zipfile.zlib", isal_zlib):  # zlib would take longer than all the rest
        for loans in text.glob("sample_orig_*.txt"):
            year = loans.stem[-4:]
            with zipfile.ZipFile(zips / f"sample_{year}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
                for path in text.glob(f"*_{year}.txt"):
                    archive.write(path, path.name)
    shutil.copy(text / MARKER, zips)


def prepare(work, size, seed, kinds):
    """The folder of each kind of file."""
    folders = {"text": work / f"{size}-{seed}", "zips": work / f"{size}-{seed}-zips"}
    lacking = [kind for kind in kinds if not (folders[kind] / MARKER).exists()]
    if lacking and not (folders["text"] / MARKER).exists():
        vintagelab.simulate(folders["text"], seed=seed, **SIZES[size][0])
    if "zips" in lacking:
        write_zips(folders["text"], folders["zips"])
        if "text" not in kinds:
            print(f"{size}: zipped {warm(folders['text']):,} monthly rows")
            shutil.rmtree(folders["text"])
    return {kind: folders[kind] for kind in kinds}


def mean_aucs(path):
    return dict(pl.read_csv(path).group_by("model").agg(pl.mean("auc_mean")).sort("model").rows())


def time_ours(study, files, kind, out):
    cache = out.with_name(f"{study.stem}-cache")
    shutil.rmtree(cache, ignore_errors=True)
    command = ("-m", "vintagelab", "run", study, "--data", files, "--out", out, "--cache", cache, "--quiet")
    rows = warm(files)
    used = measure(*command)
    stages = json.loads((out / "manifest.json").read_text())["timings"]
    again = measure(*command).seconds
    print(f"\n{study.stem}, as {kind}" + (f": {rows:,} monthly rows" if rows else ""))
    print(f"  vintagelab  {used}  unchanged rerun {again:.2f} s")
    print("  " + ", ".join(f"{stage} {timing['seconds']:.1f}" for stage, timing in stages.items()))
    return used


def time_tables(study, files, cache):
    """Through the Python API and with no report, since the baseline draws none."""
    shutil.rmtree(cache, ignore_errors=True)
    warm(files)
    return measure("-c", TABLES_ONLY, study, files, cache)


def benchmark(work, size, baseline, seed, kinds):
    first, last = SIZES[size][1]
    study = work / f"{size}.toml"
    study.write_text(STUDY.read_text().replace("[2000, 2010]", f"[{first}, {last}]"))
    out = work / f"{size}-out"
    folders = prepare(work, size, seed, sorted(kinds, reverse=True))
    timed = {kind: time_ours(study, files, kind, out) for kind, files in folders.items()}
    if baseline and "text" in kinds:
        raw = folders["text"]
        print(f"  no report   {time_tables(study, raw, work / f'{size}-cache')}")
        warm(raw)
        theirs = measure(baseline, raw, first, last, work / "baseline.csv")
        print(f"  baseline    {theirs}")
        print(f"  {theirs.seconds / timed['text'].seconds:.1f}x as fast")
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
    parser.add_argument("--files", nargs="+", choices=["text", "zips"], default=["text"])
    options = parser.parse_args()
    compileall.compile_dir(Path(vintagelab.__file__).parent, quiet=1)  # as an install does
    options.work.mkdir(parents=True, exist_ok=True)
    for each in options.sizes:
        benchmark(options.work, each, options.baseline, options.seed, options.files)
