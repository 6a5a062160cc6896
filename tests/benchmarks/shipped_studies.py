"""Runs release 0.1.0's eleven studies under that release and under this checkout, on cold caches.

    python tests/benchmarks/shipped_studies.py DATA_FOLDER [STUDY ...] [--jobs N]

DATA_FOLDER holds the real tables of data/README.md. Both releases first run a tiny study, so that neither
is timed while it compiles its kernels.
"""

import argparse
import compileall
import io
import os
import resource
import subprocess
import sys
import tarfile
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

ROOT = Path(__file__).parents[2]
RELEASE = "4b60df7"
WARM_UP = """
data = { format = "simulated", loans_per_year = 1500, years = [2006, 2007], follow_years = 3 }
outcome = { days_past_due = 60 }
holdout = { repeats = 1 }
[models]
lasso_logistic = {}
balanced_forest = {}
random_forest = {}
decision_tree = {}
boosted_trees = {}
adaboost = {}
"""


def unpack_release(folder, data):
    archive = subprocess.run(
        ["git", "-C", ROOT, "archive", RELEASE, "src", "studies"], capture_output=True, check=True
    )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(folder, filter="data")
    (folder / "data").symlink_to(data.resolve())


def run(source, study, jobs):
    """Seconds on the clock, seconds of CPU, and each model's mean AUC."""
    with TemporaryDirectory() as work:
        command = [
            sys.executable,
            "-m",
            "vintagelab",
            "run",
            study,
            "--out",
            "out",
            "--cache",
            "cache",
            "--quiet",
        ]
        cpu_before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        started = time.perf_counter()
        done = subprocess.run(
            [*command, *(["--jobs", str(jobs)] if jobs else [])],
            cwd=work,
            env=os.environ | {"PYTHONPATH": str(source)},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(f"{study.name} failed under {source}:\n{done.stderr}")
        seconds = time.perf_counter() - started
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_before
        return seconds, cpu, mean_aucs(Path(work, "out", "tables"))


def mean_aucs(tables):
    path = next(path for path in (tables / "auc.csv", tables / "learning_curve.csv") if path.exists())
    return dict(pl.read_csv(path, infer_schema_length=None).group_by("model").agg(pl.mean("auc")).rows())


def main(work, data, names, jobs):
    unpack_release(work, data)
    sources = (work / "src", ROOT / "src")
    (work / "warm-up.toml").write_text(WARM_UP)
    for source in sources:
        compileall.compile_dir(source, quiet=1)  # as an install does
        run(source, work / "warm-up.toml", jobs)
    studies = sorted(path for path in (work / "studies").glob("*.toml") if path.stem != "long-time-frame")
    rows = []
    print(f"{'study':26}{'0.1.0':>8}{'now':>8}{'share':>7}  largest fall in a model's mean AUC")
    for study in (study for study in studies if study.stem in names or not names):
        (then, cpu_then, old), (now, cpu_now, new) = (run(source, study, jobs) for source in sources)
        fall, model = max((old[model] - new[model], model) for model in old)
        rows.append((then, now, cpu_then, cpu_now, fall))
        print(f"{study.stem:26}{then:7.1f}s{now:7.1f}s{now / then:7.0%}  {fall:+.4f} {model}", flush=True)
    then, now, cpu_then, cpu_now, _ = map(sum, zip(*rows, strict=True))
    print(f"{'all':26}{then:7.1f}s{now:7.1f}s{now / then:7.0%}  {max(row[-1] for row in rows):+.4f}")
    if jobs == 1:  # the time of workers that are killed at the end is not reported
        print(f"{'CPU':26}{cpu_then:7.1f}s{cpu_now:7.1f}s{cpu_now / cpu_then:7.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("studies", nargs="*", help="names such as demo; by default all eleven")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        main(Path(folder), options.data, options.studies, options.jobs)
