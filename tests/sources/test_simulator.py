"""The simulator's book is one book, however it is written or handed over."""

from pathlib import Path

import polars as pl
import pytest
from helpers import labelled
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import vintagelab
from vintagelab import StudyError
from vintagelab.sources.agency import blocks
from vintagelab.sources.agency.layouts import loan_features
from vintagelab.sources.request import BEHAVIOUR_FEATURES
from vintagelab.sources.simulator.formats import FORMATS, PANEL


@pytest.mark.parametrize(
    ("settings", "outcome"),
    [
        ({"forbearance": 0.2, "bought_late": 0.2, "follow_years": 2}, {}),
        ({"defaulted_only": True}, {"event": "cure", "horizon_months": 6}),
        ({"forbearance": 0.2}, {"observe_every_months": 3, "horizon_months": 6}),
        (
            {"transfers": True, "forbearance": 0.2},
            {"event": "transfer", "observe_every_months": 1, "horizon_months": 1},
        ),
    ],
)
def test_a_book_that_is_never_written_gives_the_rows_of_its_files(settings, outcome):
    book = {"loans_per_year": 200, "years": (2007, 2008), "until": 2011, **settings}
    data = {"format": "simulated", **book}
    if "transfers" not in book:
        data["features"] = [*loan_features("freddie"), *(BEHAVIOUR_FEATURES if outcome else ())]
    vintagelab.simulate("raw", layout="panel" if "transfers" in book else "freddie", jobs=1, **book)
    direct = labelled(data, outcome)
    assert direct["outcome"].sum() > 0
    assert_frame_equal(direct, labelled({**data, "path": "raw"}, outcome), check_column_order=False)


@pytest.mark.parametrize(
    "outcome",
    [{}, {"event": "cure", "horizon_months": 6}, {"event": "prepayment", "observe_every_months": 6}],
)
def test_one_book_gives_the_same_rows_in_every_format(outcome, monkeypatch):
    monkeypatch.setattr(blocks, "SKIM_AFTER_LINES", 0)
    found = {}
    for form in FORMATS:
        vintagelab.simulate(form, layout=form, loans_per_year=300, years=(2007, 2008), until=2010, jobs=1)
        data = {"format": form.split("-")[0], "path": form}
        if form == "panel":
            extra = ("age", "current_balance", "arrears", "months_in_arrears", "rate_gap") if outcome else ()
            data = PANEL.model_dump(exclude_defaults=True) | {
                "path": "panel/panel_*",
                "loans": "panel/loans_*",
                "features": PANEL.features + extra,
            }
        rows = labelled(data, outcome)
        found[form] = (
            rows.drop("loan_id")
            .with_columns(pl.col("month") // (1 if outcome else 3))
            .select(sorted(set(rows.columns) - {"loan_id"}))
        )
    assert found["freddie"]["outcome"].sum() > 0
    for rows in found.values():
        assert_frame_equal(rows, found["freddie"])


def test_the_simulator_knows_each_loans_true_risk():
    vintagelab.simulate("raw", loans_per_year=12_000, years=(2007, 2007), until=2010, jobs=1)
    rows = labelled({"format": "freddie", "path": "raw"}).join(
        pl.read_parquet("raw/truth/2007.parquet"), on="loan_id"
    )
    assert abs(rows["outcome"].sum() - rows["true_risk"].sum()) < 3 * rows["true_risk"].sum() ** 0.5
    assert roc_auc_score(rows["outcome"], rows["true_risk"]) > roc_auc_score(
        rows["outcome"], -rows["credit_score"].fill_null(725)
    )
    # Published for 2007: 4.90% were 90 days late within 24 months, and the mean score was 725.
    assert labelled({"format": "freddie", "path": "raw"}, {"days_past_due": 90})[
        "outcome"
    ].mean() == pytest.approx(0.049, rel=0.15)
    assert rows["credit_score"].mean() == pytest.approx(725, abs=2)


def test_simulating_never_replaces_a_users_files():
    Path("raw").mkdir()
    Path("raw/sample_orig_2000.txt").write_text("mine")
    with pytest.raises(StudyError, match="already holds files"):
        vintagelab.simulate("raw")
    assert Path("raw/sample_orig_2000.txt").read_text() == "mine"
