"""Worlds for the verdicts on the population and the relationship."""

import polars as pl
from audit.books import LOGISTIC, book, seen_again, study, thinned, weakened
from audit.world import World

BOTH = ("population_moved", "relationship_changed")
FITTED = study(LOGISTIC, walk_forward={"gaps": [1]}, drift={})


def sampled(seed):
    loans = thinned(book(seed, periods=3, each=1500, rate=0.05), seed)
    return study(data={"weight": "weight"}, drift={}), loans


def recurring(seed):
    loans = seen_again(book(seed, periods=9, each=200, months=3, rate=0.08))
    return study(data={"id": "id"}, drift={}), loans


def shifted(seed):
    """Safer loans stop coming, and the others behave as before."""
    loans = book(seed, periods=3, each=2000, rate=0.05)
    return FITTED, loans.filter((pl.col("period") < 2) | (pl.col("x") > -0.5) | (pl.col("z") > 1))


def changed(seed):
    loans = book(seed, periods=3, each=4000, rate=0.05)
    return FITTED, weakened(loans, pl.when(pl.col("period") < 2).then(1.0).otherwise(0.55))


def fading(seed):
    loans = book(seed, periods=11, each=2000, rate=0.05)
    return study(calibration={}, drift={}), weakened(loans, 1 - 0.014 * pl.col("period"))


def false_all_clears(results):
    """Over the whole study or in its last year, where the fall is more than the 0.02 that matters."""
    rows = results.verdicts.filter(pl.col("other").str.ends_with("2010"), answer="no")
    questions = ("auc_fell", "relationship_changed")
    return {f"a false `no` to `{question}`": question in rows["question"] for question in questions}


WORLDS = [
    World("No drift, one fit", lambda seed: (FITTED, book(seed, 3, 1500, rate=0.05)), BOTH, studies=300),
    World(
        "No drift, four fits on 400 loans",
        lambda seed: (FITTED, book(seed, 6, 400, rate=0.1)),
        BOTH,
        studies=300,
    ),
    World(
        "No drift, a fit with nothing to learn",
        lambda seed: (FITTED, book(seed, 3, 500, rate=0.05, slope=0)),
        BOTH,
        studies=300,
    ),
    World("No drift, one non-event in ten kept and weighted", sampled, BOTH, studies=300),
    World("No drift, each obligor on four snapshots", recurring, BOTH, studies=300),
    World(
        "Only the population moves",
        shifted,
        ("relationship_changed",),
        {"population_moved": 0.9},
        studies=300,
    ),
    World(
        "A changed relationship costs 0.10 of AUC", changed, true={"relationship_changed": 0.85}, studies=100
    ),
    World("A real fall of 0.05 over 11 years", fading, studies=100, shares=false_all_clears),
]
