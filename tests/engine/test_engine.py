"""The cache, the workers, and what a crash leaves behind."""

import errno
import os
import random
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import psutil
import pytest
from helpers import SMALL_FOREST, command, loans, run, table_study
from polars.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression

import vintagelab
from vintagelab import StudyError

STUDY = """
[data]
format = "freddie"
path = "set with --data"
[outcome]
days_past_due = 60
[models]
lasso_logistic = {}
balanced_forest = { params = { n_estimators = 50 } }
undersampled_boosted_trees = { params = { n_estimators = 30 } }
[walk_forward]
gaps = [2, 3]
"""


def computed(results, stage):
    return results.manifest["timings"][stage]["computed"]


def same_tables(first, second):
    assert list(first) == list(second)
    for name in first:
        assert_frame_equal(first[name], second[name], check_exact=True)


def test_adding_a_model_or_a_vintage_computes_only_the_new_cells():
    table = loans(range(2000, 2008), 300)  # with fewer vintages, further fits would measure each fit's luck
    models = {"logistic": {}, "forest": SMALL_FOREST}
    run(table_study(), table[:2100])
    more_models = run(table_study(models), table[:2100])
    more_years = run(table_study(models), table)
    assert (computed(more_models, "Fitting"), computed(more_models, "Scoring")) == (5, 5)
    assert (computed(more_years, "Fitting"), computed(more_years, "Scoring")) == (2, 2)
    same_tables(more_years, run(table_study(models), table, cache="empty"))


def test_a_changed_input_setting_or_estimator_is_never_served_stale():
    loans().write_csv("loans.csv")
    before, status = run(table_study(), "loans.csv").auc, Path("loans.csv").stat()
    Path("loans.csv").write_text(
        Path("loans.csv").read_text().replace(",1\n", ",x\n").replace(",0\n", ",1\n").replace(",x\n", ",0\n")
    )
    os.utime("loans.csv", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert run(table_study(), "loans.csv").auc["events"].to_list() == (800 - before["events"]).to_list()
    assert computed(run(table_study(seed=2), "loans.csv"), "Fitting") == 2
    assert [
        computed(run(table_study(), "loans.csv", models={"logistic": LogisticRegression(C=c)}), "Fitting")
        for c in (1, 1, 2)
    ] == [2, 0, 2]


def test_a_damaged_entry_of_any_kind_is_recomputed():
    table = loans()
    clean = run(table_study(), table, cache="cache")
    for number, path in enumerate(sorted(Path("cache").glob("[a-z]*/*/*.*"))):
        content = path.read_bytes()
        if path.name != "entry.json" or number % 2:
            path.write_bytes(content[:-9] + bytes([content[-9] ^ 1]) + content[-8:])
    again = run(table_study(), table, cache="cache")
    assert computed(again, "Fitting") == 2
    same_tables(again, clean)


class FailsOnLargeVintages(LogisticRegression):
    def fit(self, x, y):
        if len(y) > 700:
            raise MemoryError("too large")
        return super().fit(x, y)


def test_one_model_failing_on_one_vintage_is_reported_and_the_rest_goes_on():
    table = pl.concat([loans([2000], 800), loans(range(2001, 2005), 600, seed=1)]).drop("id")
    results = run(table_study(data={"id": None}), table, models={"fragile": FailsOnLargeVintages()})
    assert "No result for fragile on vintage 2000: MemoryError: too large." in results.warnings
    assert results.auc["auc"].is_null().to_list() == [False, True, False, False, False, False]


def test_out_never_replaces_or_deletes_another_persons_file():
    Path("out/tables").mkdir(parents=True)
    Path("out/tables/mine.csv").write_text("mine")
    run(table_study(classification={}), loans(), out="out")
    run(table_study(), loans(), out="out")
    assert Path("out/tables/mine.csv").read_text() == "mine"
    assert not Path("out/tables/classification.csv").exists()
    Path("out/tables/costs.csv").write_text("also mine")
    with pytest.raises(StudyError, match="did not write"):
        run(table_study(costs={}), loans(), out="out")
    assert Path("out/tables/costs.csv").read_text() == "also mine"


def test_a_full_disk_leaves_the_previous_report_whole_and_loses_no_fit(monkeypatch):
    def full(*args, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    first = run(table_study(), loans(), out="out")
    report = Path("out/report.html").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr("shutil.copyfile", full)
        with pytest.raises(OSError, match="No space"):
            run(table_study(), loans(seed=1), out="out")
    assert Path("out/report.html").read_bytes() == report
    same_tables(vintagelab.load("out"), first)
    assert computed(run(table_study(), loans(seed=1), out="out"), "Fitting") == 0


@pytest.fixture
def clean(book):
    Path("study.toml").write_text(STUDY)
    return run("study.toml", book, cache="clean")


@contextmanager
def started(*words):
    process = subprocess.Popen(
        [sys.executable, "-m", *map(str, words)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def entries():
    return len(list(Path(".vintagelab-cache").glob("[a-z]*/*")))


def test_a_run_killed_at_random_points_resumes_to_the_same_tables(book, clean):
    rng, workers = random.Random(0), []
    for _ in range(2):
        target = entries() + rng.randrange(15, 30)
        with started("vintagelab", "run", "study.toml", "--data", book, "--jobs", 2) as process:
            wait_for(lambda target=target: entries() >= target)
            workers += psutil.Process(process.pid).children()
            assert process.poll() is None
    wait_for(lambda: all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in workers))
    # The resumed run shares its cache with another.
    with started("vintagelab", "run", "study.toml", "--data", book, "--out", "other", "--jobs", 1) as other:
        assert command("run", "study.toml", "--data", book, "--jobs", 1).returncode == 0
        assert other.wait(120) == 0
    for out in ("results/study", "other"):
        same_tables(vintagelab.load(out), clean)

    check = (
        "import sys, vintagelab; vintagelab.run('study.toml', 'other', data=sys.argv[1]); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", check, book], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"sklearn", "xgboost", "numba", "scipy", "plotnine", "pandas"} & set(loaded)


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_tables(book, clean):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
    )
    worker = ("dask", "worker", address, "--nthreads", 1, "--no-nanny", *local)
    with (
        started("dask", "scheduler", "--port", port, *local),
        started(*worker) as doomed,
        started(*worker),
        started("vintagelab", "run", "study.toml", "--data", book, "--scheduler", address) as process,
    ):
        target = random.Random(1).randrange(15, 35)
        wait_for(lambda: entries() >= target)
        assert not psutil.Process(process.pid).children()
        doomed.kill()
        assert process.wait(120) == 0
    same_tables(vintagelab.load("results/study"), clean)


def test_tables_do_not_depend_on_what_an_earlier_study_left_in_the_cache():
    studies = [
        table_study(walk_forward={"gaps": gaps, "period": "year"}, calibration={}) for gaps in ([2], [1, 2])
    ]
    warm = [run(study, loans(range(2000, 2005))) for study in studies]
    same_tables(warm[1], run(studies[1], loans(range(2000, 2005)), cache="empty"))
