"""Books whose young cohorts run as they should, and books in which one does not."""

import numpy as np
import polars as pl
from audit.world import World
from scipy.special import expit

FIRST = 2015 * 12


def as_date(month):
    return pl.date(month // 12, month % 12 + 1, 15)


def book(rng, hazards, opens, until, prepaying=0.0):
    """Loans with these monthly hazards (loans by months on book), as known at the end of `until`."""
    draws = rng.random(hazards.shape)
    ends = (draws < hazards) | (draws > 1 - prepaying)
    age = ends.argmax(axis=1)
    has_ended = ends.any(axis=1) & (opens + age <= until)
    has_defaulted = (draws < hazards)[np.arange(len(age)), age]
    loans = pl.DataFrame({"opens": opens, "ends": opens + age, "is_over": has_ended, "is_bad": has_defaulted})
    status = pl.when(~pl.col("is_over")).then(pl.lit("open")).when("is_bad").then(pl.lit("default"))
    return loans.select(
        issued=as_date(pl.col("opens")),
        status=status.otherwise(pl.lit("repaid")),
        ended=pl.when("is_over").then(as_date(pl.col("ends"))),
    )


def study(until, data=None, outcome=None, **sections):
    return {
        "data": {
            "format": "table",
            "date": "issued",
            "observed_until": f"{until // 12}-{until % 12 + 1:02}",
            "columns": {"exit": "status", "exit_date": "ended"},
            "exits": {"default": "default", "prepayment": "repaid", "open": "open"},
        }
        | (data or {}),
        "outcome": {"event": "default", "horizon_months": 12} | (outcome or {}),
        "vintages": {},
    } | sections


def flat(doubled=False, shock=0.0, mature=4):
    """Quarterly cohorts of 2,400 loans at 0.4% a month. The young ones are 9, 6 and 3 months old."""

    def make(seed):
        rng = np.random.default_rng(seed)
        cohort = np.arange(mature + 3).repeat(2400)
        level = np.exp(shock * rng.normal(size=mature + 3))
        level[mature] *= 2 if doubled else 1
        until = FIRST + 3 * mature + 8
        hazards = np.broadcast_to(0.004 * level[cohort, None], (len(cohort), 12))
        return study(until), book(rng, hazards, FIRST + 3 * cohort, until)

    return make


def riskier_mix(models, keep=1):
    """Seasoning, prepayment, a reporting lag, and young loans that are riskier, as their PDs say.

    With `keep`, only one in that many loans that have not defaulted is kept.
    """

    def make(seed):
        rng = np.random.default_rng(seed)
        opens = FIRST + rng.integers(36, size=20_000)
        until = FIRST + 35
        x = rng.normal(size=len(opens)) + 0.8 * (opens >= FIRST + 24)
        hazards = expit(-6 + x)[:, None] * np.linspace(0.2, 1.8, 12)
        surviving = np.cumprod(1 - hazards - 0.02, axis=1)
        pd = hazards[:, 0] + (surviving[:, :-1] * hazards[:, 1:]).sum(axis=1)
        loans = book(rng, hazards, opens, until, prepaying=0.02).with_columns(x=x, pd=pd)
        is_bad = pl.col("status") == "default"
        is_unreported = is_bad & (pl.col("ended") > as_date(pl.lit(until - 2)))
        loans = loans.with_columns(status=pl.when(is_unreported).then(pl.lit("open")).otherwise("status"))
        loans = loans.filter(is_bad | (rng.random(len(loans)) < 1 / keep))
        loans = loans.with_columns(weight=pl.when(is_bad).then(1).otherwise(keep))
        data = {"weight": "weight", "features": ["x"]}
        return study(until, data, {"reporting_lag_months": 2}, models=models), loans

    return make


PD = {"pd": {"kind": "column", "column": "pd"}}
FALSE = ("early_warning",)
WORLDS = [
    World("Cohorts alike at 0.4% a month, no model", flat(), false=FALSE),
    World("Cohorts that differ by 25% at random", flat(shock=0.25, mature=12), false=FALSE, studies=300),
    World(
        "Riskier young loans with true PDs, one non-event in ten kept", riskier_mix(PD, keep=10), false=FALSE
    ),
    World("Riskier young loans, and a fitted model", riskier_mix({"logistic": {}}), false=FALSE, studies=300),
    World(
        "One cohort of 2,400 at twice the hazard, by month nine",
        flat(doubled=True),
        true={"early_warning": 0.9},
        is_right=pl.col("other") == "2016Q1",
    ),
]
