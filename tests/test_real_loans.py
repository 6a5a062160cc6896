"""The public data sets, where they have been downloaded."""

import polars as pl
import pytest
from helpers import ROOT, real_file, run

import vintagelab
from vintagelab.study.loading import read_document


def study(name, **changes):
    return read_document(ROOT / "studies" / name) | {"models": {"logistic": {}}} | changes


def yearly_events(results, years):
    events = results.periods.group_by(pl.col("period").str.head(4).cast(int)).agg(pl.sum("events"))
    return [dict(events.rows())[year] for year in years]


def test_lending_club_has_the_published_counts():
    results = run(study("lending-club.toml"), real_file("lending_club_2007_2011.csv.gz"))
    assert yearly_events(results, range(2007, 2012)) == [51, 198, 304, 561, 990]
    assert set(results.notes.filter(level="warning")["topic"]) <= {"near chance"}


def test_sba_has_the_published_counts_and_its_summary_flags_the_crisis():
    results = run(study("sba-504.toml"), real_file("sba_504.csv.gz"))
    assert yearly_events(results, range(2003, 2008)) == [19, 42, 106, 199, 245]
    assert (
        results.calibration_alerts.filter(
            pl.col("first") <= "2005", pl.col("last") >= "2008", direction="under"
        ).height
        == 1
    )
    assert any("2004 to 2009 (748 against" in sentence for sentence in results.findings)


@pytest.mark.parametrize(
    ("name", "leak", "topics"),
    [
        ("lending_club_2007_2011.csv.gz", "recoveries", set()),
        ("sba_national_sample.csv.gz", "term", {"resolved only", "survivors"}),
        ("sba_504.csv.gz", None, set()),
        ("vehicle_loans.csv.gz", None, {"repeated rows"}),
        ("taiwan_cards.csv.gz", None, set()),
        ("hmeq.csv", None, set()),
    ],
)
def test_init_drafts_a_study_that_runs_and_the_guards_fire_where_they_should(name, leak, topics):
    draft = vintagelab.init(real_file(name))
    document = read_document(draft) | {"models": {"logistic": {}}}
    results = run(document)
    assert 0.45 < results.ranks["mean_auc"][0] < 0.92
    assert (
        set(results.notes.filter(level="warning")["topic"])
        - {"not out of time", "few events", "near chance", "many excluded", "periods"}
        == topics
    )
    assert ("suspected leak" in draft.read_text()) == bool(leak)
    if leak:
        assert f'# "{leak}",  # suspected leak' in draft.read_text()
        document["data"]["features"].append(leak)
        assert any(
            f"'{leak}' may give the outcome away" in text
            for text in vintagelab.plan(document, jobs=1).warnings
        )


def test_lending_clubs_book_of_2011_is_forecast_three_times_as_closely_as_by_flat_rates():
    keys = {"as_of": "2011-12", "paths": 20, "sample": 30_000}
    results = run(study("run-off-lending-club.toml", runoff=keys), real_file("lending_club_2007_2011.csv.gz"))
    misses = results.tables["runoff_misses"].filter(pl.col("measure").is_in(["defaults", "prepayments"]))
    assert results.tables["runoff_books"]["loans"].item() == 33_748
    assert misses.filter(model="flat")["actual"].to_list() == [3194, 10_559]
    ours, flat = (misses.filter(model=model)["error"].abs().mean() for model in ("logistic", "flat"))
    assert ours < flat / 3
