"""Measures `blend` and `additive` against their rivals, for docs/blend.md.

    python tests/benchmarks/blend.py FOLDER --models blend catboost --sizes 1000 --repeats 1

FOLDER holds the tables. Each fit is added to FOLDER/fits.jsonl and never repeated, so delete a model's lines
after changing it. `catboost` and `ebm` need the packages catboost and interpret-core.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import polars as pl
from blend_tables import DEVELOPMENT, SET_ASIDE, Split, largest_size, split
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from vintagelab.models.fitting import fit_model
from vintagelab.models.recipe import make_recipe
from vintagelab.models.training import Training
from vintagelab.study.model import ModelSpec

FIVE = ["logistic", "lasso_logistic", "balanced_forest", "boosted_trees", "undersampled_boosted_trees"]
TABLES = DEVELOPMENT | SET_ASIDE


def outside_rival(name: str, rows: Split, seed: int) -> np.ndarray:
    """At its defaults, on one thread, and told which features are categories."""
    x, test_x = (
        part.with_columns(pl.col(pl.String).fill_null("(missing)")).to_pandas()
        for part in (rows.x, rows.test_x)
    )
    if name == "ebm":
        from interpret.glassbox import ExplainableBoostingClassifier

        model = ExplainableBoostingClassifier(n_jobs=1, random_state=seed)
    else:
        from catboost import CatBoostClassifier

        model = CatBoostClassifier(
            cat_features=rows.x.select(pl.col(pl.String)).columns,
            thread_count=1,
            random_seed=seed,
            verbose=0,
            allow_writing_files=False,
        )
    return model.fit(x, rows.y).predict_proba(test_x)[:, 1]


def probabilities(name: str, rows: Split, seed: int) -> np.ndarray:
    if name in ("catboost", "ebm"):
        return outside_rival(name, rows, seed)
    recipe = make_recipe(name, ModelSpec(kind=name), None, Path.cwd())
    model, _ = fit_model(recipe, Training(rows.x, rows.y, np.arange(len(rows.y))), seed)
    return model.score(rows.test_x)


def measure(name: str, rows: Split, seed: int) -> dict[str, float]:
    started = time.process_time()
    scores = probabilities(name, rows, seed)
    seconds = time.process_time() - started
    log_odds = logit(scores.clip(1e-9, 1 - 1e-9))[:, None]
    line = LogisticRegression(C=1e9).fit(log_odds, rows.test_y, sample_weight=rows.test_weights)
    return {"auc": roc_auc_score(rows.test_y, scores), "slope": line.coef_[0, 0], "seconds": seconds}


def fit_what_is_missing(options: argparse.Namespace, log: Path) -> None:
    done = {tuple(json.loads(line).values())[:4] for line in log.read_text().splitlines()}
    warm = {"catboost", "ebm"}
    for title in options.tables:
        table = TABLES[title](options.folder)
        sizes = [size for size in options.sizes if size <= largest_size(table)]
        for size, repeat in ((size, repeat) for size in sizes for repeat in range(options.repeats)):
            rows = split(table, size, repeat)
            for name in (name for name in options.models if (title, size, repeat, name) not in done):
                if name not in warm:  # so that no timing includes imports or compiling
                    probabilities(name, rows, repeat)
                    warm.add(name)
                fit = {"table": title, "size": size, "repeat": repeat, "model": name}
                fit |= measure(name, rows, repeat)
                fit["out_of_time"] = table.later is not None
                with log.open("a") as stream:
                    print(json.dumps(fit), file=stream)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", nargs="*", default=["blend", "additive", *FIVE])
    parser.add_argument("--tables", nargs="*", default=list(TABLES))
    parser.add_argument("--sizes", nargs="*", type=int, default=[250, 500, 1_000, 2_000, 4_000])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    log = options.folder / "fits.jsonl"
    log.touch()
    with threadpool_limits(1):
        fit_what_is_missing(options, log)


if __name__ == "__main__":
    main()
