"""What every section of a study file has in common."""

from datetime import date
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from vintagelab.errors import suggest


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_texts(value: Any) -> Any:
    return [str(item) for item in as_list(value)]


def _as_range(value: Any) -> Any:
    years = as_list(value)
    if len(years) > 2:
        raise ValueError("give the first and the last year only, as in [2000, 2010].")
    return years * 2 if len(years) == 1 else years


def _ascending(years: tuple[int, int]) -> tuple[int, int]:
    if years[0] > years[1]:
        raise ValueError(f"the first year comes after the last. Write [{years[1]}, {years[0]}].")
    return years


def _as_month(value: Any) -> Any:
    return value.isoformat()[:7] if isinstance(value, date) else value


Year = Annotated[int, Field(ge=1900, le=2200)]
Years = Annotated[tuple[Year, Year], BeforeValidator(_as_range), AfterValidator(_ascending)]
Names = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]
Counts = Annotated[
    tuple[Annotated[int, Field(ge=0)], ...],
    Field(min_length=1),
    BeforeValidator(as_list),
    AfterValidator(lambda counts: tuple(sorted(set(counts)))),
]
Month = Annotated[str, Field(pattern=r"^\d{4}-(0[1-9]|1[0-2])(-\d\d)?$"), BeforeValidator(_as_month)]
Share = Annotated[float, Field(gt=0, lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _check_spelling(cls, given: Any) -> Any:
        """Forgive letter case in keys and choices; name the nearest for anything else."""
        if not isinstance(given, dict):
            return given
        values = {}
        for written, value in given.items():
            key = str(written).strip().lower()
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{written}'. {suggest(key, cls.model_fields)}")
            if key in values:
                raise ValueError(f"'{key}' is given twice. Keep one.")
            annotation = cls.model_fields[key].annotation
            literals = [kind for kind in (annotation, *get_args(annotation)) if get_origin(kind) is Literal]
            if literals and isinstance(value, str):
                value = value.strip().lower()
                choices = get_args(literals[0])
                if value not in choices:
                    raise ValueError(f"{key} cannot be '{value}'. {suggest(value, choices)}")
            values[key] = value
        return values
