"""Worlds in which the luck of each fit, and what age costs it, are planted."""

import numpy as np
import polars as pl
from audit.world import World
from sklearn.base import BaseEstimator, ClassifierMixin

EACH = 400
QUESTIONS = ("refit_gains", "ages")


class Planted(ClassifierMixin, BaseEstimator):
    """Sees the label, as clearly as its luck allows. Half of the noise is the fit's, and half the year's.

    A fit on fewer loans has more luck. `decay` is in standard deviations of that noise for each year of age.
    """

    def __init__(self, draw=0, decay=0.0):
        self.draw = draw
        self.decay = decay

    def fit(self, x, y):
        self.vintage_ = int(x["year"].max())
        self.luck_ = np.random.default_rng([self.draw, self.vintage_]).normal() * np.sqrt(EACH / len(y))
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, x):
        year = int(x["year"].max())
        noise = (self.luck_ + np.random.default_rng([self.draw, self.vintage_, year]).normal()) / np.sqrt(2)
        quality = 1 + 0.1 * (noise - self.decay * (year - self.vintage_))
        chance = 1 / (1 + np.exp(1 - x["noise"].to_numpy() - quality * x["label"].to_numpy()))
        return np.column_stack([1 - chance, chance])


def policies(seed, decay=0.0, first_size=EACH, models=1, gaps=(1,)):
    """Eleven vintages."""
    rng = np.random.default_rng(seed)
    years = np.repeat(range(2000, 2013), [first_size, *[EACH] * 12])
    bad = (rng.random(len(years)) < 0.3).astype(int)
    loans = pl.DataFrame({"year": years, "noise": rng.normal(size=len(years)), "label": bad, "bad": bad})
    planted = {"kind": f"{__name__}.Planted", "inputs": "frame"}
    study = {
        "data": {"format": "table", "date": "issued", "features": ["year", "noise", "label"]},
        "outcome": {"column": "bad", "horizon_months": 12},
        "models": {
            f"m{at}": planted | {"params": {"draw": 10 * seed + at, "decay": decay}} for at in range(models)
        },
        "walk_forward": {"gaps": list(gaps), "period": "year", "bootstraps": 2},
        "refitting": {"windows": ["one_year"]},
    }
    return study, loans.with_columns(issued=pl.date("year", 6, 15))


WORLDS = [
    World(
        "Twelve equal policies, half the noise from fits",
        lambda seed: policies(seed, models=2),
        ("refit_gains",),
        studies=300,
    ),
    World(
        "Four equal policies, the first fit twice as noisy",
        lambda seed: policies(seed, first_size=EACH // 4, gaps=(1, 3)),
        QUESTIONS,
        studies=300,
    ),
    World(
        "Decay of 0.6 SD a year",
        lambda seed: policies(seed, 0.6, gaps=(1, 3)),
        true={"refit_gains": 0.69, "ages": 0.4},
        studies=300,
    ),
]
