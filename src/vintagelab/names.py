"""Names and labels as people type them."""

import re
from collections.abc import Mapping

_PROPER = {
    "lightgbm": "LightGBM",
    "adaboost": "AdaBoost",
    "naive_bayes": "naive Bayes",
    "knn": "nearest neighbours",
}


def fold(name: str) -> str:
    """A name or label without the differences that people do not mean: case, spaces and underscores."""
    return re.sub(r"[\s_]+", " ", name).strip().casefold()


def readable(model: str, names: Mapping[str, str]) -> str:
    """What prose and figures call a model, given the study's own names."""
    return names.get(model) or _PROPER.get(model) or model.replace("_", " ")
