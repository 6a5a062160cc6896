"""Worlds in which models, gaps and refitting policies are known to be equal, or known not to be."""

import numpy as np
import polars as pl
from audit.world import World
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin

PAIRS = ("better", "beats_benchmark")


def book(rng, years, each, features="ab", intercept=-2.0, slopes=(0.8, 0.8)):
    """Loans spread evenly over the quarters. Only the first two features drive the risk."""
    count = len(years) * each
    x = rng.normal(size=(count, len(features)))
    quarter = np.arange(count) % 4
    loans = pl.DataFrame(x, list(features)).with_columns(year=np.repeat(years, each), quarter=quarter)
    return loans.with_columns(
        issued=pl.date("year", 3 * pl.col("quarter") + 1, 15),
        bad=rng.random(count) < expit(intercept + x[:, :2] @ slopes),
    )


def study(models, features, **sections):
    return {
        "data": {"format": "table", "date": "issued", "features": list(features)},
        "outcome": {"column": "bad", "horizon_months": 12},
        "models": models,
    } | sections


def walk(period="year", gaps=(1,), **more):
    return {"walk_forward": {"gaps": list(gaps), "period": period, "bootstraps": 2} | more}


class OnColumns(ClassifierMixin, BaseEstimator):
    """Least squares on some of the columns: two that are given equally good columns are equal learners."""

    def __init__(self, columns=(0,), random_state=None, jitter=0.0):
        self.columns = columns
        self.random_state = random_state
        self.jitter = jitter

    def fit(self, x, y, sample_weight=None):
        root = np.sqrt(np.ones(len(y)) if sample_weight is None else sample_weight)
        centred = y - np.average(y, weights=root**2)
        slopes = np.linalg.lstsq(root[:, None] * x[:, list(self.columns)], root * centred, rcond=None)[0]
        noise = np.random.default_rng([self.random_state, *self.columns]).normal(size=len(slopes))
        self.slopes_ = slopes / np.linalg.norm(slopes) + self.jitter * noise
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, x):
        chance = expit(x[:, list(self.columns)] @ self.slopes_ - 2)
        return np.column_stack([1 - chance, chance])


def on_columns(*columns, **params):
    return {"kind": f"{__name__}.OnColumns", "params": {"columns": columns} | params}


NOISY = "abcdefgh"
EQUAL = {"left": on_columns(0, 2, 3, 4), "right": on_columns(1, 5, 6, 7)}


def one_fit(seed, slopes=(0.8, 0.8), thinned=False, **sections):
    """2,000 training loans with about 100 events, and 15,000 test loans."""
    rng = np.random.default_rng(seed)
    parts = [book(rng, [year], each, NOISY, -3.4, slopes) for year, each in ((2000, 2_000), (2002, 15_000))]
    loans = pl.concat(parts)
    settings = study(EQUAL, NOISY, **sections or walk())
    if not thinned:
        return settings, loans
    settings["data"]["weight"] = "weight"
    kept = loans.filter(pl.col("bad") | (pl.int_range(pl.len()) % 10 == 0))
    return settings, kept.with_columns(weight=pl.when("bad").then(1).otherwise(10))


def on_a_curve(seed, slopes=(0.8, 0.8)):
    return one_fit(seed, slopes, learning_curve={"sizes": [500, 2_000], "repeats": 1})


def twins(seed, each=2_000):
    """One learner whose seed matters, under two seeds and two fits."""
    rng = np.random.default_rng(seed)
    models = {
        name: on_columns(0, 1, 2, 3, jitter=0.25, random_state=own)
        for name, own in (("first", 2 * seed), ("second", 2 * seed + 1))
    }
    return study(models, "abcd", **walk(train=[2000, 2001])), book(rng, range(2000, 2004), each, "abcd")


def large_twins(seed):
    """The same with one fit on 1,500 events, which is refitted on disjoint fifths."""
    settings, _ = twins(seed)
    loans = book(np.random.default_rng(seed), [2000, 2002], 5_000, "abcd", intercept=-1.0)
    return settings | walk(), loans


def scores(names, **more):
    return {name: {"kind": "column", "column": name} | (more or {"higher_is": "riskier"}) for name in names}


