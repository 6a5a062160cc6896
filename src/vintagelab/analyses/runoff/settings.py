"""The `[runoff]` section."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from vintagelab.analyses.hazards.settings import HazardKeys
from vintagelab.study.base import Month, as_list

FROZEN = "frozen"
ACTUAL = "actual"
FLAT = "flat"
MAIN_MEASURES = ("loans", "balance", "defaults", "prepayments", "transfers")


def _by_name(given: Any) -> Any:
    """A file in a list is named after itself."""
    if isinstance(given, Mapping):
        paths = {
            name: entry.get("path") if isinstance(entry, Mapping) else entry for name, entry in given.items()
        }
    else:
        paths = {PurePath(str(path)).name.split(".")[0]: path for path in as_list(given)}
        if len(paths) < len(as_list(given)):
            raise ValueError('two files have the same name. Name each, as in { adverse = "a/future.csv" }.')
    if taken := {FROZEN, ACTUAL} & set(paths):
        raise ValueError(f"the scenario '{taken.pop()}' always exists. Give yours another name.")
    return {name: str(path) if isinstance(path, PurePath) else path for name, path in paths.items()}


class Runoff(HazardKeys):
    """Runs the live book forward from each as-of month, and sets the forecast against what happened."""

    as_of: Annotated[
        tuple[Month, ...],
        BeforeValidator(as_list),
        AfterValidator(lambda given: tuple(sorted({month[:7] for month in given}))),
    ] = ()
    """The months at whose end to fit and forecast, as in ["2011-12"]. By default the data's last month, and
    `months` before it."""
    months: Annotated[int, Field(ge=1, le=600)] = 24
    """How far to forecast."""
    paths: Annotated[int, Field(ge=20, le=100_000)] = 200
    """The random paths behind each band."""
    scenarios: Annotated[dict[str, str], BeforeValidator(_by_name)] = Field(default_factory=dict)
    """Files of future series, as a list or as in { adverse = "adverse.csv" }."""
    new_fix_months: Annotated[int, Field(ge=1, le=600)] | None = None
    """The fixed term that a transfer starts. By default, the median of the book's own."""
