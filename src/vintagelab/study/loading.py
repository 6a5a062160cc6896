"""Reads a study file, and turns whatever is wrong with it into one message."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from vintagelab.errors import StudyError, suggest
from vintagelab.study.base import Section
from vintagelab.study.consistency import faults
from vintagelab.study.schema import Study, every_key

FORMATS = ("freddie", "fannie", "table", "panel", "simulated")


def read_document(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        nearby = [file.name for file in path.parent.glob("*.toml")]
        mend = suggest(path.name, nearby) if nearby else "Draft one with `vintagelab init DATA`."
        raise StudyError(f"{path}: no such study file. {mend}") from None
    except (IsADirectoryError, PermissionError) as error:
        raise StudyError(f"{path}: {error.strerror}. Give the path of a study file.") from None
    except UnicodeDecodeError:
        raise StudyError(f"{path}: this is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise StudyError(
            f"{path}: not valid TOML: {error}. Text needs straight quotes, spaces must be plain ones, each "
            "key may appear once, and paths need forward slashes or 'single quotes'."
        ) from None


def parse_study(
    document: Mapping[str, Any], name: str, sections: Mapping[str, type[Section]] | None = None
) -> Study:
    """Validate a study's keys. `name` is what messages call it, and `sections` may stand beside the core."""
    document = {str(key).lower(): value for key, value in document.items()}
    if isinstance(data := document.get("data"), dict):
        data = {key.lower(): value for key, value in data.items()}
        written = str(data.get("format", "")).strip().lower()
        if written not in FORMATS:
            fault = f"cannot be '{written}'" if written else "is missing"
            raise StudyError(f"{name}: data.format {fault}. {suggest(written, FORMATS)}")
        document["data"] = data | {"format": written}
    try:
        keys = dict(every_key(sections or {}).model_validate(document))
    except ValidationError as error:
        raise StudyError(f"{name}: {describe_fault(error)}") from None
    models = {
        model: spec.model_copy(update={"kind": _kind(spec.kind or model)})
        for model, spec in keys["models"].items()
    }
    switched_on = {key: section for key in sections or () if (section := keys.pop(key))}
    keys["models"] = models
    study = Study.model_construct(**keys, sections=switched_on)
    if first_fault := next(faults(study), None):
        raise StudyError(f"{name}: {first_fault}")
    return study


def _kind(written: str) -> str:
    is_import_path = "." in written or ":" in written
    return written if is_import_path else written.strip().lower()


def describe_fault(error: ValidationError) -> str:
    first = error.errors()[0]
    # pydantic's locations also name the branches of unions, which the user never wrote.
    keys = [key for key in first["loc"] if isinstance(key, str) and key not in FORMATS]
    place = ".".join(key for key in keys if "[" not in key and not key.startswith("constrained-"))
    if first["type"] == "missing":
        return f"{place} is missing. Add it."
    if first["type"] == "value_error":
        message = first["msg"].removeprefix("Value error, ")
    elif first["type"] == "string_pattern_mismatch":
        message = f'write a month as "2014-01", not {first["input"]!r}.'
    elif first["type"] == "model_type":
        message = f"write a section or {{ key = value }}, not {first['input']!r}."
    else:
        message = f"{first['msg'].replace('Input', 'this').replace('tuple', 'list')}, not {first['input']!r}."
    return f"{place}: {message}" if place else message
