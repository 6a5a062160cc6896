"""A recipe is all that a worker needs to fit one of the study's models."""

import inspect
import sys
from contextlib import suppress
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
    own_estimator: bytes | None = None
    """The user's estimator, pickled."""
    own_code: str = ""
    """A hash of that estimator's settings and code, so that an edit is never served a stale fit."""

    @property
    def kind(self) -> Kind:
        return kind_of(self.spec)

    @property
    def identity(self) -> tuple[str, str]:
        return self.spec.model_dump_json(), self.own_code

    def estimator(self, seed: int, overrides: dict[str, Any] | None = None) -> Any:
        """A new estimator, seeded and on one thread: workers share the cores, and sums keep their order."""
        if self.own_estimator:
            from sklearn.base import clone

            estimator = clone(cloudpickle.loads(self.own_estimator))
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
    pickled = cloudpickle.dumps(estimator)
    return Recipe(spec, pickled, _hash_code(estimator, pickled))


def _import_estimator(name: str, spec: ModelSpec, folder: Path) -> Any:
    sys.path.append(str(folder))
    try:
        found = resolve_name(str(spec.kind))
        module = sys.modules[getattr(found, "__module__", "builtins")]
        if Path(getattr(module, "__file__", None) or "/").parent == folder:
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


def _hash_code(estimator: Any, pickled: bytes) -> str:
    digest = xxhash.xxh3_128(pickled)
    for part in (estimator, *estimator.get_params().values()):
        # A pickle names an importable class or function but does not hold its code.
        with suppress(TypeError, OSError):
            digest.update(Path(inspect.getfile(part if inspect.isroutine(part) else type(part))).read_bytes())
    return digest.hexdigest()


def check_parameters(name: str, recipe: Recipe) -> None:
    """Refuse a misspelt parameter before any fitting. XGBoost and LightGBM would ignore it."""
    spec = recipe.spec
    known = Recipe(spec.model_copy(update={"params": {}}), recipe.own_estimator).estimator(0).get_params()
    for key in (*spec.params, *(spec.tune.grid if spec.tune else ())):
        if key not in known:
            raise StudyError(f"models.{name}: {spec.kind} has no parameter '{key}'. {suggest(key, known)}")
