"""The snapshots that the shipped validation study simulates."""

from datetime import date

import polars as pl
import pytest
from helpers import ROOT, run

from vintagelab.sources.simulator.snapshots import draw_snapshots
from vintagelab.study.loading import read_document


def test_the_pd_is_about_right_before_the_downturn_and_nobody_stays_after_a_default():
    rows = draw_snapshots(20_000, seed=0)
    assert rows.group_by("snapshot").agg(pl.n_unique("obligor"))["obligor"].to_list() == [20_000] * 20
    assert (rows["default_date"] > rows["snapshot"]).all()
    early = rows.filter(pl.col("snapshot") < date(2023, 7, 1))
    defaults = (early["default_date"] <= early["snapshot"].dt.offset_by("1y")).sum()
    assert defaults / early["pd"].sum() == pytest.approx(1, abs=0.1)


def test_the_shipped_study_warns_of_the_downturn_and_says_that_it_is_simulated():
    study = read_document(ROOT / "studies/validation.toml")
    study["data"]["simulate"] = 5000
    results = run({key: study[key] for key in ("data", "outcome", "models", "vintages", "migration")})
    assert "2024Q2" in results.verdicts.filter(question="early_warning", answer="yes")["other"]
    assert "simulated" in results.notes["topic"]
