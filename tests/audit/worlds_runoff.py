"""Books with known hazards, in which a run-off's 90% bands should hold 85% to 95% of outcomes."""

from functools import partial

from audit.world import World
from known_books import Book, runoff

MONTHS = 24


def _book(seed, **world):
    book = Book(size=10_000, seed=seed, **world)
    return book.study(**runoff(months=MONTHS, paths=40)) | {"seed": seed}, book.table()


def _coverage(results):
    misses = results.tables["runoff_misses"].filter(model="logistic")
    return {
        f"band holds {measure}": held for measure, held in misses.select("measure", "is_inside").iter_rows()
    }


WORLDS = [
    World("run-off, no common shock", _book, studies=300, shares=_coverage),
    World(
        "run-off, a lasting shock", partial(_book, shock=0.25, persistence=0.9), studies=300, shares=_coverage
    ),
]
