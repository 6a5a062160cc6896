"""Logistic regression and the lasso against the libraries'."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import FEATURES, loans
from models.fits import encoded
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from vintagelab.designs.sampling import stratified_folds
from vintagelab.models.encoding import Encoder
from vintagelab.models.lasso import PenalisedLogistic
from vintagelab.models.likelihood import Likelihood
from vintagelab.models.linear import Logistic


@pytest.fixture(scope="module")
def matrix():
    return encoded()


def test_logistic_equals_statsmodels(matrix):
    x, y = matrix
    fit = Logistic().fit(x, y)
    assert [fit.intercept_, *fit.coef_] == pytest.approx(
        sm.Logit(y, sm.add_constant(x.toarray().astype(float))).fit(disp=0).params, abs=1e-5
    )
    assert fit.converged_
    assert not len(fit.separated_)


def test_logistic_survives_collinear_columns_and_names_separated_ones(matrix):
    x, y = matrix
    doubled = sparse.hstack([x, x[:, :1]], format="csr")
    assert Logistic().fit(doubled, y).predict_proba(doubled) == pytest.approx(
        Logistic().fit(x, y).predict_proba(x), abs=1e-5
    )
    for outcome in (0, 1):
        level = (y == outcome) & (np.arange(len(y)) < 200)
        fit = Logistic().fit(sparse.hstack([x, level[:, None]], format="csr"), y)
        assert fit.separated_.tolist() == [4]
        assert 1 < abs(fit.coef_[4]) < 8


@pytest.mark.parametrize("density", [0.2, 0.9])
def test_the_hessian_equals_the_plain_product(density):
    x = sparse.random(300, 30, density, format="csr", rng=0)
    weights = np.arange(300.0)
    likelihood = Likelihood(x, np.arange(300) % 2, weights)
    state = likelihood.at(np.linspace(-1, 1, 31))
    columns = np.arange(3, 28)
    plain = np.column_stack([x.toarray()[:, columns], np.ones(300)])
    curvature = weights * state.probability * (1 - state.probability)
    assert likelihood.hessian(state, columns) == pytest.approx(plain.T * curvature @ plain)


def library_net(x, y, penalty, l1_ratio, spread):
    fit = LogisticRegression(
        C=1 / (penalty * len(y)), l1_ratio=l1_ratio, solver="saga", tol=1e-8, max_iter=5000
    )
    return fit.fit(x.toarray().astype(float) / spread, y)


@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
def test_the_penalised_fit_equals_scikit_learns(matrix, l1_ratio):
    x, y = matrix
    fit, spread = (
        PenalisedLogistic(l1_ratio, penalty_share=0.1, tol=1e-10).fit(x, y),
        x.toarray().std(axis=0, dtype=float),
    )
    assert fit.coef_ * spread == pytest.approx(
        library_net(x, y, fit.penalty_, l1_ratio, spread).coef_[0], abs=1e-4
    )
    assert 0 < np.count_nonzero(fit.coef_) < 4


def test_the_lasso_chooses_the_penalty_that_a_slow_cross_validation_does(matrix):
    x, y = matrix[0][:600], matrix[1][:600]
    spread, fold = x.toarray().std(axis=0, dtype=float), stratified_folds(y, np.arange(600), 5, 1)
    penalties = np.max(np.abs(x.T @ (y - y.mean())) / 600 / spread) * np.geomspace(1, 0.01, 8)

    def held_out_loss(penalty):
        fits = [(library_net(x[fold != k], y[fold != k], penalty, 1, spread), fold == k) for k in range(5)]
        return sum(
            log_loss(y[held], fit.predict_proba(x[held].toarray() / spread), normalize=False)
            for fit, held in fits
        )

    assert PenalisedLogistic(penalties=8, random_state=1).fit(x, y).penalty_ == pytest.approx(
        min(penalties, key=held_out_loss), rel=1e-4
    )


def with_a_level_of_no_events(x, y):
    level = (y == 0) & (np.arange(len(y)) < 60)
    return sparse.hstack([x, level[:, None]], format="csr"), level


def test_without_the_prior_other_loans_get_the_fit_on_their_own_rows_and_separated_ones_score_last(matrix):
    x, y = matrix
    wider, level = with_a_level_of_no_events(x, y)
    scores = Logistic(separation_prior=False).fit(wider, y).predict_proba(wider)[:, 1]
    rest = sm.Logit(y[~level], sm.add_constant(x[~level].toarray().astype(float))).fit(disp=0)
    assert scores[~level] == pytest.approx(rest.predict(), abs=1e-6)
    assert scores[level].max() < 1e-4 < scores[~level].min()


@pytest.mark.parametrize("kind", ["a level", "the reference level", "a number"])
def test_without_the_prior_it_does_not_matter_where_the_solver_stops(kind):
    x, y = encoded(400)
    if kind == "a level":
        x = with_a_level_of_no_events(x, y)[0]
    elif kind == "a number":
        y = (x[:, 0].toarray().ravel() > 0.5).astype(int)
    else:
        y = y * (x[:, 2:].getnnz(axis=1) > 0)
    loose, tight = (Logistic(separation_prior=False, tol=tol).fit(x, y) for tol in (1e-5, 1e-9))
    assert loose.converged_
    assert len(loose.separated_)
    assert loose.decision_function(x) == pytest.approx(tight.decision_function(x), abs=1e-3)


def test_on_a_book_large_enough_to_thin_the_fits_are_still_those_on_all_rows():
    table = loans([2000], 20_000, log_odds=lambda year, a, b: -4.5 + a + 0.5 * b)
    x = Encoder.learn(table.select(FEATURES), drop_reference=True).sparse(table)
    y = table["bad"].to_numpy()
    exact = sm.Logit(y, sm.add_constant(x.toarray().astype(float))).fit(disp=0)
    assert Logistic().fit(x, y).coef_ == pytest.approx(exact.params[1:], abs=1e-4)
    lasso = PenalisedLogistic().fit(x, y)
    pull = x.T @ (y - lasso.predict_proba(x)[:, 1]) / len(y) / x.toarray().std(axis=0)
    is_in = lasso.coef_ != 0
    assert pull[is_in] == pytest.approx(lasso.penalty_ * np.sign(lasso.coef_[is_in]), rel=0.02)
    assert is_in[:2].all()
