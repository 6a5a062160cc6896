"""Times each home-made solver and kernel of `models/` against the library call that it replaces.

    python tests/benchmarks/model_kernels.py

Each must at least double the speed of its stage, or it should go. Times are CPU seconds on one thread.
"""

import time
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import polars as pl
from imblearn.ensemble import BalancedRandomForestClassifier
from scipy import linalg, sparse
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, enet_path
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

from vintagelab.engine.runner import Runner
from vintagelab.models import lasso, likelihood
from vintagelab.models.boosting import for_scoring
from vintagelab.models.encoding import Encoder
from vintagelab.models.linear import Logistic
from vintagelab.models.neighbours import Neighbours
from vintagelab.models.network import Trainer
from vintagelab.models.trees.forests import BalancedForest, ExtraTrees, RandomForest
from vintagelab.models.trees.pruned import PrunedTree
from vintagelab.models.trees.stumps import BoostedStumps
from vintagelab.pipeline.model_jobs import load_training
from vintagelab.pipeline.planning import make_plan
from vintagelab.pipeline.setup import set_up

STUDY = {
    "data": {"format": "simulated", "loans_per_year": 43_000, "years": [2007, 2007], "follow_years": 3},
    "models": {"logistic": {}},
    "holdout": {"repeats": 1},
}


def mortgages() -> tuple[pl.DataFrame, np.ndarray]:
    with TemporaryDirectory() as cache, Runner(Path(cache), jobs=1) as runner:
        plan = make_plan(set_up(STUDY, None, None, runner.cache), runner)
        training = load_training(plan.cohort.store, plan.orders[0].splits[0].training, "main")[0]
    return training.x, training.y


def seconds(action):
    started = time.process_time()
    action()
    return time.process_time() - started


def compare(stage, ours, library):
    ours()  # loads or compiles its kernels
    mine = seconds(ours)
    theirs = seconds(library)
    print(f"{stage:36}{mine:8.3f}{theirs:9.3f}{theirs / mine:7.1f}x", flush=True)


def fits(stage, ours, library, x, y):
    compare(stage, partial(ours.fit, x, y), partial(library.fit, x.toarray(), y))


def without(module, kernel, twin, action):
    with patch.object(module, kernel, twin):
        action()


def products_by_scipy(starts, columns, values, weights, places, width):
    x = sparse.csr_matrix((values, columns, starts), (len(weights), len(places)))
    x = sparse.hstack([x, np.ones((len(weights), 1))], format="csr")
    return np.tril((x.T @ x.multiply(weights[:, None]).tocsr()).toarray())


def step_by_scikit_learn(hessian, gradient, beta, pulls, ridge, tolerance):
    means = hessian[-1, :-1] / hessian[-1, -1]
    step = np.zeros(len(pulls))
    if len(pulls):
        gram = (hessian[:-1, :-1] - np.outer(means, hessian[-1, :-1])) / np.outer(pulls, pulls)
        gram += 1e-6 * np.diag(gram.diagonal() + 1e-9)
        start = beta[:-1] * pulls
        target = gram @ start - (gradient[:-1] - means * gradient[-1]) / pulls
        root = linalg.cholesky(gram)
        options = {
            "precompute": gram,
            "Xy": target,
            "coef_init": start.copy(),
            "check_input": False,
            "tol": 1e-7,
        }
        response = linalg.solve_triangular(root, target, trans="T")
        solved = enet_path(root, response, l1_ratio=1, alphas=[1 / len(pulls)], **options)[1][:, 0]
        step = np.where(solved == 0, -beta[:-1], (solved - start) / pulls)
    return np.append(step, -gradient[-1] / hessian[-1, -1] - means @ step)


def linear_models(x, y):
    fits("logistic", Logistic(), LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-6), x, y)
    fit = partial(Logistic().fit, x, y)
    compare(
        "  its Hessian kernel", fit, partial(without, likelihood, "weighted_products", products_by_scipy, fit)
    )
    path = LogisticRegressionCV(
        Cs=np.geomspace(0.003, 0.3, 20), l1_ratios=[1], solver="liblinear", scoring="neg_log_loss"
    )
    fits("lasso", lasso.PenalisedLogistic(), path, x, y)
    fit = partial(lasso.PenalisedLogistic().fit, x[:2500], y[:2500])
    compare(
        "  its descent kernel, 2,500 loans",
        fit,
        partial(without, lasso, "proximal_step", step_by_scikit_learn, fit),
    )


def trees(x, y, terms):
    forest = BalancedForest(200)
    twin = BalancedRandomForestClassifier(200, sampling_strategy="all", replacement=True, bootstrap=False)
    fits("balanced forest", forest, twin, x, y)
    compare("  scoring it", partial(forest.predict_proba, x), partial(twin.predict_proba, x.toarray()))
    fits(
        "random forest",
        RandomForest(50, min_samples_leaf=25),
        RandomForestClassifier(50, min_samples_leaf=25),
        x,
        y,
    )
    fits(
        "extra trees",
        ExtraTrees(50, min_samples_leaf=25),
        ExtraTreesClassifier(50, min_samples_leaf=25),
        x,
        y,
    )
    single = DecisionTreeClassifier(criterion="entropy", max_depth=8, min_samples_leaf=30)
    fits("decision tree", PrunedTree(max_depth=8, min_samples_leaf=30), single, x, y)
    fits("AdaBoost", BoostedStumps(30), AdaBoostClassifier(n_estimators=30), x, y)
    booster = XGBClassifier(n_estimators=300, max_depth=4, learning_rate=0.05, n_jobs=1).fit(x, y)
    bitsets = for_scoring(booster, x[:200], terms)
    compare("scoring XGBoost", partial(bitsets.predict_proba, x), partial(booster.predict_proba, x))


def small_models(x, y):
    trainer = Trainer([x.shape[1], 32, 16, 1], 0.01, 0.002, 0)
    epoch = partial(trainer.run_epoch, x, y.astype(np.float32), np.ones(len(y), np.float32))
    compare(
        "an epoch of the network", epoch, partial(MLPClassifier((32, 16)).partial_fit, x, y, classes=[0, 1])
    )
    ours = Neighbours().fit(x[:4000], y[:4000])
    twin = KNeighborsClassifier(50, algorithm="brute").fit(x[:4000], y[:4000])
    compare("scoring by neighbours", partial(ours.predict_proba, x), partial(twin.predict_proba, x))


if __name__ == "__main__":
    features, labels = mortgages()
    encoder = Encoder.learn(features, drop_reference=True)
    print(f"{len(labels):,} loans, {labels.sum():,} defaults, {len(encoder.terms)} columns")
    print(f"{'stage':36}{'ours':>8}{'library':>9}")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        linear_models(encoder.sparse(features), labels)
        trees(encoder.sparse(features), labels, encoder.terms)
        small_models(encoder.dense(features), labels)
