"""Workers that idle, grow or die."""

import os
import time
from pathlib import Path

import pytest
from distributed import LocalCluster
from joblib.externals.loky import process_executor

from vintagelab import StudyError
from vintagelab.engine.runner import Job, Runner


def test_loky_still_has_the_private_limit_that_we_lift():
    """If this fails, find how loky now restarts workers that grow, and mend `engine/workers.py`."""
    assert process_executor._MAX_MEMORY_LEAK_SIZE > 0
    assert "_MAX_MEMORY_LEAK_SIZE" in process_executor._process_worker.__code__.co_names


def test_a_waiting_worker_does_a_later_stages_job_once_and_a_dead_one_gets_a_message():
    flag = Path("flag").resolve()

    def wait(folder):
        deadline = time.monotonic() + 60
        while not flag.exists():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    later = Job("things", "later", lambda folder: flag.touch(exist_ok=False), ())
    first = {0: Job("things", "slow", wait, ()), 1: Job("things", "quick", lambda folder: None, ())}
    with pytest.raises(StudyError, match="worker process died"), Runner(Path("cache"), jobs=2) as runner:
        runner.when_idle([later])
        runner.run("First", first)
        assert runner.run_one("Later", later).folder.exists()
        runner.run_one("Dying", Job("things", "fatal", lambda folder: os._exit(1), ()))


def test_a_job_that_ends_every_dask_worker_gets_a_message():
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    scheduler = {"allowed_failures": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(**options, scheduler_kwargs=scheduler) as cluster,
        pytest.raises(StudyError, match="ended every Dask worker"),
        Runner(Path("cache"), scheduler=cluster.scheduler_address) as runner,
    ):
        runner.run_one("Dying", Job("things", "fatal", lambda folder: os._exit(1), ()))