def snapshots(seed):
    """Each obligor keeps its two equally good scores, and may default, once."""
    rng = np.random.default_rng(seed)
    obligors = book(rng, [2000], 1_500).with_row_index("id").with_columns(ends=rng.integers(4, 16, 1_500))
    rows = obligors.join(pl.DataFrame({"at": range(12)}), how="cross")
    rows = rows.filter(~pl.col("bad") | (pl.col("at") < pl.col("ends"))).with_columns(
        issued=pl.date(2018 + pl.col("at") // 4, 3 * (pl.col("at") % 4) + 3, 1).dt.month_end(),
        bad=pl.col("bad") & (pl.col("ends") - pl.col("at") <= 4),
    )
    settings = study(scores("ab"), [], walk_forward={"bootstraps": 2})
    settings["data"]["id"] = "id"
    return settings, rows.select("id", "issued", "bad", "a", "b")


def every_metric(seed, slopes=(0.8, 0.8)):
    loans = book(np.random.default_rng(seed), [2000], 2_000, slopes=slopes)
    loans = loans.with_columns(((pl.col("a", "b") * -0.7 + 1.8).exp() + 1) ** -1)
    models = {name: {"kind": "column", "column": name} for name in "ab"}
    metrics = ["brier", "gini", "ks", "average_precision", "h_measure", "log_loss"]
    return study(models, [], metrics=metrics, walk_forward={"period": "year", "bootstraps": 2}), loans


BY_METRIC = (
    "better",
    *(f"better_by_{name}" for name in ("gini", "ks", "average_precision", "h_measure", "log_loss")),
)


def many_fits(seed, years, period, persistence=0.0, lead=0.0, each=400):
    """Five scores whose quality changes with the fit and with time. The first leads by so many SDs."""
    rng = np.random.default_rng(seed)
    per_year = 4 if period == "quarter" else 1
    loans = book(rng, range(2000, 2002 + years), each, slopes=(0, 0), intercept=-1)
    by_time = rng.normal(size=((years + 2) * per_year, 5))
    for at in range(1, len(by_time)):
        by_time[at] = persistence * by_time[at - 1] + np.sqrt(1 - persistence**2) * by_time[at]
    by_fit = np.repeat(rng.normal(size=(years + 2, 5)), per_year, axis=0)
    quality = (by_time + by_fit) / np.sqrt(2) + [lead * np.sqrt(2), 0, 0, 0, 0]
    when = ((loans["year"] - 2000) * per_year + loans["quarter"] * (per_year > 1)).to_numpy()
    # One draw of noise for all five, so that the differences between them are those planted.
    values = rng.normal(size=(len(loans), 1)) + loans["bad"].to_numpy()[:, None] * (0.7 + 0.1 * quality[when])
    return study(scores("vwxyz"), [], **walk(period)), loans.hstack(pl.DataFrame(values, list("vwxyz")))


def holdout(seed, repeats):
    loans = book(np.random.default_rng(seed), [2000], 3_000, NOISY, -3.0)
    # Rows are sorted by their features, so one fixed seed would split every book in much the same way.
    return study(EQUAL, NOISY, seed=seed, holdout={"repeats": repeats, "bootstraps": 2}), loans


def expanding(seed):
    loans = book(np.random.default_rng(seed), range(2000, 2006), 600, NOISY, -3.4)
    return study(EQUAL, NOISY, **walk(window="expanding")), loans


def is_ahead(name):
    return pl.col("subject") == name


WORLDS = [
    World("One learner under two seeds, two fits", twins, PAIRS, studies=300),
    World("The same, one fit on 1,500 events", large_twins, PAIRS, studies=300),
    World("Equal learners, 2,000 training and 15,000 test loans", one_fit, PAIRS, studies=300),
    World(
        "The same, keeping one non-event in ten", lambda seed: one_fit(seed, thinned=True), PAIRS, studies=300
    ),
    World("The same, on a learning curve", on_a_curve, ("overtakes",), studies=300),
    World("Equal learners, one holdout split", lambda seed: holdout(seed, 1), PAIRS, studies=300),
    World("Equal learners, five holdout splits", lambda seed: holdout(seed, 5), PAIRS, studies=300),
    World("Equal learners, four expanding windows", expanding, PAIRS, studies=300),
    World("Equal scores on 12 snapshots of the same obligors", snapshots, PAIRS, studies=300),
    World("Equal scores, by six other metrics", every_metric, BY_METRIC),
    World(
        "Five equal models, 44 quarters, half the noise from fits, AR(1) 0.6",
        lambda seed: many_fits(seed, 11, "quarter", 0.6),
        PAIRS,
        studies=300,
    ),
    World("Five equal models, 7 years", lambda seed: many_fits(seed, 7, "year"), PAIRS, studies=300),
    World(
        "The same, with differences that outlast the study, AR(1) 0.99",
        lambda seed: many_fits(seed, 7, "year", 0.99),
        PAIRS,
        studies=300,
        is_hopeless=True,
    ),
    World(
        "A lead of two SD over 7 years, five models",
        lambda seed: many_fits(seed, 7, "year", lead=2),
        true={"better": 0.57},
        is_right=is_ahead("v"),
        studies=300,
    ),
    World(
        "A lead of 0.06, one fit",
        lambda seed: one_fit(seed, (0.92, 0.68)),
        true={"better": 0.84},
        is_right=is_ahead("left"),
        studies=300,
    ),
    World(
        "The same, on a learning curve of two sizes",
        lambda seed: on_a_curve(seed, (0.68, 0.92)),
        true={"overtakes": 0.5},
        studies=300,
    ),
    World(
        "A better score, by six other metrics",
        lambda seed: every_metric(seed, (1.0, 0.5)),
        true=dict.fromkeys(BY_METRIC, 0.7),
        is_right=is_ahead("a"),
        studies=300,
    ),
]
