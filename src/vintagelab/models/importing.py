"""Makes the estimator that a study names by its import path."""

import importlib
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import cloudpickle

from vintagelab.models.fingerprint import is_users

_folders_added: list[str] = []
_known_before: set[str] = set()


def forget_study_modules() -> None:
    """Drop what an earlier study imported from its folder, which may have been edited since."""
    while _folders_added:
        folder = _folders_added.pop()
        for name in _modules_in(Path(folder)) - _known_before:
            del sys.modules[name]
        if folder in sys.path:
            sys.path.reverse()
            sys.path.remove(folder)
            sys.path.reverse()
    importlib.invalidate_caches()


def import_estimator(path: str, params: dict[str, Any], folder: Path) -> Any:
    """The folder stays on the path, for any import that the estimator makes only when it is fitted."""
    if str(folder) not in _folders_added:
        _known_before.clear()
        _known_before.update(sys.modules)
        _folders_added.append(str(folder))
        sys.path.append(str(folder))
    found = resolve_name(path)
    if callable(found):
        found = found(**{key: value for key, value in params.items() if "__" not in key})
    for name in _modules_in(folder):  # a cluster's workers do not have the folder on their path
        cloudpickle.register_pickle_by_value(sys.modules[name])
    return found


def _modules_in(folder: Path) -> set[str]:
    """The loaded modules that were found because the folder is on the path."""
    tops = {path.stem for path in folder.iterdir()} if folder.is_dir() else set()
    found = set()
    for name, module in list(sys.modules.items()):
        top = name.split(".")[0]
        if top in tops and top != "__main__" and is_users(module):
            place = Path(getattr(module, "__file__", None) or next(iter(module.__path__)))
            if place.is_relative_to(folder / top) or place == folder / f"{top}.py":
                found.add(name)
    return found
