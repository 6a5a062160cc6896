"""Worlds for the verdicts on levels, grades and a fall in AUC."""

import numpy as np
import polars as pl
from audit.books import LOGISTIC, book, in_economy, seen_again, study, thinned, weakened, with_risk
from audit.world import World
from scipy.special import expit, ndtr, ndtri

ON_SAMPLING = ("level_off", "grades_wrong", "auc_fell")
QUARTERLY = study(period="quarter", calibration={})
YEARLY = study(calibration={})


def quarters(seed):
    """Eleven years, with 14 defaults expected in each quarter."""
    return book(seed, periods=44, each=700, months=3)


def in_cycle(correlation, factor=1, persistence=0.6):
    return lambda seed: (QUARTERLY, in_economy(quarters(seed), seed, correlation, persistence, factor))


def fallen(seed):
    kept = pl.when(pl.col("period") < 4).then(1.0).otherwise(0.61)
    return QUARTERLY, weakened(quarters(seed), kept)


def sampled(seed):
    loans = thinned(book(seed, periods=4, each=2000, rate=0.05), seed)
    return study(data={"weight": "weight"}, calibration={}), loans


def recurring(seed):
    loans = seen_again(book(seed, periods=9, each=400, months=3, rate=0.04))
    return study(period="quarter", data={"id": "id"}, calibration={}), loans


def with_macro_term(seed):
    loans = book(seed, periods=12, each=500, months=3)
    loans = loans.with_columns(z=(pl.col("period") * np.pi / 4 + 0.4).sin())
    risk = expit(-2.7 + 0.6 * loans["x"].to_numpy() + loans["z"].to_numpy())
    return study(LOGISTIC, "quarter", calibration={}), with_risk(loans, risk)


def too_steep(seed):
    loans = book(seed, periods=3, each=3000, rate=0.05)
    return YEARLY, with_risk(loans, ndtr(0.6 * ndtri(loans["pd"].to_numpy()) - 0.6))


def one_bad_year(seed):
    loans = book(seed, periods=4, each=2000)
    return YEARLY, with_risk(loans, pl.col("pd") * (1 + (pl.col("period") == 2)))


WORLDS = [
    World(
        "A perfect PD, 44 quarters of 14 independent defaults",
        lambda seed: (QUARTERLY, quarters(seed)),
        ("level_wrong", *ON_SAMPLING),
        studies=300,
    ),
    World(
        "The same at asset correlation 0.05, AR(1) 0.6",
        in_cycle(0.05),
        ("level_wrong", "grades_wrong"),
        studies=300,
    ),
    World(
        "The same at asset correlation 0.15, AR(1) 0.6",
        in_cycle(0.15),
        ("level_wrong", "grades_wrong"),
        studies=300,
    ),
    World(
        "The same at 0.15, in an economy that outlasts the study, AR(1) 0.98",
        in_cycle(0.15, persistence=0.98),
        ("level_wrong",),
        studies=100,
        is_hopeless=True,
    ),
    World(
        "A doubled default rate, independent defaults",
        in_cycle(0, factor=2),
        true={"level_wrong": 0.9, "level_off": 0.9},
        studies=100,
    ),
    World(
        "A doubled default rate, at asset correlation 0.05",
        in_cycle(0.05, factor=2),
        true={"level_wrong": 0.76},
        studies=100,
    ),
    World(
        "A fall in AUC of 0.10 after a first year of 56 defaults",
        fallen,
        true={"auc_fell": 0.79},
        studies=300,
    ),
    World(
        "A perfect PD, one non-event in ten kept and weighted",
        sampled,
        ("level_wrong", *ON_SAMPLING),
        studies=300,
    ),
    World("A perfect PD, each obligor on four snapshots", recurring, ON_SAMPLING, studies=300),
    World(
        "A perfect PD, four years at asset correlation 0.15",
        lambda seed: (YEARLY, in_economy(book(seed, periods=4, each=4000), seed, 0.15, persistence=0.3)),
        ("level_wrong", "grades_wrong"),
        studies=300,
    ),
    World("A true model with a term for the economy, one fit", with_macro_term, ("auc_fell",), studies=300),
    World(
        "PDs that are too steep, at about the right level", too_steep, true={"grades_wrong": 0.9}, studies=100
    ),
    World(
        "One year of four with twice its 40 defaults",
        one_bad_year,
        true={"level_off": 0.9},
        studies=100,
        is_right=pl.col("other") == "2002",
    ),
]
