"""The kind `blend`."""

import numpy as np
import polars as pl
import pytest
from helpers import FEATURES, loans
from models.fits import fitted
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from vintagelab.models.blend.additive import Additive
from vintagelab.models.blend.blend import Blend


def crossed(year, a, b):
    return -1.5 + 2.5 * np.sign(a * b)


@pytest.mark.parametrize(("truth", "additive_shares"), [(None, (0.3, 1)), (crossed, (0, 0.2))])
def test_the_shares_follow_the_table_and_the_scores_come_near_the_truth(truth, additive_shares):
    model = fitted({"kind": "blend"}, loans([2000], 1_500, log_odds=truth))
    later = loans([2001], 5_000, seed=1, log_odds=truth)
    scores = model.score(later.select(FEATURES))
    assert additive_shares[0] <= model.estimator.shares_["additive"] <= additive_shares[1]
    assert roc_auc_score(later["bad"], scores) > roc_auc_score(later["bad"], later["risk"]) - 0.02
    assert scores.mean() == pytest.approx(later["risk"].mean(), rel=0.12)
    assert 0.8 < np.polyfit(logit(scores), logit(later["risk"].to_numpy()), 1)[0] < 1.2


def test_a_loan_seen_many_times_is_not_mistaken_for_a_pattern():
    noise = loans([2000], 300, log_odds=lambda year, a, b: np.full(len(a), -1.0))
    model = fitted({"kind": "blend"}, noise[np.repeat(np.arange(300), 5)])
    assert model.score(loans([2001], 1_000, seed=1).select(FEATURES)).std() < 0.07


def test_a_seed_gives_one_fit_and_equal_loans_tie():
    table = loans([2000], 400)
    x = table.select(FEATURES)
    scores = fitted({"kind": "blend"}, table).score(pl.concat([x[:77]] * 3))
    assert (scores == np.tile(scores[:77], 3)).all()
    assert fitted({"kind": "blend"}, table).score(x)[:77] == pytest.approx(scores[:77], abs=1e-6)


@pytest.mark.parametrize("kind", [Additive, Blend])
@pytest.mark.parametrize("events", [1, 2, 7, 40, 397])
def test_awkward_tables_give_sane_probabilities(kind, events):
    rng = np.random.default_rng(events)
    y = (np.arange(400) < events).astype(int)
    x = pl.DataFrame(
        {
            "wild": np.append(rng.standard_cauchy(398) ** 5, [np.inf, -1e308]),
            "constant": np.ones(400),
            "empty": pl.Series([None] * 400, dtype=pl.Float64),
            "seen once": [1.0] + [None] * 399,
            "id": [f"L{number}" for number in range(400)],
            "one level": ["x"] * 400,
            "gappy": [None, "a", "b", "c"] * 100,
        }
    )
    model = kind(random_state=0).fit(x, y)
    later = x.with_columns(
        id=pl.lit("new"), gappy=pl.lit("new"), empty=3.0, constant=pl.lit(None, pl.Float64)
    )
    for rows in (x, later):
        scores = model.predict_proba(rows)[:, 1]
        assert logit(scores.mean()) == pytest.approx(logit(y.mean()), abs=0.7)


@pytest.mark.parametrize("kind", [Additive, Blend])
def test_a_table_with_nothing_to_learn_gives_its_rate(kind):
    x = pl.DataFrame({"constant": np.ones(100)})
    assert kind().fit(x, np.arange(100) < 20).predict_proba(x)[:, 1] == pytest.approx(0.2)


def test_rare_events_in_a_large_table_keep_their_level():
    rng = np.random.default_rng(0)
    x = pl.DataFrame(rng.normal(size=(40_000, 2)), ["a", "b"])
    risk = expit(-5.8 + x["a"].to_numpy())
    y = rng.random(40_000) < risk
    scores = Blend(0).fit(x, y).predict_proba(x[:10_000])[:, 1]
    assert scores.mean() == pytest.approx(y.mean(), rel=0.1)
    assert np.corrcoef(logit(scores), logit(risk[:10_000]))[0, 1] > 0.95
