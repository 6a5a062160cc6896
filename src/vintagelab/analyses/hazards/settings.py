"""The keys and the needs of any analysis that fits hazards."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from vintagelab.analyses.analysis import Needs
from vintagelab.errors import suggest
from vintagelab.sources.agency.layouts import STANDARD_FEATURES
from vintagelab.study.base import Section
from vintagelab.study.macro import macro_features
from vintagelab.study.monthly_data import SimulatedData
from vintagelab.study.own_data import TableData
from vintagelab.study.schema import Column, Study

FIX = "months_to_fix_end"
DEFAULT_MODEL = "logistic"


class HazardKeys(Section):
    sample: Annotated[int, Field(ge=1_000, le=50_000_000)] = 100_000
    """The uneventful loan-months that a fit samples. It also takes up to a quarter as many of each exit."""
    fix: str = FIX
    """The feature, if there is one, that counts the months until the fixed rate ends."""


def hazard_features(study: Study) -> tuple[str, ...]:
    listed = study.data.features
    if listed is None:
        has_transfers = isinstance(study.data, SimulatedData) and study.data.transfers
        listed = (*STANDARD_FEATURES, "rate_gap", *[FIX] * has_transfers)
    economic = macro_features(study.macro, listed)
    if "rate_incentive" in economic:
        listed = tuple(name for name in listed if name != "rate_gap")
    return tuple(dict.fromkeys([*listed, *economic]))


def needs(study: Study) -> Needs:
    has_fix = study.data.features is None and FIX in hazard_features(study)
    return Needs(loan_months=True, columns=(Column(FIX, "data.features", is_number=True),) * has_fix)


def faults(study: Study, name: str) -> Iterator[str]:
    data = study.data
    keys = study.sections[name]
    assert isinstance(keys, HazardKeys)
    if study.models and not any(spec.is_fitted for spec in study.models.values()):
        yield (
            f"[{name}] fits monthly hazards, which an existing score cannot give. Add logistic = {{}} to "
            "[models]."
        )
    if "fix" in keys.model_fields_set and keys.fix not in hazard_features(study):
        yield f"{name}.fix: '{keys.fix}' is not in data.features. {suggest(keys.fix, hazard_features(study))}"
    if not isinstance(data, TableData):
        return
    if data.rows == "snapshots":
        yield f'[{name}] follows each loan to its exit, which snapshots do not show. Use format = "panel".'
    if not (data.date and (data.columns.exit or study.outcome.date)):
        yield (
            f"[{name}] needs to know when loans began and ended. Name data.date, and data.columns.exit and "
            "exit_date."
        )
    if study.outcome.event == "cure":
        yield f"[{name}] follows loans from origination, and a table of cures begins at default."
