"""A user's estimator is cached, and never stale."""

import subprocess
import sys
from pathlib import Path

import pytest
from models.fits import recipe

from vintagelab.models.importing import forget_study_modules

MODEL = """
{top}
from sklearn.base import BaseEstimator
class Model(BaseEstimator):
    def fit(self, x, y):
        {inside}
        self.depth_ = {depth}
    def predict_proba(self, x):
        return x
"""
SETTINGS = "shop/settings.py"
FORMS = {
    "an imported constant": ("from shop.settings import DEPTH", "", "DEPTH", SETTINGS),
    "a module's attribute": ("import shop.settings", "", "shop.settings.DEPTH", SETTINGS),
    "an import inside fit": ("", "from .settings import DEPTH", "DEPTH", SETTINGS),
    "a module imported inside fit": ("", "from shop import settings", "settings.DEPTH", SETTINGS),
    "a file read on import": ("DEPTH = open('depth.txt').read()", "", "DEPTH", "depth.txt"),
    "a file read inside fit": ("from pathlib import Path", "", "Path('depth.txt').read_text()", "depth.txt"),
}


@pytest.fixture(autouse=True)
def _package(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("shop").mkdir()
    Path("shop/__init__.py").touch()
    yield
    forget_study_modules()


def write_model(top, inside, depth):
    Path("shop/model.py").write_text(MODEL.format(top=top, inside=inside, depth=depth))


def identity():
    forget_study_modules()
    return recipe({"kind": "shop.model.Model"}).identity


@pytest.mark.parametrize("form", FORMS)
def test_it_changes_when_a_setting_does_and_only_then(form):
    *code, place = FORMS[form]
    write_model(*code)
    found = []
    for depth in (1, 1, 3):
        Path(place).write_text(f"DEPTH = {depth}")
        found.append(identity())
    assert found[0] == found[1] != found[2]


def test_it_follows_the_environment(monkeypatch):
    write_model("import os", "", "os.environ['DEPTH']")
    monkeypatch.setenv("DEPTH", "1")
    before = identity()
    assert identity() == before
    monkeypatch.setenv("DEPTH", "3")
    assert identity() != before


def test_a_file_that_cannot_be_traced_means_a_new_fit_each_time():
    write_model("", "", "open(str(len(x))).read()")
    assert identity() != identity()


def test_writing_a_log_does_not():
    write_model("", "open('fits.log', 'a').write('fit')", "1")
    before = identity()
    Path("fits.log").write_text("fit")
    assert identity() == before


def test_it_is_the_same_in_another_process():
    write_model(
        "import numpy as np\nLEVELS = {'a', 'b', 'c'}\nCUTS = np.arange(3)", "", "[CUTS for _ in LEVELS]"
    )
    script = """
from pathlib import Path
from vintagelab.models.recipe import ModelSpec, make_recipe
print(make_recipe("m", ModelSpec(kind="shop.model.Model"), None, Path.cwd()).identity)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == identity()
