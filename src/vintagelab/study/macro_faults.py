"""Rules that span the `[macro.NAME]` sections and the rest of a study."""

from collections.abc import Iterator

from vintagelab.study.macro import CURRENT_LTV, RATE_INCENTIVE, SIMULATED_SERIES, macro_features
from vintagelab.study.monthly_data import SimulatedData
from vintagelab.study.own_data import OwnData, TableData
from vintagelab.study.schema import Study


def macro_faults(study: Study) -> Iterator[str]:
    data = study.data
    if study.macro and not study.is_dated:
        yield "[macro] joins a series by date, so it needs data.date."
    roles = [spec.role for spec in study.macro.values()]
    features = macro_features(study.macro, data.features or ())
    for name, spec in study.macro.items():
        key = f"macro.{name}"
        if not spec.path and not (isinstance(data, SimulatedData) and name in SIMULATED_SERIES):
            own = f" The simulator's own series are {', '.join(SIMULATED_SERIES)}." * isinstance(
                data, SimulatedData
            )
            yield f"{key}.path is missing. Name the series' file.{own}"
        if name in (CURRENT_LTV, RATE_INCENTIVE) and spec.role:
            yield f"{key}: that is the name of the feature derived from it. Give the series another."
        if spec.role and roles.count(spec.role) > 1:
            yield f"{key}.role: two series are the {spec.role.replace('_', ' ')}. Keep one."
        if (spec.by_column or spec.otherwise) and not spec.by:
            yield f"{key}.by: name the loans' column that picks a region."
        if spec.is_banded and (spec.otherwise or spec.role == "house_prices"):
            yield f"{key}.by: LTV bands take neither `otherwise` nor house prices. Remove one of them."
        if (
            spec.role == "house_prices"
            and CURRENT_LTV in features
            and isinstance(data, TableData)
            and data.rows == "snapshots"
        ):
            yield (
                f"{key}.role: snapshots do not say when a home was valued. Remove it, and use a percent "
                "change."
            )
        if (
            spec.role == "market_rate"
            and RATE_INCENTIVE in features
            and isinstance(data, OwnData)
            and not data.columns.rate
        ):
            yield f"data.columns.rate: name this column, since the rate incentive from {key} needs it."
