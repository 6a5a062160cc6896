"""The cache keeps to its size, and never at a live run's cost."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import vintagelab
from vintagelab import StudyError
from vintagelab.engine.runner import Job, Runner

CACHE = Path("cache")


def write(folder, name):
    (folder / name).write_bytes(bytes(10_000))


def use(*names, runner=None):
    jobs = {name: Job("things", name, write, (name,)) for name in names}
    if runner:
        return runner.run("Working", jobs)
    with Runner(CACHE, jobs=1) as own:
        return own.run("Working", jobs)


def kept():
    return "".join(sorted(path.name for path in CACHE.glob("things/*/?")))


def let_time_pass():
    for folder in CACHE.glob("things/*"):
        earlier = folder.stat().st_mtime - 100
        os.utime(folder, (earlier, earlier))


def test_what_was_least_recently_used_goes_first():
    vintagelab.cache(CACHE, limit="35kB")
    for name in "abcad":
        use(name)
        let_time_pass()
    assert kept() == "acd"
    usage = vintagelab.cache(CACHE)
    assert 30_000 < usage.size <= usage.limit == 35_000
    assert usage.kinds["things"].entries == 3


def test_what_a_live_run_has_used_outlasts_a_small_limit_and_a_clearing():
    use("a", "b")
    let_time_pass()
    with Runner(CACHE, jobs=1) as runner:
        use("a", "c", runner=runner)
        assert vintagelab.cache(CACHE, limit=0, clear=True).live_runs == 1
        assert kept() == "ac"
    assert kept() == ""


def test_another_process_is_a_live_run_until_it_is_killed():
    script = (
        "import pathlib; from vintagelab.engine.runner import Runner\n"
        "with Runner(pathlib.Path('cache')): print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1) as process:
        process.stdout.readline()
        use("a")
        assert vintagelab.cache(CACHE, clear=True).size > 0
        process.kill()
    assert vintagelab.cache(CACHE, clear=True).size == 0


def test_other_files_in_the_folder_are_left_alone():
    use("a")
    mine = CACHE / "things" / "mine" / "entry.json"
    mine.parent.mkdir()
    mine.write_text("mine")
    vintagelab.cache(CACHE, clear=True)
    assert (kept(), mine.read_text()) == ("", "mine")


def test_looking_makes_no_cache_and_a_limit_must_be_a_size():
    assert vintagelab.cache(CACHE, clear=True).size == 0
    with pytest.raises(StudyError, match="not a size"):
        vintagelab.cache(CACHE, limit="plenty")
    assert not CACHE.exists()
