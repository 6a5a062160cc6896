"""Gathers what the user passed, as a file or as Python values, into one checked study."""

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import xxhash

from vintagelab.analyses.listing import load_study
from vintagelab.engine.cache import Cache
from vintagelab.errors import StudyError
from vintagelab.models.importing import forget_study_modules
from vintagelab.models.recipe import Recipe, make_recipe
from vintagelab.sources.tabular.frames import to_polars
from vintagelab.study.loading import read_document
from vintagelab.study.schema import Study

StudyLike = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Setup:
    study: Study
    name: str
    """What messages call the study."""
    folder: Path
    """What its paths are relative to."""
    recipes: dict[str, Recipe]


def set_up(study: StudyLike, data: Any, models: Mapping[str, Any] | None, cache: Cache) -> Setup:
    if isinstance(study, Mapping):
        document = dict(study)
        name = "study"
        folder = Path.cwd()
    else:
        document = read_document(Path(study))
        name = str(study)
        folder = Path(study).resolve().parent
    document = {key.lower(): value for key, value in document.items()}
    if isinstance(section := document.get("data"), Mapping):
        section = {key.lower(): value for key, value in section.items()}
        if data is not None:
            section["path"] = Path(data).absolute() if isinstance(data, str | os.PathLike) else data
        document["data"] = section | {
            key: _as_path(section[key], cache) for key in ("path", "loans") if key in section
        }
    if not isinstance(models or {}, Mapping):
        raise StudyError('models: give each estimator a name, as in models={"mine": estimator}.')
    estimators = {}
    if isinstance(listed := document.get("models", {}), Mapping):
        document["models"] = {}
        for model, entry in {**listed, **(models or {})}.items():
            entry = {"estimator": entry} if hasattr(entry, "fit") else entry
            if (
                isinstance(entry, Mapping)
                and "estimator" in entry
                and not isinstance(entry["estimator"], str)
            ):
                entry = dict(entry)
                estimators[model] = entry.pop("estimator")
                entry["kind"] = f"{type(estimators[model]).__module__}.{type(estimators[model]).__name__}"
            document["models"][model] = entry
    parsed = load_study(document, name)
    forget_study_modules()
    try:
        recipes = {
            model: make_recipe(model, spec, estimators.get(model), folder, parsed.metrics[0])
            for model, spec in parsed.models.items()
            if spec.is_fitted
        }
    except StudyError as error:
        raise StudyError(f"{name}: {error}") from None
    return Setup(parsed, name, folder, recipes)


def _as_path(source: Any, cache: Cache) -> Any:
    """A frame is stored as a file named for its content, so that it is cached and shared like any other."""
    if isinstance(source, os.PathLike):
        return os.fspath(source)
    source = to_polars(source)
    if not isinstance(source, pl.DataFrame):
        return source
    source.rechunk().write_parquet(content := io.BytesIO(), compression="lz4")
    key = xxhash.xxh3_128_hexdigest(content.getbuffer())
    entry = cache.find("frames", key) or cache.build(
        "frames", key, lambda folder: {"bytes": (folder / "frame.parquet").write_bytes(content.getbuffer())}
    )
    return str(entry.folder / "frame.parquet")
