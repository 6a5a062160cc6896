"""Rated books that follow one Markov chain, and books whose chain has a fault or changes."""

import numpy as np
import polars as pl
from audit.world import World

GRADES = ["AAA", "AA", "A", "BBB", "BB", "B"]
PLACES = np.arange(len(GRADES))
DEFAULT = len(GRADES)
DEFAULT_RATES = 0.002 * 1.8**PLACES
YEARS = 6


def chain(fading=0.3, downgrades=1.0):
    """Each grade's chances of each grade, default and exit. A longer move is `fading` times as likely."""
    distance = PLACES - PLACES[:, None]
    moves = 0.06 * fading ** (np.abs(distance) - 1.0) * np.where(distance > 0, downgrades, distance < 0)
    np.fill_diagonal(moves, 1 - moves.sum(axis=1) - DEFAULT_RATES - 0.05)
    return np.column_stack([moves, DEFAULT_RATES, np.full(len(GRADES), 0.05)])


def steady_mix(chances):
    """The shares of the grades that stay the same when newcomers have those shares too."""
    values, vectors = np.linalg.eig(chances[:, :DEFAULT].T)
    mix = np.abs(vectors[:, values.real.argmax()])
    return mix / mix.sum()


def snapshots(rng, chains, obligors, mix, newcomers=None):
    """Yearly snapshots, with one chain for the year after each. Leavers are replaced."""
    number = np.arange(obligors)
    grade = rng.choice(len(GRADES), obligors, p=mix)
    years = []
    for year, chances in enumerate(chains, 2015):
        then = (rng.random(obligors)[:, None] > chances.cumsum(axis=1)[grade, :-1]).sum(axis=1)
        rows = pl.DataFrame({"id": number, "rating": pl.Series(GRADES).gather(grade), "bad": then == DEFAULT})
        years.append(rows.with_columns(date=pl.date(year, 12, 31)))
        is_new = then >= DEFAULT
        number = np.where(is_new, number.max() + is_new.cumsum(), number)
        grade = np.where(is_new, rng.choice(len(GRADES), obligors, p=newcomers or mix), then)
    return pl.concat(years)


def study(data=None, **migration):
    return {
        "data": {"format": "table", "id": "id", "date": "date"} | (data or {}),
        "outcome": {"column": "bad", "horizon_months": 12},
        "migration": {"grade": "rating", "order": GRADES} | migration,
    }


def steady(fading, obligors, keep):
    def make(seed):
        rng = np.random.default_rng(seed)
        rows = snapshots(rng, [chain(fading)] * YEARS, obligors, steady_mix(chain(fading)))
        is_bad = pl.col("bad").any().over("id")
        is_drawn = pl.lit(pl.Series(rng.random(rows["id"].max() + 1) < 1 / keep)).gather("id")
        rows = rows.with_columns(weight=pl.when(is_bad).then(1).otherwise(keep)).filter(is_bad | is_drawn)
        return study({"weight": "weight"}), rows

    return make


def changing(chains, newcomers=None):
    def make(seed):
        rng = np.random.default_rng(seed)
        return study(), snapshots(rng, chains(rng), 3000, steady_mix(chain()), newcomers)

    return make


def restless(rng):
    return [chain(downgrades=np.exp(0.2 * rng.normal())) for _ in range(YEARS)]


def leaping_then_doubled(rng):
    chains = [chain(downgrades=2 if year == YEARS - 2 else 1) for year in range(YEARS)]
    for chances in chains:
        chances[2, [2, 5]] += -0.05, 0.05
    return chains


EVERY = ("migration_worsened", "grades_jump", "grades_concentrated")
WORLDS = [
    World(
        "A steady chain with every move equally likely, one non-defaulter in ten kept",
        steady(fading=1, obligors=6000, keep=10),
        false=EVERY,
        studies=300,
    ),
    World(
        "Downgrades that differ by 20% at random",
        changing(restless),
        false=("migration_worsened", "grades_jump"),
        studies=300,
    ),
    World(
        "Newcomers crowd one grade, 5% of another leap three, and downgrades double at last",
        changing(leaping_then_doubled, newcomers=[0, 0, 0, 0, 0, 1]),
        true=dict.fromkeys(EVERY, 0.9) | {"grades_jump": 0.75},  # only about 25 obligors leap each year
        studies=300,
    ),
]
