"""Sampling loan-months, and what every kind of model makes of them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from known_books import AS_OF, Book

from vintagelab.analyses.hazards.jobs import lives_of
from vintagelab.analyses.runoff.settings import Runoff
from vintagelab.designs.vintage import vintages
from vintagelab.engine.runner import Runner
from vintagelab.models.hazards.competing import Hazards
from vintagelab.models.hazards.hazard import fit_hazard
from vintagelab.models.hazards.learning_motion import Products, learn_motion
from vintagelab.models.hazards.projection import expect
from vintagelab.models.hazards.sampling import sample_months
from vintagelab.models.recipe import make_recipe
from vintagelab.pipeline.reading.cohort import read_cohort
from vintagelab.pipeline.setup import set_up
from vintagelab.sources.macro.economy import Economy
from vintagelab.study.model import ModelSpec

BOOK = Book(3000, transfers=True)


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    with Runner(tmp_path_factory.mktemp("cache"), jobs=1) as runner:
        study = set_up(BOOK.study(), BOOK.table(), None, runner.cache).study
        lives = lives_of(study, read_cohort(study, Path(), runner), Runoff())
    motion, _ = learn_motion(lives, AS_OF, Economy(), Products("months_to_fix_end"))
    sample = sample_months(lives, AS_OF, motion, Economy(), 4000, 0)
    return sample, pl.concat(vintage.live() for vintage in vintages(lives, AS_OF))


def fitted(sample, causes=("default", "prepayment", "transfer"), **spec):
    recipe = make_recipe("model", ModelSpec(**spec), None, Path())
    return Hazards.of(sample.outline, {cause: fit_hazard(recipe, sample, cause, 0) for cause in causes})


def test_the_sample_is_small_and_stands_for_every_month_before_maturity(known):
    sample, _ = known
    last = np.minimum(np.minimum(BOOK.endings[0], AS_OF), BOOK.loans["made"] + BOOK.loans["term"] - 1)
    months = (last - BOOK.loans["made"] + 1).sum()
    assert sample.weight.sum() == pytest.approx(months)
    assert len(sample.weight) < months / 6
    assert (sample.cause == 1).sum() == ((BOOK.endings[1] == 1) & (BOOK.endings[0] <= AS_OF)).sum()


def test_the_shortcut_gives_the_models_own_chances_which_never_sum_past_one(known):
    sample, book = known
    hazards = fitted(sample, kind="logistic")
    wild = book.with_columns(pl.col("x").struct.with_fields(pl.field("risk") * 30))
    for loans in (book, book.with_columns(term=None, matures=None).cast(book.schema), wild):
        quick = hazards.chances(hazards.primed(loans), Economy())
        slow = replace(hazards, shortcuts={})
        assert quick == pytest.approx(slow.chances(slow.primed(loans), Economy()), rel=1e-3, abs=1e-9)
        assert (quick >= 0).all() and (quick.sum(axis=0) <= 1 + 1e-12).all()


@pytest.mark.parametrize(
    "spec",
    [
        {"kind": "lasso_logistic"},
        {"kind": "naive_bayes"},
        {"kind": "undersampled_boosted_trees", "params": {"n_estimators": 15}},
        {"kind": "logistic", "bins": 3, "woe": True},
    ],
    ids=lambda spec: spec["kind"],
)
def test_any_model_finds_the_level_and_the_rush_at_the_end_of_the_fixed_rate(known, spec):
    sample, book = known
    transfers = expect(book, fitted(sample, ["transfer"], **spec), Economy(), 3, [0])[4, -1]
    assert transfers == pytest.approx(BOOK.truth(3)["transfers"], rel=0.2)
