"""The warnings at the top of a report."""

import numpy as np
import polars as pl
import pytest
from helpers import FEATURES, loans, table_study

import vintagelab
from vintagelab import StudyError


def warned(table, features=FEATURES, **settings):
    study = table_study(
        data={"features": features, "observed_until": "2010-12"} | settings.pop("data", {}), **settings
    )
    return dict(
        vintagelab.plan(study, data=table, jobs=1)
        .notes.filter(level="warning")
        .select("topic", "text")
        .rows()
    )


def test_an_honest_strong_score_raises_nothing_but_the_stated_assumption():
    assert list(warned(loans(each=3000, log_odds=lambda year, a, b: -2.5 + 1.35 * a))) == ["horizon assumed"]


@pytest.mark.parametrize(
    "leak",
    [
        pytest.param(pl.col("bad") * pl.col("noise"), id="an amount recovered"),
        pytest.param(pl.col("bad") * (pl.col("noise") < 30), id="a flag on a third of the events"),
        pytest.param(
            pl.when(pl.col("bad") == 1).then("noise").otherwise(pl.col("noise") // 12 * 12),
            id="a term rewritten at default",
        ),
        pytest.param(pl.when(pl.col("bad") == 0).then("noise"), id="a value wiped at default"),
    ],
)
def test_a_feature_that_gives_the_outcome_away_is_named(leak):
    table = (
        loans(each=2000)
        .with_columns(noise=np.random.default_rng(0).integers(1, 100, 8000))
        .with_columns(extra=leak)
    )
    assert "'extra'" in warned(table, [*FEATURES, "extra"])["leak"]


def test_rows_repeated_between_training_and_test():
    table = loans()
    copies = table[:100].with_columns(id="copy" + pl.col("id"), issued=pl.lit("2002-05-01"))
    assert "repeated rows" in warned(pl.concat([table, copies]))


def test_coarse_features_that_repeat_by_chance_are_not_warned_of():
    assert "repeated rows" not in warned(loans().with_columns(pl.col("a", "b").round(0)))


def test_too_few_events():
    assert "few events" in warned(loans(each=100, log_odds=lambda year, a, b: a - 3))


def test_a_young_book_with_no_open_loan():
    settings = {
        "outcome": {"column": "status", "positive": ["Charged Off"]},
        "data": {"observed_until": "2004-12"},
    }
    closed = loans().with_columns(
        status=pl.when(pl.col("bad") == 1).then(pl.lit("Charged Off")).otherwise(pl.lit("Fully Paid"))
    )
    assert "resolved only" in warned(closed, **settings)
    assert "resolved only" not in warned(
        closed.with_columns(pl.col("status").replace("Fully Paid", "Current")), **settings
    )


def test_a_second_spelling_of_the_event_is_pointed_out():
    status = (
        pl.when(pl.col("bad") == 0)
        .then(pl.lit("Current"))
        .when(pl.col("grade") == "A")
        .then(pl.lit("Old policy: Charged Off"))
    )
    table = loans().with_columns(status=status.otherwise(pl.lit("Charged Off")))
    assert "old policy" in warned(table, outcome={"column": "status", "positive": ["Charged Off"]})["labels"]


def test_the_outcome_and_fields_from_the_future_are_refused_as_features(book):
    with pytest.raises(StudyError, match="the outcome is read from 'Bad'"):
        warned(loans(), ["a", "Bad"])
    for field in ("servicer", "mi_cancellation", "current_balance"):
        with pytest.raises(StudyError, match="from the future"):
            vintagelab.plan(
                {
                    "data": {"format": "freddie", "features": [field]},
                    "models": {"logistic": {}},
                    "holdout": {},
                },
                data=book,
            )
