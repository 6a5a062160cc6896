"""A few studies whose every table is on record, so that no number changes between releases by accident.

`pytest tests/golden --replace-golden` records them again. Say why in the commit.
"""

import shutil
from pathlib import Path

import polars as pl
import pytest
from helpers import SMALL_BOOSTING, SMALL_FOREST, loans, run, table_study
from polars.testing import assert_frame_equal

RECORD = Path(__file__).parent / "tables"
PRODUCTION = {"production": {"kind": "column", "column": "risk"}}


def book():
    return loans(
        range(2000, 2008),
        500,
        draw=lambda year, a, b: (a + 0.1 * (year - 2000), b),
        log_odds=lambda year, a, b: -2 + a + 0.5 * b,
    ).with_columns(risk=pl.col("risk") * pl.when(pl.col("issued") > "2005").then(0.5).otherwise(1))


def walk_forward():
    study = table_study(
        {"logistic": {}, "forest": SMALL_FOREST, "boosting": SMALL_BOOSTING},
        data={"observed_until": "2007-11"},
        walk_forward={"train": [2000, 2003], "gaps": [1, 2], "period": "year", "bootstraps": 20},
        calibration={"grades": 3},
        drift={},
        refitting={"every": [1], "windows": ["one_year", "expanding"]},
        segments={"by": ["grade"]},
    )
    return run(study, book())


def decisions():
    study = table_study(
        {"logistic": {}, "lasso_logistic": {}},
        walk_forward={"train": [2005, 2005], "gaps": [1], "period": "year", "bootstraps": 20},
        costs={"margin": 0.1},
    )
    return run(study, book())


def holdout():
    models = {
        "scorecard": {"kind": "logistic", "bins": 4, "woe": True, "stepwise": True},
        "tree": {"kind": "decision_tree", "params": {"max_depth": 2}},
        "vote": {"kind": "ensemble", "members": ["scorecard", "tree"], "rule": "any"},
    }
    study = table_study(
        models,
        holdout={"repeats": 4, "bootstraps": 20},
        learning_curve={"sizes": [200, 400], "repeats": 2},
        classification={},
    )
    return run(study, book())


def existing_score():
    study = table_study(PRODUCTION, walk_forward={"period": "year"}, calibration={"grades": 3}, drift={})
    return run(study, book())


def competing_exits():
    data = {"format": "simulated", "transfers": True, "loans_per_year": 200, "years": [2002, 2003]}
    outcome = {"event": "prepayment", "competing": "transfer", "observe_every_months": 12}
    study = {
        "data": data | {"until": 2008, "features": ["age", "rate_gap", "months_to_fix_end"]},
        "outcome": outcome | {"horizon_months": 12},
        "models": {"logistic": {}},
        "holdout": {"repeats": 1, "bootstraps": 20},
    }
    return run(study)


@pytest.mark.parametrize("study", [walk_forward, decisions, holdout, existing_score, competing_exits])
def test_every_table_is_as_recorded(study, request):
    results = study()
    folder = RECORD / study.__name__
    if request.config.getoption("--replace-golden"):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for name, table in results.items():
            table.with_columns(pl.selectors.float().round_sig_figs(8)).write_csv(folder / f"{name}.csv")
    assert sorted(results) == sorted(path.stem for path in folder.glob("*.csv"))
    for name, table in results.items():
        table = table.cast({pl.Null: pl.String})
        recorded = pl.read_csv(folder / f"{name}.csv", schema_overrides=dict(table.schema))
        assert_frame_equal(table, recorded, rel_tol=1e-5, abs_tol=1e-7)
