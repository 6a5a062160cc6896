"""Books with known hazards, in which a run-off's 90% bands should hold 85% to 95% of outcomes."""

from functools import partial

from audit.world import World
from known_books import Book, runoff

MONTHS = 24


def _book(seed, size, **world):
    book = Book(size=size, seed=seed, **world)
    return book.study(**runoff(months=MONTHS, paths=40)) | {"seed": seed}, book.table()


def _coverage(results):
    misses = results.tables["runoff_misses"].filter(model="logistic")
    return {
        f"band holds {measure}": held for measure, held in misses.select("measure", "is_inside").iter_rows()
    }


WORLDS = [
    World(
        f"run-off, {size:,} loans, {name}", partial(_book, size=size, **shock), studies=300, shares=_coverage
    )
    for size in (10_000, 3_000)
    for name, shock in {"no common shock": {}, "a lasting shock": {"shock": 0.25, "persistence": 0.9}}.items()
]
