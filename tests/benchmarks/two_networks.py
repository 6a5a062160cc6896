"""Runs a study on Dask across two network namespaces, kills a worker, and checks the tables.

    sudo .venv/bin/python tests/benchmarks/two_networks.py WORK_FOLDER

It needs Linux and root. The scheduler and the client are in one namespace and two workers in the other,
joined by a veth pair and to nothing else. Each side has its own working, home and temporary folder, so
besides the installation they have in common only the folder with the data and the cache.
"""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from polars.testing import assert_frame_equal

import vintagelab

ADDRESSES = {"near": "192.0.2.1", "far": "192.0.2.2"}
SCHEDULER = f"tcp://{ADDRESSES['near']}:8786"
STUDY = """
[data]
format = "freddie"
path = "raw"
[outcome]
days_past_due = 60
[models]
lasso_logistic = {}
balanced_forest = { params = { n_estimators = 100 } }
[walk_forward]
gaps = [2]
"""


def namespace(side):
    return f"vintagelab-{side}-{os.getpid()}"


def ip(words):
    subprocess.run(["ip", *words.split()], check=True)


@contextmanager
def two_networks():
    with ExitStack() as stack:
        for side in ADDRESSES:
            ip(f"netns add {namespace(side)}")
            stack.callback(ip, f"netns delete {namespace(side)}")
        ip(f"-n {namespace('near')} link add near type veth peer name far netns {namespace('far')}")
        for side, address in ADDRESSES.items():
            ip(f"-n {namespace(side)} address add {address}/30 dev {side}")
            ip(f"-n {namespace(side)} link set {side} up")
            ip(f"-n {namespace(side)} link set lo up")
        yield


@contextmanager
def started(side, work, *words):
    own = work / side
    own.mkdir(exist_ok=True)
    command = ["ip", "netns", "exec", namespace(side), sys.executable, "-m", *map(str, words)]
    environment = {**os.environ, "HOME": str(own), "TMPDIR": str(own)}
    with (own / "log").open("a") as log:
        process = subprocess.Popen(command, cwd=own, env=environment, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def run_across(work, shared):
    """Returns how many fits were finished when the worker was killed."""
    worker = ("dask", "worker", SCHEDULER, "--nthreads", 1, "--no-nanny", "--no-dashboard")
    study = ("vintagelab", "run", shared / "study.toml", "--cache", shared / "cache", "--out", "out")
    with (
        two_networks(),
        started("near", work, "dask", "scheduler", "--host", ADDRESSES["near"], "--no-dashboard"),
        started("far", work, *worker, "--host", ADDRESSES["far"]) as doomed,
        started("far", work, *worker, "--host", ADDRESSES["far"]),
        started("near", work, *study, "--scheduler", SCHEDULER) as client,
    ):
        while not (fits := len(list(shared.glob("cache/fits/*")))) and client.poll() is None:
            time.sleep(0.02)
        doomed.kill()
        if client.wait(600):
            sys.exit((work / "near" / "log").read_text())
    return fits


def main(work):
    shared = work / "shared"
    vintagelab.simulate(shared / "raw", loans_per_year=1500, years=(2006, 2010), until=2013, jobs=1)
    (shared / "study.toml").write_text(STUDY)
    fits = run_across(work, shared)
    across = vintagelab.load(work / "near" / "out")
    alone = vintagelab.run(shared / "study.toml", cache=work / "alone", jobs=1, quiet=True)
    for name in alone:
        assert_frame_equal(across[name], alone[name], check_exact=True)
    total = across.manifest["timings"]["Fitting"]["jobs"]
    print(f"A worker was killed after {fits} of {total} fits. All {len(alone)} tables equal one process's.")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=sys.argv[1]) as folder:
        main(Path(folder).resolve())
