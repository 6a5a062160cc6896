"""Estimators that users bring."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, loans, run, table_study
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

SIGNED = """
from sklearn.linear_model import LogisticRegression
class Signed(LogisticRegression):
    def predict_proba(self, x):
        return super().predict_proba(x * sign())
"""


def test_a_notebooks_class_follows_its_globals_from_run_to_run():
    script = f"{SIGNED}\nfrom helpers import *\nfor SIGN in (1, -1):\n    sign = lambda: SIGN\n"
    script += "    print(run(table_study(), loans(), models={'logistic': Signed()}).ranks['mean_auc'][0])"
    done = subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path.append({str(ROOT / 'tests')!r})\n{script}"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert sum(map(float, done.stdout.split())) == pytest.approx(1)


def test_editing_a_module_that_the_estimator_imports_is_noticed():
    Path("mine.py").write_text(f"from util import sign\n{SIGNED}")
    loans().write_csv("loans.csv")
    study = """
        data = { format = "table", path = "loans.csv", features = ["a"] }
        outcome.column = "bad"
        models.own.kind = "mine.Signed"
        holdout.repeats = 1
    """
    Path("study.toml").write_text(study)
    script = "import vintagelab; print(vintagelab.run('study.toml', jobs=1, quiet=True).ranks['mean_auc'][0])"
    aucs = []
    for sign in ("1", "-1.0"):
        Path("util.py").write_text(f"def sign():\n    return {sign}\n")
        aucs.append(float(subprocess.check_output([sys.executable, "-c", script])))
    assert sum(aucs) == pytest.approx(1)


def test_class_weights_inside_a_search_are_undone():
    search = GridSearchCV(LogisticRegression(), {"class_weight": ["balanced"]})
    levels = run(table_study(calibration={}), loans(), models={"search": search}).calibration
    assert levels.filter(model="search")["predicted"].to_numpy() == pytest.approx(
        levels.filter(model="logistic")["predicted"].to_numpy(), rel=0.05
    )


def test_frames_objects_and_numpy_values():
    models = {
        "frame": {"estimator": HistGradientBoostingClassifier(max_iter=10), "inputs": "frame"},
        "object": {
            "kind": "adaboost",
            "params": {"estimator": DecisionTreeClassifier(max_depth=2), "n_estimators": 5},
        },
        "numpy": {"kind": "decision_tree", "tune": {"grid": {"max_depth": list(np.arange(2, 4))}}},
    }
    assert run(table_study(), loans(), models=models).ranks["mean_auc"].gt(0.6).sum() == 4
