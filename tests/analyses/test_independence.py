"""Switching one analysis on never changes the design, or another's rows."""

import polars as pl
import pytest
from helpers import loans, run, table_study

from vintagelab.analyses import listing

VOTE = {"kind": "ensemble", "members": ["logistic", "production"], "rule": "all"}
PRODUCTION = {"production": {"kind": "column", "column": "risk"}}
STUDIES = {
    "scores alone": (PRODUCTION, {"period": "year", "bootstraps": 5}),
    "fits and a vote": (
        {"logistic": {}} | PRODUCTION | {"vote": VOTE},
        {"gaps": [1], "period": "year", "bootstraps": 5},
    ),
}
SECTIONS = {
    "calibration": {"grades": 3},
    "classification": {"maximise": "youden"},
    "costs": {},
    "drift": {},
    "refitting": {"every": [1], "windows": ["rolling"]},
    "segments": {"by": ["region"]},
}


def rows_of(results):
    return {(name, repr(row)) for name, table in results.items() for row in table.rows()}


@pytest.mark.parametrize("name", STUDIES)
def test_adding_a_section_only_adds_rows(name):
    models, walk = STUDIES[name]
    table = loans(range(2000, 2005), 250).with_columns(region=pl.int_range(pl.len()) % 2)

    def rows_with(*sections):
        chosen = {section: SECTIONS[section] for section in sections}
        study = table_study(models, data={"observed_until": "2004-11"}, walk_forward=walk, **chosen)
        return rows_of(run(study, table))

    assert set(SECTIONS) <= set(listing.settings())
    plain = rows_with()
    together = rows_with(*SECTIONS)
    for section in SECTIONS:
        alone = rows_with(section)
        assert plain - alone == set()
        assert alone > plain
        assert alone - together == set()


MONTHLY_SECTIONS = {
    "vintages": {},
    "migration": {},
    "lifetime": {"horizons": [12], "train": [2006, 2006]},
    "runoff": {"as_of": ["2008-12"], "months": 6, "paths": 20},
}


def test_following_loans_by_month_only_adds_rows():
    book = {"format": "simulated", "loans_per_year": 500, "years": [2006, 2009], "until": 2010}
    study = {
        "data": book | {"features": ["credit_score", "ltv"]},
        "outcome": {"horizon_months": 12, "days_past_due": 30},
        "macro": {"unemployment": {}},
        "models": {"logistic": {}},
        "walk_forward": {"gaps": [1], "period": "year", "bootstraps": 5},
        "calibration": {"grades": 3},
    }

    def rows_with(*sections):
        return rows_of(run(study | {section: MONTHLY_SECTIONS[section] for section in sections}))

    plain = rows_with()
    together = rows_with(*MONTHLY_SECTIONS)
    for section in MONTHLY_SECTIONS:
        alone = rows_with(section)
        assert plain - alone == set()
        assert alone > plain
        assert alone - together == set()
