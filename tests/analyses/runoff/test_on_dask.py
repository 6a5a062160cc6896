"""The same jobs run on a cluster."""

from distributed import LocalCluster
from helpers import run
from known_books import Book, runoff
from polars.testing import assert_frame_equal


def test_a_cluster_gives_the_same_forecast():
    book = Book(600)
    study = book.study(**runoff(months=3, sample=2000))
    options = {
        "n_workers": 1,
        "processes": False,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(
        **options, scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    ) as cluster:
        there = run(study, book.table(), cache="there", scheduler=cluster.scheduler_address)
    assert_frame_equal(there.tables["runoff"], run(study, book.table()).tables["runoff"], check_exact=True)
