import os

import pytest

import vintagelab
from vintagelab.engine.garbage import collect_garbage_seldom


def pytest_configure(config):
    """Tests that run side by side have a core each, as our own workers do."""
    collect_garbage_seldom()
    if config.getoption("numprocesses", None):
        for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"):
            os.environ.setdefault(name, "1")


def pytest_addoption(parser):
    parser.addoption("--replace-golden", action="store_true", help="Record the golden studies' tables again.")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, and so has a cache of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("VINTAGELAB_CACHE", raising=False)


@pytest.fixture(scope="session")
def book(tmp_path_factory):
    """A small simulated Freddie Mac book. Tests must not change it."""
    folder = tmp_path_factory.mktemp("book")
    return vintagelab.simulate(folder, loans_per_year=1500, years=(2006, 2010), until=2013, jobs=1)
