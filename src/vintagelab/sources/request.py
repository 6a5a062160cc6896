"""Which columns a study asks of its data."""

from dataclasses import dataclass, field

from vintagelab.errors import StudyError, suggest
from vintagelab.names import fold
from vintagelab.sources.agency.layouts import FUTURE_FIELDS, STANDARD_FEATURES, loan_features
from vintagelab.sources.limits import MAX_FEATURES
from vintagelab.study.macro import macro_features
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
    derived: tuple[str, ...] = field(default=(), repr=False)
    """Features that the rows lack when read: those of economic series, and those of hazards alone."""

    @property
    def columns(self) -> tuple[str, ...]:
        return self.features + self.others

    def key_of(self, column: str) -> str:
        return dict(self.keys).get(column, "data.features")


def request_of(study: Study) -> Request:
    data = study.data
    in_life = study.outcome.observed_in_life
    has_transfers = isinstance(data, SimulatedData) and data.transfers
    behaviour = BEHAVIOUR_FEATURES + ("months_to_fix_end",) * has_transfers
    listed = STANDARD_FEATURES + behaviour * in_life if data.features is None else data.features
    if len(listed := tuple(dict.fromkeys(listed))) > MAX_FEATURES:
        raise StudyError(f"data.features: {len(listed):,} features, and a study may have {MAX_FEATURES}.")
    derived = macro_features(study.macro, data.features or ())
    # With no design, only the hazards take features, and they work these out month by month.
    only_hazards = study.loan_months and not (study.design or in_life or isinstance(data, TableData))
    moving = [name for name in listed if only_hazards and name in BEHAVIOUR_FEATURES]
    features = tuple(name for name in listed if name not in (*derived, *moving))
    keys = dict.fromkeys(moving, "data.features") | _keys_of_other_columns(study)
    others = tuple(name for name in keys if name not in (*features, *derived))
    needs_rates = in_life and any(spec.role == "market_rate" for spec in study.macro.values())
    request = Request(
        features,
        others,
        _numeric_columns(study),
        tuple((name, keys[name]) for name in others),
        monthly=(study.loan_months or needs_rates) and not isinstance(data, TableData),
        derived=(*derived, *moving),
    )
    if isinstance(data, OwnData):
        _refuse_patterns(request)
        _refuse_outcome_columns(study, (*features, *study.score_columns))
    else:
        _refuse_unknown_fields(study, request, behaviour * (in_life or study.loan_months))
    return request


def _keys_of_other_columns(study: Study) -> dict[str, str]:
    keys = {spec.column: f"models.{name}.column" for name, spec in study.models.items() if spec.column}
    for column in study.columns:
        keys.setdefault(column.name, column.key)
    for name, series in study.macro.items():
        for joined in series.loan_columns:
            keys.setdefault(joined, f"macro.{name}.{'by' if joined == series.by else 'ltv'}")
    return keys


def _numeric_columns(study: Study) -> tuple[str, ...]:
    scores = [spec.column for spec in study.models.values() if spec.column and not spec.order]
    ltvs = [series.ltv for series in study.macro.values() if series.ltv in series.loan_columns]
    return (*scores, *(column.name for column in study.columns if column.is_number), *ltvs)


def _refuse_unknown_fields(study: Study, request: Request, behaviour: tuple[str, ...]) -> None:
    fields = loan_features("fannie" if study.data.format == "fannie" else "freddie")
    available = [*fields, *behaviour]
    for name in study.macro:
        if name in (*fields, *BEHAVIOUR_FEATURES):
            raise StudyError(f"macro.{name}: the loans have a field of that name. Give the series another.")
    for name in request.columns:
        if reason := FUTURE_FIELDS.get(fold(name).replace(" ", "_")):
            raise StudyError(f"{request.key_of(name)}: '{name}' comes from the future: {reason}. Remove it.")
        if name in BEHAVIOUR_FEATURES and not study.outcome.observed_in_life and name not in request.derived:
            raise StudyError(
                f"{request.key_of(name)}: '{name}' comes from the future of a new loan. Remove it."
            )
        if name not in available:
            raise StudyError(
                f"{request.key_of(name)}: there is no field '{name}'. {suggest(name, available)}"
            )


def _refuse_patterns(request: Request) -> None:
    """polars takes these names for a choice of columns."""
    for name in request.columns:
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            raise StudyError(
                f"{request.key_of(name)}: '{name}' looks like a pattern. List each column by its name, and "
                "rename one that is really called so."
            )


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
