"""Rules that span several keys of a study. Each yields the key at fault and the mend."""

from collections.abc import Iterator

from vintagelab.errors import suggest
from vintagelab.study.macro_faults import macro_faults
from vintagelab.study.model import ModelSpec
from vintagelab.study.monthly_faults import monthly_faults
from vintagelab.study.own_data import OwnData, TableData
from vintagelab.study.schema import Study
from vintagelab.study.table_faults import table_faults

_KEYS_OF_KIND = {"column": {"column", "higher_is", "percent", "order"}, "ensemble": {"members", "rule"}}


def faults(study: Study) -> Iterator[str]:
    yield from _design_faults(study)
    yield from table_faults(study) if isinstance(study.data, TableData) else monthly_faults(study)
    yield from macro_faults(study)
    for name, spec in study.models.items():
        yield from (f"models.{name}: {fault}" for fault in _model_faults(spec, study))
    for name in study.names.keys() - study.models.keys():
        yield f"names: '{name}' is not in [models]. {suggest(name, study.models)}"
    if len({study.name_of(model) for model in study.models}) < len(study.models):
        yield "names: two models would be called the same in the report. Give each its own name."
    fitted = any(spec.is_fitted for spec in study.models.values())
    if fitted and study.design and isinstance(study.data, OwnData) and not study.data.features:
        yield "data.features: list the columns that models may use. A table's others often hold the future."


def _design_faults(study: Study) -> Iterator[str]:
    if study.design and not study.models:
        yield "models is missing. Add [models], with a line such as logistic = {}."
    if study.walk_forward and study.holdout:
        yield "[walk_forward] and [holdout] each give the study's verdict. Keep one."
    if study.walk_forward and not study.is_dated:
        yield "[walk_forward] needs data.date. For a table with no dates, use [holdout]."
    curve = study.learning_curve
    if curve and (curve.train or curve.test) and not study.is_dated:
        yield "learning_curve.train and test are years, so they need data.date. Remove them or add it."
    for name in (study.benchmark, study.curve_benchmark):
        if study.design and name not in study.models:
            yield f"benchmark: '{name}' is not in [models]. {suggest(name, study.models)}"


def _model_faults(spec: ModelSpec, study: Study) -> Iterator[str]:
    given = spec.model_fields_set - {"kind"}
    special = set().union(*_KEYS_OF_KIND.values())
    for key in sorted(given - _KEYS_OF_KIND.get(spec.kind or "", given - special)):
        yield f"'{key}' does not apply to kind '{spec.kind}'. Remove it, or set kind."
    if spec.kind == "column" and not spec.column:
        yield 'name the column that holds the score, as in column = "pd".'
    if sum(map(bool, (spec.higher_is, spec.percent, spec.order))) > 1:
        yield "give only one of higher_is, percent and order."
    if spec.kind == "ensemble" and len(set(spec.members)) < 2:
        yield "an ensemble needs two or more members."
    for member in spec.members:
        if member not in study.models:
            yield f"member '{member}' is not in [models]. {suggest(member, study.models)}"
        elif study.models[member].kind == "ensemble":
            yield f"member '{member}' is itself an ensemble. List its members instead."
        elif spec.rule == "mean" and not study.models[member].is_probability:
            yield f"member '{member}' is not a probability, so it can vote but cannot be averaged."
    if spec.keep_segment and bool(spec.keep_segment.values) == bool(spec.keep_segment.between):
        yield "keep_segment needs either values or between."
    if spec.kind in ("additive", "blend") and spec.resample in ("smote", "both"):
        yield f"{spec.kind} would take SMOTE's new rows for evidence. It needs no resampling; remove it."
    if spec.inputs == "frame" and spec.resample in ("smote", "both"):
        yield 'SMOTE needs numbers. Remove inputs = "frame", or under-sample.'
