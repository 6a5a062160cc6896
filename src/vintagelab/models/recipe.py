"""A recipe is all that a worker needs to fit one of the study's models."""

from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import cloudpickle
import xxhash

from vintagelab.errors import StudyError, suggest
from vintagelab.models.boosters import library_of, settled
from vintagelab.models.catalogue import CATALOGUE, DERIVED_KINDS, Kind, kind_of, with_default_steps
from vintagelab.models.fingerprint import fingerprint
from vintagelab.models.importing import import_estimator
from vintagelab.study.model import ModelSpec


@dataclass(frozen=True)
class Recipe:
    spec: ModelSpec
    kind: Kind
    identity: str
    """A hash of the settings, and of the code behind any object among them."""
    own_estimator: Any = None
    overrules_seeds: bool = False
    """Whether a fit's seed also replaces any that the user fixed."""

    @property
    def is_pickled_by_value(self) -> bool:
        return b"cloudpickle" in cloudpickle.dumps(self)

    def blank(self) -> Any:
        """A new estimator, before the study's `params`."""
        if self.own_estimator is None:
            return resolve_name(self.kind.estimator)(**self.kind.params)
        from sklearn.base import clone

        return clone(self.own_estimator)

    def estimator(self, seed: int, overrides: dict[str, Any] | None = None) -> Any:
        """A new estimator, seeded and on one thread: workers share the cores, and sums keep their order."""
        estimator = self.blank()
        defaults = {"random_state": seed}
        if not type(estimator).__module__.startswith("sklearn"):
            defaults["n_jobs"] = 1  # unset, it means one thread in scikit-learn, but every core elsewhere
        unset = {
            name: defaults[last]
            for name, value in estimator.get_params().items()
            if (last := name.split("__")[-1]) in defaults and value is None
        }
        estimator.set_params(**unset | settled(estimator, self.spec.params | (overrides or {})))
        if self.overrules_seeds:
            for name, value in estimator.get_params().items():
                if name.endswith(("random_state", "seed")) and value not in (None, seed):
                    estimator.set_params(**{name: _mixed(seed, value)})
        return estimator


def _mixed(seed: int, fixed: Any) -> int:
    """Models whose seeds differ must go on differing, or their luck would seem to be the same."""
    own = int(fixed) if isinstance(fixed, Integral) else fingerprint(fixed)
    return xxhash.xxh32_intdigest(f"{seed} {own}".encode()) // 2


def make_recipe(name: str, spec: ModelSpec, estimator: Any, folder: Path, metric: str = "auc") -> Recipe:
    """`estimator` is an object passed in Python, if any. Import paths are also looked for in `folder`.

    `metric` drives any search that names none of its own.
    """
    spec = with_default_steps(spec)
    if spec.tune and not spec.tune.metric:
        spec = spec.model_copy(update={"tune": spec.tune.model_copy(update={"metric": metric})})
    if estimator is None and spec.kind not in CATALOGUE:
        estimator = _imported(name, spec, folder)
    if estimator is not None:
        scores = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
        if isinstance(estimator, type) or not (hasattr(estimator, "get_params") and scores):
            raise StudyError(
                f"models.{name}: give an instance of a scikit-learn classifier with predict_proba or "
                "decision_function."
            )
    steps = spec.model_dump_json(exclude={"params": True, "tune": {"grid"}})
    identity = fingerprint([steps, spec.params, spec.tune and spec.tune.grid, estimator])
    return Recipe(spec, kind_of(spec), identity, estimator)


def _imported(name: str, spec: ModelSpec, folder: Path) -> Any:
    kind = str(spec.kind)
    if not spec.is_imported:
        raise StudyError(
            f"models.{name}: there is no kind '{kind}'. {suggest(kind, CATALOGUE | DERIVED_KINDS)}"
        )
    try:
        estimator = import_estimator(kind, spec.params, folder)
    except (ImportError, AttributeError, ValueError, TypeError, SyntaxError, NameError, OSError) as error:
        raise StudyError(
            f"models.{name}: cannot make '{kind}': {error}. Check its path and params."
        ) from None
    is_plain_booster = library_of(estimator) and kind.startswith(("xgboost", "lightgbm"))
    return (
        type(estimator)() if is_plain_booster else estimator
    )  # its params are set later, under one name each
