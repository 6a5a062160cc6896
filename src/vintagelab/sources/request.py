"""Which columns a study asks of its data."""

from dataclasses import dataclass

from vintagelab.errors import StudyError, suggest
from vintagelab.names import fold
from vintagelab.sources.agency.layouts import FUTURE_FIELDS, STANDARD_FEATURES, loan_features
from vintagelab.sources.limits import MAX_FEATURES
from vintagelab.study.monthly_data import PanelData, SimulatedData
from vintagelab.study.own_data import OwnData, TableData
from vintagelab.study.schema import Study

BEHAVIOUR_FEATURES = ("age", "current_balance", "arrears", "months_in_arrears", "rate_gap")


@dataclass(frozen=True)
class Request:
    features: tuple[str, ...]
    others: tuple[str, ...]
    """Existing scores and the columns of analyses, where they are not features."""
    numeric: tuple[str, ...]
    """Columns that must be numbers."""
    keys: tuple[tuple[str, str], ...]
    """Each of `others`, and the study key that names it."""
    monthly: bool = False
    """Whether a monthly source must keep every loan-month, for `Histories.months`."""

    @property
    def columns(self) -> tuple[str, ...]:
        return self.features + self.others

    def key_of(self, column: str) -> str:
        return dict(self.keys).get(column, "data.features")


def request_of(study: Study) -> Request:
    data, in_life = study.data, study.outcome.observed_in_life
    has_transfers = isinstance(data, SimulatedData) and data.transfers
    behaviour = (BEHAVIOUR_FEATURES + ("months_to_fix_end",) * has_transfers) * in_life
    features = tuple(dict.fromkeys(STANDARD_FEATURES + behaviour if data.features is None else data.features))
    if len(features) > MAX_FEATURES:
        raise StudyError(f"data.features: {len(features):,} features, and a study may have {MAX_FEATURES}.")
    others = tuple(name for name in study.other_columns if name not in features)
    scores = [spec.column for spec in study.models.values() if spec.column and not spec.order]
    numeric = [column.name for column in study.columns if column.is_number]
    keys = {column.name: column.key for column in study.columns}
    keys |= {spec.column: f"models.{name}.column" for name, spec in study.models.items() if spec.column}
    request = Request(features, others, (*scores, *numeric), tuple((name, keys[name]) for name in others))
    if isinstance(data, OwnData):
        _refuse_outcome_columns(study, (*features, *study.score_columns))
        return request
    available = [*loan_features("fannie" if data.format == "fannie" else "freddie"), *behaviour]
    for name in request.columns:
        if reason := FUTURE_FIELDS.get(fold(name).replace(" ", "_")):
            raise StudyError(f"{request.key_of(name)}: '{name}' comes from the future: {reason}. Remove it.")
        if name in BEHAVIOUR_FEATURES and not in_life:
            raise StudyError(
                f"{request.key_of(name)}: '{name}' comes from the future of a new loan. Remove it."
            )
        if name not in available:
            raise StudyError(
                f"{request.key_of(name)}: there is no field '{name}'. {suggest(name, available)}"
            )
    return request


def _refuse_outcome_columns(study: Study, inputs: tuple[str, ...]) -> None:
    data = study.data
    own = [study.outcome.column, study.outcome.date] if isinstance(data, TableData) else []
    if isinstance(data, PanelData):
        own = [data.columns.exit, data.columns.exit_date, data.columns.default, data.columns.prepayment]
        own += [] if study.outcome.observed_in_life else [data.columns.status, data.columns.days_past_due]
    for name in inputs:
        if fold(name) in [fold(column) for column in own if column]:
            raise StudyError(
                f"data.features: the outcome is read from '{name}', so no model may use it. Remove it."
            )
