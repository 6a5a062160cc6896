"""A recipe is all that a worker needs to fit one of the study's models."""

import inspect
import sys
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import cloudpickle
import xxhash

from vintagelab.errors import StudyError, suggest
from vintagelab.models.catalogue import CATALOGUE, DERIVED_KINDS, Kind, kind_of, with_default_steps
from vintagelab.study.model import ModelSpec


@dataclass(frozen=True)
class Recipe:
    spec: ModelSpec
    own_estimator: Any = None
    own_code: str = ""
    """A hash of that estimator's settings and code, so that an edit is never served a stale fit."""

    @property
    def kind(self) -> Kind:
        return kind_of(self.spec)

    @property
    def identity(self) -> tuple[ModelSpec, str]:
        return self.spec, self.own_code

    @property
    def is_pickled_by_value(self) -> bool:
        return b"cloudpickle" in cloudpickle.dumps(self)

    def estimator(self, seed: int, overrides: dict[str, Any] | None = None) -> Any:
        """A new estimator, seeded and on one thread: workers share the cores, and sums keep their order."""
        if self.own_estimator is not None:
            from sklearn.base import clone

            estimator = clone(self.own_estimator)
        else:
            estimator = resolve_name(self.kind.estimator)(**self.kind.params)
        # Unset, n_jobs means one thread in scikit-learn, but every core in XGBoost and LightGBM.
        defaults = {"random_state": seed} | (
            {} if type(estimator).__module__.startswith("sklearn") else {"n_jobs": 1}
        )
        unset = {
            name: defaults[last]
            for name, value in estimator.get_params().items()
            if (last := name.split("__")[-1]) in defaults and value is None
        }
        return estimator.set_params(**unset | self.spec.params | (overrides or {}))


def make_recipe(name: str, spec: ModelSpec, estimator: Any, folder: Path) -> Recipe:
    """`estimator` is an object passed in Python, if any. Import paths are also looked for in `folder`."""
    kind = str(spec.kind)
    if estimator is None and kind in CATALOGUE:
        return Recipe(with_default_steps(spec))
    if estimator is None:
        if "." not in kind and ":" not in kind:
            raise StudyError(
                f"models.{name}: there is no kind '{kind}'. {suggest(kind, CATALOGUE | DERIVED_KINDS)}"
            )
        estimator = _import_estimator(name, spec, folder)
    scores = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
    if isinstance(estimator, type) or not (hasattr(estimator, "get_params") and scores):
        raise StudyError(
            f"models.{name}: give an instance of a scikit-learn classifier with predict_proba or "
            "decision_function."
        )
    return Recipe(spec, estimator, _hash_code(estimator))


def _import_estimator(name: str, spec: ModelSpec, folder: Path) -> Any:
    sys.path.append(str(folder))
    try:
        found = resolve_name(str(spec.kind))
        beside = [sys.modules[path.stem] for path in folder.glob("*.py") if path.stem in sys.modules]
        for module in (
            module for module in beside if Path(getattr(module, "__file__", None) or "/").parent == folder
        ):
            cloudpickle.register_pickle_by_value(
                module
            )  # workers do not have the study's folder on their path
        return (
            found(**{key: value for key, value in spec.params.items() if "__" not in key})
            if callable(found)
            else found
        )
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise StudyError(
            f"models.{name}: cannot make '{spec.kind}': {error}. Check its path and params."
        ) from None
    finally:
        sys.path.remove(str(folder))


def _hash_code(estimator: Any) -> str:
    """A pickle only names what can be imported, so the modules behind it are hashed too.

    The user's own are followed through their imports. An installed library stands for itself.
    """
    digest, seen = xxhash.xxh3_128(cloudpickle.dumps(estimator)), set()
    waiting = [*type(estimator).__mro__, *estimator.get_params().values()]
    while waiting:
        part = waiting.pop()
        module = inspect.getmodule(part) or inspect.getmodule(type(part))
        file = getattr(module, "__file__", None)
        if module and file and file not in seen and Path(file).is_file():
            seen.add(file)
            digest.update(Path(file).read_bytes())
            if not file.startswith((sys.prefix, sys.base_prefix)) and "site-packages" not in file:
                waiting += [
                    value for value in vars(module).values() if inspect.ismodule(value) or callable(value)
                ]
    return digest.hexdigest()


def check_parameters(name: str, recipe: Recipe) -> None:
    """Refuse a misspelt parameter before any fitting. XGBoost and LightGBM would ignore it."""
    spec = recipe.spec
    known = Recipe(spec.model_copy(update={"params": {}}), recipe.own_estimator).estimator(0).get_params()
    for key in (*spec.params, *(spec.tune.grid if spec.tune else ())):
        if key not in known:
            raise StudyError(f"models.{name}: {spec.kind} has no parameter '{key}'. {suggest(key, known)}")
