"""Small data sets and studies that several test files share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import vintagelab
from vintagelab.engine.runner import Runner
from vintagelab.pipeline.reading.cohort import read_cohort
from vintagelab.pipeline.setup import set_up

ROOT = Path(__file__).parents[1]
FEATURES = ["a", "b", "grade"]
SMALL_FOREST = {"kind": "balanced_forest", "params": {"n_estimators": 20}}
SMALL_BOOSTING = {"kind": "boosted_trees", "params": {"n_estimators": 20, "learning_rate": 0.3}}


def real_file(name):
    """A public data set, from data/ or the folder in VINTAGELAB_DATA."""
    for folder in (os.environ.get("VINTAGELAB_DATA"), ROOT / "data", ROOT.parent / "shared" / "data"):
        if folder and (Path(folder) / name).exists():
            return Path(folder) / name
    return pytest.skip(f"{name} is not here; see data/README.md")


def loans(years=range(2000, 2004), each=800, seed=0, log_odds=None, draw=None):
    """A lender's table.

    `draw(year, a, b)` reshapes the features, and `log_odds(year, a, b)` sets the risk.
    """
    rng, parts = np.random.default_rng(seed), []
    for year in years:
        a, b = rng.normal(size=(2, each))
        a, b = draw(year, a, b) if draw else (a, b)
        risk = expit(log_odds(year, a, b) if log_odds else -2 + a + 0.5 * b)
        dates = [f"{year}-{month:02}-15" for month in rng.integers(1, 13, each)]
        columns = {
            "issued": dates,
            "a": a.round(5),
            "b": b.round(5),
            "grade": rng.choice(["A", "B", "C"], each),
        }
        parts.append(pl.DataFrame(columns | {"risk": risk, "bad": (rng.random(each) < risk).astype(int)}))
    return (
        pl.concat(parts).with_row_index("id").with_columns(id="L" + pl.col("id").cast(pl.String).str.zfill(6))
    )


def table_study(models=None, data=None, outcome=None, **sections):
    return {
        "data": {"format": "table", "id": "id", "date": "issued", "features": FEATURES} | (data or {}),
        "outcome": {"column": "bad", "horizon_months": 12} | (outcome or {}),
        "models": models or {"logistic": {}},
    } | (sections if sections.keys() & {"walk_forward", "holdout", "learning_curve"} else YEARLY | sections)


YEARLY = {"walk_forward": {"gaps": [1], "period": "year", "bootstraps": 20}}


def run(study, data=None, **options):
    return vintagelab.run(study, data=data, **{"jobs": 1, "quiet": True} | options)


def labelled(data, outcome=None, source=None):
    """Every row that a source gives, with its features beside the standard columns."""
    study = {"data": data, "outcome": outcome or {}, "models": {"logistic": {}}, "holdout": {}}
    with Runner(Path("cache"), jobs=1) as runner:
        cohort = read_cohort(set_up(study, source, None, runner.cache).study, Path.cwd(), runner)
    rows = cohort.store.scan().collect().drop("fingerprint")
    return rows.unnest("x").sort("loan_id", "month")


def predictions(out):
    return pl.read_parquet(Path(out) / "loan_level/predictions/**/*.parquet").sort(
        "train", "model", "loan_id"
    )


def command(*words, **options):
    return subprocess.run(
        [sys.executable, "-m", "vintagelab", *map(str, words)], capture_output=True, text=True, **options
    )


def month(year, number):
    return year * 12 + number - 1


def stamp(index):
    return f"{index // 12}{index % 12 + 1:02}"


def origination_row(loan, first_payment, score=700, rate="6.5", term=360):
    """Typed out field by field from Freddie Mac's guide, so that it checks the layouts
    and does not follow them.
    """
    return (
        f"{score}|{stamp(first_payment)}|N|203012||000|1|P|80|35|150000|80|{rate}|R|N|FRM|OH|SF|43200|{loan}|P|{term}|02|"
        "Other sellers|Other servicers|||9||9|N|7"
    )


def monthly_row(loan, period, status="0", code="", effective=None):
    date = stamp(period if effective is None else effective) if code else ""
    return f"{loan}|{stamp(period)}|149000.00|{status}|1|359|||{code}|{date}|6.5" + "|" * 21


def write_freddie(folder, originations, months, name="2000"):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, f"sample_orig_{name}.txt").write_text("\n".join(originations) + "\n")
    Path(folder, f"sample_svcg_{name}.txt").write_text("\n".join(months) + "\n")
    return {"format": "freddie", "path": str(folder)}
