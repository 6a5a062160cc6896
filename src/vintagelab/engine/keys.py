"""Cache keys. Each covers a job's inputs, its settings and the libraries' versions."""

import json
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle
import xxhash
from pydantic import BaseModel

_LIBRARIES = (
    "vintagelab polars pyarrow fastexcel numpy scipy numba scikit-learn imbalanced-learn xgboost xgboost-cpu "
    "lightgbm statsmodels plotnine matplotlib pypdfium2"
).split()


@cache
def versions() -> dict[str, str]:
    found = {"python": sys.version.split()[0]}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


def key_of(*parts: Any) -> str:
    def spell(part: Any) -> str:
        return part.model_dump_json(fallback=spell_object) if isinstance(part, BaseModel) else repr(part)

    def spell_object(value: Any) -> str:
        """A parameter given in Python may be any object, and its repr may leave things out."""
        return xxhash.xxh3_128_hexdigest(cloudpickle.dumps(value))

    return xxhash.xxh3_128_hexdigest(json.dumps([versions(), *parts], default=spell).encode())


def stamp(path: Path) -> tuple[str, int, int, int]:
    """Stands for a file's content without reading it.

    The change time catches an edit that restores the other.
    """
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def hash_file(path: Path) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
